find_package(benchmark REQUIRED)

add_subdirectory(cpu)
if(FRAMEPIPE_WITH_CUDA AND TARGET framepipe::npp)
  add_subdirectory(gpu)
else()
  message(STATUS "framepipe: no GPU benchmarks, which need CUDA and NPP")
endif()
