find_package(hwy REQUIRED)

framepipe_layer(kernels)
target_link_libraries(framepipe_kernels PUBLIC framepipe_core PRIVATE hwy::hwy)
