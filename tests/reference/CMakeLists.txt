# Plain double-precision versions of the kernels, for tests and benchmarks to check against.
framepipe_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(framepipe_reference STATIC ${sources})
if(FRAMEPIPE_SANITIZE)
  # They are no part of the product, and instrumented they would take most of the kernel tests' time.
  target_compile_options(framepipe_reference PRIVATE -O2 -fno-sanitize=all)
endif()
target_link_libraries(framepipe_reference PUBLIC framepipe_core)
