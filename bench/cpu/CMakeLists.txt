include(${PROJECT_SOURCE_DIR}/cmake/OpenCvPeer.cmake)
find_package(benchmark QUIET)
if(NOT benchmark_FOUND OR NOT TARGET framepipe_opencv)
  message(STATUS "framepipe: cpu_bench needs Google Benchmark and OpenCV")
  return()
endif()
if(NOT TARGET framepipe_reference)
  add_subdirectory(${PROJECT_SOURCE_DIR}/tests/reference reference)
endif()

framepipe_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_executable(cpu_bench ${sources})
set_target_properties(cpu_bench PROPERTIES UNITY_BUILD OFF)  # to stay under .clang-tidy here
target_link_libraries(cpu_bench
  PRIVATE framepipe_kernels framepipe_reference framepipe_opencv benchmark::benchmark)
