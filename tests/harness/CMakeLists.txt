# Runs a kernel as each of its variants, and compares the results with what a test expects.
find_package(hwy REQUIRED)

framepipe_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(framepipe_kernel_harness STATIC ${sources})
framepipe_pixel_loops(framepipe_kernel_harness)
target_link_libraries(framepipe_kernel_harness
  PUBLIC framepipe_kernels framepipe_reference framepipe_test_support
  PRIVATE hwy::hwy)
