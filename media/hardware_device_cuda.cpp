#include <cuda.h>  // before FFmpeg's header, which would include it as C

extern "C" {
#include <libavutil/hwcontext.h>
#include <libavutil/hwcontext_cuda.h>
}

#include "core/cuda_driver.h"
#include "media/hardware_device.h"

namespace framepipe::av {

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
