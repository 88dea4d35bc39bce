find_package(hwy REQUIRED)

framepipe_layer(kernels)
framepipe_pixel_loops(framepipe_kernels)
target_link_libraries(framepipe_kernels PUBLIC framepipe_core PRIVATE hwy::hwy)

# Nothing reads floating-point exceptions, and GCC vectorizes no clamp while it must keep them.
target_compile_options(framepipe_kernels PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-trapping-math>)

# Highway compiles these once for each target by including them in themselves.
file(GLOB_RECURSE simd_sources CONFIGURE_DEPENDS *_simd.cpp)
set_source_files_properties(${simd_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# nvcc spends more time on each file's headers than on its kernels, and CMake joins CUDA sources only
# from 3.31 on.
get_target_property(cuda_sources framepipe_kernels SOURCES)
list(FILTER cuda_sources INCLUDE REGEX "\\.cu$")
if(cuda_sources AND CMAKE_UNITY_BUILD)
  set_source_files_properties(${cuda_sources} PROPERTIES HEADER_FILE_ONLY ON)
  list(JOIN cuda_sources "\"\n#include \"" includes)
  file(CONFIGURE OUTPUT unity.cu CONTENT "#include \"@includes@\"\n" @ONLY)
  target_sources(framepipe_kernels PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/unity.cu)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/unity.cu PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
