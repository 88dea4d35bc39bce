include(${PROJECT_SOURCE_DIR}/cmake/OpenCvPeer.cmake)
if(NOT TARGET framepipe_opencv)
  return()
endif()

framepipe_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_executable(cpu_bench ${sources})
set_target_properties(cpu_bench PROPERTIES UNITY_BUILD OFF)  # to stay under .clang-tidy here
target_link_libraries(cpu_bench
  PRIVATE framepipe_kernels framepipe_reference framepipe_opencv benchmark::benchmark)
