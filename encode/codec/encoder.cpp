#include "encode/codec/encoder.h"

#include <algorithm>
#include <array>

#include "core/log.h"
#include "encode/codec/ffmpeg_encoder.h"
#include "encode/codec/gpu_encoders.h"
#include "encode/codec/host_feed.h"
#include "framepipe/error.h"

namespace framepipe {
namespace {

bool fits_nvenc_surfaces(const FrameFormat& format) {
  return format.model == ColorModel::kYuv && format.chroma_shift_x == 1 &&
         format.chroma_shift_y == 1 && !format.has_alpha &&
         (format.depth == 8 || format.depth == 10);
}

/// FFmpeg's NVENC encoder that could stand in for the request's and lose nothing, or null.
const AVCodec* nvenc_in_place_of(const EncoderRequest& request, const GpuTraits& gpu) {
  // The A100, H100 and B200 families have none, and asking the driver would delay every run.
  constexpr std::array kComputeOnly{80, 90, 100, 103};
  const bool is_lossless = request.settings.crf == 0;
  if (std::count(kComputeOnly.begin(), kComputeOnly.end(), gpu.compute_capability) > 0 ||
      !fits_nvenc_surfaces(request.format) || is_lossless || !request.hdr.empty() ||
      request.format.field_order != FieldOrder::kProgressive) {
    return nullptr;
  }
  return avcodec_find_encoder_by_name(
      fmt::format("{}_nvenc", avcodec_get_name(request.codec->id)).c_str());
}

/// Null if the request is for the host.
std::unique_ptr<Encoder> open_gpu_encoder(EncoderRequest request, CudaDevice& device) {
  const bool names_nvenc = std::string_view(request.codec->name).ends_with("_nvenc");
  if constexpr (kWithCuda) {
    if (names_nvenc && fits_nvenc_surfaces(request.format)) return open_nvenc(request, device);
  }
  // `options` are written for the software encoder.
  if (!request.may_use_gpu || !request.settings.options.empty()) return nullptr;
  try {
    if constexpr (kWithNvjpeg) {
      if (request.codec->id == AV_CODEC_ID_MJPEG) return open_nvjpeg(request, device);
    }
    request.codec = nvenc_in_place_of(request, device.gpu());
    if constexpr (kWithCuda) {
      if (request.codec != nullptr) return open_nvenc(request, device);
    }
  } catch (const Error& error) {
    log::info("encoding in software: {}", error.what());
  }
  return nullptr;
}

}  // namespace

Batch make_trial_batch(const FrameFormat& format, Device& device) {
  BufferPool pool = device.make_pool(MemorySpace::kDevice);
  Batch batch = allocate_batch(format, {{.duration = 1}}, MemorySpace::kDevice, pool, 1);
  const std::unique_ptr<Stream> stream = device.make_stream();
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    stream->clear(batch.planes[plane].data, batch.planes[plane].frame_stride);
  }
  stream->synchronize();
  return batch;
}

std::unique_ptr<Encoder> open_encoder(const EncoderRequest& request, Device& device) {
  if (device.backend() == Backend::kCuda) {
    if (auto encoder = open_gpu_encoder(request, static_cast<CudaDevice&>(device))) return encoder;
  }
  return std::make_unique<FfmpegEncoder>(request, make_host_feed(*request.codec, request.format));
}

}  // namespace framepipe
