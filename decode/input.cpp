#include "decode/input.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <span>
#include <utility>

#include "core/log.h"
#include "decode/codec/nvdec.h"
#include "decode/describe.h"
#include "decode/source.h"
#include "decode/strategy.h"
#include "framepipe/error.h"
#include "media/output_tag.h"

namespace framepipe {

decode::OpenedInput::OpenedInput(const InputOptions& options)
    : stop(options.stop),
      demuxer(options),
      video(study_video(demuxer)),
      lead(options.trim.is_whole() ? lead_of_other_tracks(demuxer, video) : 0),
      recording(describe(demuxer, video, options, lead)) {
  if ((av_pix_fmt_desc_get(video.pixel_format)->flags & AV_PIX_FMT_FLAG_FLOAT) != 0)
    log::warn("{}: its floating-point samples from 0 to 1 are rounded to 16 bits", options.path);
}

namespace {

class FfmpegInput final : public Input {
 public:
  explicit FfmpegInput(const InputOptions& options) : opened_(options) {}

  const Recording& recording() const override { return opened_.recording; }

  std::unique_ptr<FrameSource> decode(Device& device, const DecodeOptions& options,
                                      PacketHandler on_packet) override {
    return decode::make_source(opened_, decode::choose_strategy(opened_, device, options),
                               std::move(on_packet));
  }

 private:
  decode::OpenedInput opened_;
};

bool has_output_tag(const AVDictionary* tags) {
  constexpr std::array kKeys{"comment", "encoder", "handler_name"};
  return std::any_of(kKeys.begin(), kKeys.end(), [&](const char* key) {
    const AVDictionaryEntry* entry = av_dict_get(tags, key, nullptr, 0);
    return entry != nullptr && std::string_view(entry->value).find(kOutputTag) != std::string::npos;
  });
}

}  // namespace

std::unique_ptr<Input> open_input(const InputOptions& options) {
  try {
    return std::make_unique<FfmpegInput>(options);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read {}: {}",
                            options.path == "-" ? "standard input" : options.path,
                            options.stop.stop_requested() ? "interrupted" : error.what()));
  }
}

bool is_framepipe_output(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  std::string start(kOutputTagReach, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), kOutputTagReach);
  if (start.find(kOutputTag) != std::string::npos) return true;

  try {  // an MP4 may have its tags at the end
    const decode::Container container(std::filesystem::absolute(path), {});
    const AVFormatContext& context = container.context();
    const std::span streams(context.streams, context.nb_streams);
    return has_output_tag(context.metadata) ||
           std::any_of(streams.begin(), streams.end(),
                       [](const AVStream* stream) { return has_output_tag(stream->metadata); });
  } catch (const Error&) {
    return false;
  }
}

std::vector<std::string> working_decoders(Device& device) {
  constexpr std::array kCodecs{AV_CODEC_ID_H264,   AV_CODEC_ID_HEVC,       AV_CODEC_ID_AV1,
                               AV_CODEC_ID_VP9,    AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_MJPEG,
                               AV_CODEC_ID_PRORES, AV_CODEC_ID_PNG,        AV_CODEC_ID_TIFF};
  av::capture_log();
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
