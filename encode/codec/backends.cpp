#include "encode/codec/backends.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/gpu_device.h"
#include "encode/codec/ffmpeg_encoder.h"
#include "encode/codec/gpu_encoders.h"
#include "encode/h26x/backend.h"
#include "framepipe/error.h"
#include "media/call_scope.h"

namespace framepipe::encode {
namespace {

bool fits_nvenc_surfaces(const FrameFormat& format) {
  return format.model == ColorModel::kYuv && format.chroma_shift_x == 1 &&
         format.chroma_shift_y == 1 && !format.has_alpha &&
         (format.depth == 8 || format.depth == 10);
}

Obstacle nvenc_stand_in_obstacle(const EncoderRequest& request, const Device& device) {
  if (Obstacle obstacle = unless_cuda(device)) return obstacle;
  // The A100, H100 and B200 families have none, and asking the driver would delay every run.
  constexpr std::array kComputeOnly{80, 90, 100, 103};
  const int capability = static_cast<const CudaDevice&>(device).gpu().compute_capability;
  if (std::count(kComputeOnly.begin(), kComputeOnly.end(), capability) > 0) {
    return "this GPU has no NVENC";
  }
  if (!fits_nvenc_surfaces(request.format)) return "it is chosen only for 8- and 10-bit 4:2:0";
  if (request.settings.crf == 0) return "it would not be lossless";
  if (!request.hdr.empty()) return "it would drop the HDR metadata";
  if (request.format.field_order != FieldOrder::kProgressive) return "the frames are interlaced";
  return std::nullopt;
}

/// By name it serves whatever FFmpeg lets it, from host memory if it must.
std::unique_ptr<Encoder> open_any_nvenc(const AVCodec& codec, const EncoderRequest& request,
                                        [[maybe_unused]] Device& device) {
  if constexpr (kWithCuda) {
    if (device.backend() == Backend::kCuda && fits_nvenc_surfaces(request.format)) {
      return open_nvenc(codec, request, static_cast<CudaDevice&>(device));
    }
  }
  return open_ffmpeg_encoder(codec, request);
}

/// The driver has no words of its own for this. Which of the two it uses depends on its age.
bool means_no_session(std::string_view logged) {
  return logged.starts_with("OpenEncodeSessionEx failed: out of memory") ||
         logged.starts_with("OpenEncodeSessionEx failed: incompatible client key");
}

EncoderBackend nvenc_backend(const std::string& name, AVCodecID id) {
  EncoderBackend backend = ffmpeg_backend(name, id);
  backend.most_bits = 10;
  backend.stand_in_obstacle = nvenc_stand_in_obstacle;
  backend.open = [codec = backend.ffmpeg_codec](const EncoderRequest& request, Device& device) {
    const av::CallScope scope;
    try {
      return open_any_nvenc(*codec, request, device);
    } catch (const Error&) {
      if (!means_no_session(scope.logged_error())) throw;
      throw Error(fmt::format(
          "could not open {}: the card has no session or memory left for another video; a GeForce "
          "encodes only a few at once, those of other programs included",
          codec->name));
    }
  };
  return backend;
}

EncoderBackend own_backend(const char* name, AVCodecID codec) {
  if constexpr (h26x::kIsBuilt) {
    return h26x::make_backend(name, codec);
  } else {
    return {.name = name,
            .codec = codec,
            .missing = "framepipe was built without it",
            .stand_in_obstacle = [](const EncoderRequest& /*request*/, const Device& device) {
              return unless_cuda(device);
            }};
  }
}

EncoderBackend svt_av1_backend() {
  EncoderBackend backend = ffmpeg_backend("libsvtav1", AV_CODEC_ID_AV1);
  backend.least_side = 64;
  // Given a GOP of 1, SVT-AV1 1.4 writes no key frame after the first.
  backend.obstacle = [](const EncoderRequest& request, const Device& /*device*/) -> Obstacle {
    if (request.settings.gop == 1) return "its shortest gop is 2; the codec libaom-av1 takes 1";
    return std::nullopt;
  };
  return backend;
}

EncoderBackend nvjpeg_backend() {
  const auto needs_gpu = [](const EncoderRequest& /*request*/, const Device& device) {
    return unless_cuda(device);
  };
  EncoderBackend backend{
      .name = "nvjpeg",
      .codec = AV_CODEC_ID_MJPEG,
      .formats = {{.chroma_shift_x = 1, .chroma_shift_y = 1}, {.chroma_shift_x = 1}, {}},
      .obstacle = needs_gpu,
      .stand_in_obstacle = needs_gpu};
  if constexpr (kWithNvjpeg) {
    backend.open = [](const EncoderRequest& request, Device& device) {
      return open_nvjpeg(request, static_cast<CudaDevice&>(device));
    };
  } else {
    backend.missing = "framepipe was built without it";
  }
  return backend;
}

}  // namespace

BackendTable encoder_backends() {
  static const std::vector<EncoderBackend> table{
      nvenc_backend("h264_nvenc", AV_CODEC_ID_H264),
      own_backend(h26x::kH264Name, AV_CODEC_ID_H264),
      ffmpeg_backend("libx264", AV_CODEC_ID_H264),
      ffmpeg_backend("libopenh264", AV_CODEC_ID_H264),

      nvenc_backend("hevc_nvenc", AV_CODEC_ID_HEVC),
      own_backend(h26x::kHevcName, AV_CODEC_ID_HEVC),
      ffmpeg_backend("libx265", AV_CODEC_ID_HEVC),

      nvenc_backend("av1_nvenc", AV_CODEC_ID_AV1),
      svt_av1_backend(),
      ffmpeg_backend("libaom-av1", AV_CODEC_ID_AV1),
      ffmpeg_backend("librav1e", AV_CODEC_ID_AV1),

      nvjpeg_backend(),
      ffmpeg_backend("mjpeg", AV_CODEC_ID_MJPEG),

      ffmpeg_backend("prores_aw", AV_CODEC_ID_PRORES),
      ffmpeg_backend("prores_ks", AV_CODEC_ID_PRORES),

      ffmpeg_backend("ffv1", AV_CODEC_ID_FFV1),
  };
  return table;
}

EncoderBackend ffmpeg_backend(const std::string& name, AVCodecID codec) {
  const AVCodec* encoder = avcodec_find_encoder_by_name(name.c_str());
  if (encoder == nullptr || encoder->type != AVMEDIA_TYPE_VIDEO) {
    return {.name = name, .codec = codec, .missing = "this FFmpeg was built without it"};
  }
  return {.name = encoder->name,
          .codec = encoder->id,
          .ffmpeg_codec = encoder,
          .formats = formats_taken_by(*encoder),
          .least_side = encoder->id == AV_CODEC_ID_HEVC ? 16 : 1,
          .open = [encoder](const EncoderRequest& request, Device& /*device*/) {
            return open_ffmpeg_encoder(*encoder, request);
          }};
}

Obstacle unless_cuda(const Device& device) {
  if (device.backend() == Backend::kCuda) return std::nullopt;
  return "it needs the CUDA back end";
}

}  // namespace framepipe::encode
