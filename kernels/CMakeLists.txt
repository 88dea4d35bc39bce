find_package(hwy REQUIRED)

framepipe_layer(kernels)
framepipe_pixel_loops(framepipe_kernels)
target_link_libraries(framepipe_kernels PUBLIC framepipe_core PRIVATE hwy::hwy)

# Highway compiles these once for each target by including them in themselves.
file(GLOB_RECURSE simd_sources CONFIGURE_DEPENDS *_simd.cpp)
set_source_files_properties(${simd_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
