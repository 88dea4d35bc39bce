#include <fmt/core.h>

#include <array>

#include "core/log.h"
#include "decode/codec/nvdec.h"
#include "decode/input.h"
#include "framepipe/error.h"
#include "media/call_scope.h"

namespace framepipe {

std::vector<std::string> working_decoders(Device& device) {
  constexpr std::array kCodecs{AV_CODEC_ID_H264,   AV_CODEC_ID_HEVC,       AV_CODEC_ID_AV1,
                               AV_CODEC_ID_VP9,    AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_MJPEG,
                               AV_CODEC_ID_PRORES, AV_CODEC_ID_PNG,        AV_CODEC_ID_TIFF};
  const av::CallScope scope;
  std::vector<std::string> lines;
  for (const AVCodecID id : kCodecs) {
    const AVCodec* codec = avcodec_find_decoder(id);
    if (codec != nullptr && avcodec_open2(av::make_codec_context(codec).get(), codec, nullptr) >= 0)
      lines.push_back(fmt::format("{} (software)", avcodec_get_name(id)));
  }
  if (device.backend() != Backend::kCuda) return lines;

  try {
    for (const AVCodecID id : kCodecs) {
      if (decode::find_nvdec_decoder(id) == nullptr) continue;
      for (const int depth : {8, 10, 12}) {
        const decode::NvdecAbility card = decode::ask_nvdec(device, id, depth);
        if (card.engines == 0) continue;
        lines.push_back(fmt::format("{} (nvdec, {}-bit 4:2:0, up to {}x{}, engines: {})",
                                    avcodec_get_name(id), depth, card.max_width, card.max_height,
                                    card.engines));
      }
    }
  } catch (const Error& error) {
    log::info("no NVDEC: {}", error.what());
  }
  return lines;
}

}  // namespace framepipe
