#include <cuda.h>  // before FFmpeg's header, which would include it as C

extern "C" {
#include <libavutil/hwcontext.h>
#include <libavutil/hwcontext_cuda.h>
}

#include "core/cuda_check.h"
#include "media/hardware_device.h"

namespace framepipe::av {
namespace {

/// Through the runtime, since linking the driver would stop the program starting without one.
CUcontext current_cuda_context() {
  void* function = nullptr;
#if CUDART_VERSION >= 12050
  const cudaError_t status =
      cudaGetDriverEntryPointByVersion("cuCtxGetCurrent", &function, 12000, cudaEnableDefault);
#else
  const cudaError_t status =
      cudaGetDriverEntryPoint("cuCtxGetCurrent", &function, cudaEnableDefault);
#endif
  check_cuda(status, "reach the driver");
  CUcontext context = nullptr;
  if (function != nullptr) reinterpret_cast<decltype(&cuCtxGetCurrent)>(function)(&context);
  if (context == nullptr) throw Error("CUDA has no current context");
  return context;
}

}  // namespace

BufferRef make_hardware_device(const CudaStream& stream) {
  BufferRef device(av_hwdevice_ctx_alloc(AV_HWDEVICE_TYPE_CUDA));
  if (!device) throw Error("this FFmpeg was built without CUDA");
  auto& cuda =
      *static_cast<AVCUDADeviceContext*>(reinterpret_cast<AVHWDeviceContext*>(device->data)->hwctx);
  cuda.stream = stream.handle();  // which also makes its GPU's context current
  cuda.cuda_ctx = current_cuda_context();
  check(av_hwdevice_ctx_init(device.get()), "share the GPU with FFmpeg");
  return device;
}

}  // namespace framepipe::av
