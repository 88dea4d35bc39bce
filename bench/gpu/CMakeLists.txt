add_executable(gpu_bench footage.cpp kernels.cpp main.cpp overlap.cpp peers.cu stage_run.cpp workloads.cpp)
target_link_libraries(gpu_bench PRIVATE framepipe_pipeline framepipe_reference framepipe::npp benchmark::benchmark)
