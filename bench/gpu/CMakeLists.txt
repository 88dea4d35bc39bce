framepipe_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_executable(gpu_bench ${sources})
target_link_libraries(gpu_bench
  PRIVATE framepipe_pipeline framepipe_reference framepipe::npp benchmark::benchmark
  ${CMAKE_DL_LIBS})
