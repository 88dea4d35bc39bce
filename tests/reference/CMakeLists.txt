# Plain double-precision versions of the kernels, for tests and benchmarks to check against.
framepipe_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(framepipe_reference STATIC ${sources})
framepipe_pixel_loops(framepipe_reference)
target_link_libraries(framepipe_reference PUBLIC framepipe_core)
