find_package(hwy REQUIRED)
framepipe_test(kernels framepipe_kernels framepipe_reference hwy::hwy)
