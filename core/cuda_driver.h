#pragma once

#include <cuda.h>

#include "core/cuda_check.h"

namespace framepipe {

/// The driver's function as CUDA `version` defines it; null if the driver lacks it. It comes
/// through the runtime, since linking the driver would stop the program starting without one.
template <typename Function>
Function* driver_function(const char* name, [[maybe_unused]] unsigned version) {
  void* function = nullptr;
#if CUDART_VERSION >= 12050
  const cudaError_t status =
      cudaGetDriverEntryPointByVersion(name, &function, version, cudaEnableDefault);
#else
  const cudaError_t status = cudaGetDriverEntryPoint(name, &function, cudaEnableDefault);
#endif
  if (status == cudaSuccess) return reinterpret_cast<Function*>(function);
  cudaGetLastError();
  return nullptr;
}

inline CUcontext current_cuda_context() {
  static const auto get = driver_function<CUresult(CUcontext*)>("cuCtxGetCurrent", 12000);
  CUcontext context = nullptr;
  if (get != nullptr) get(&context);
  if (context == nullptr) throw Error("CUDA has no current context");
  return context;
}

}  // namespace framepipe
