#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "framepipe/error.h"

namespace framepipe {

/// Throws unless `status` is success. `action` completes "could not ...".
inline void check_cuda(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next launch would report this error again
  const std::string message =
      std::string("CUDA could not ") + action + ": " + cudaGetErrorString(status);
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory(message);
  throw Error(message);
}

}  // namespace framepipe
