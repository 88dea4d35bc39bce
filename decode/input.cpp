#include "decode/input.h"

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include "core/address.h"
#include "core/file.h"
#include "core/log.h"
#include "decode/codec/nvdec.h"
#include "decode/demux/container_reader.h"
#include "decode/source.h"
#include "decode/strategy.h"
#include "framepipe/error.h"
#include "media/call_scope.h"
#include "media/output_tag.h"

namespace framepipe::decode {
namespace {

class FfmpegInput final : public Input {
 public:
  explicit FfmpegInput(const InputOptions& options) : opened_(options) {}

  const media::Recording& recording() const override { return opened_.recording; }

  std::unique_ptr<FrameSource> decode(Device& device, const DecodeOptions& options,
                                      media::PacketHandler on_packet) override {
    return make_source(opened_, choose_strategy(opened_, device, options), std::move(on_packet));
  }

 private:
  OpenedInput opened_;
};

bool has_output_tag(std::string_view text) {
  return text.find(media::kOutputTag) != std::string::npos;
}

bool starts_tagged(const std::filesystem::path& path) {
  const std::size_t size = checked_file_size(path, std::numeric_limits<std::size_t>::max());
  std::string start(std::min<std::size_t>(size, media::kOutputTagReach), '\0');
  read_start(path, std::as_writable_bytes(std::span(start)));
  return has_output_tag(start);
}

/// An MP4 may describe its tracks at its end.
bool has_tagged_track(const std::filesystem::path& path) {
  const av::CallScope scope;
  const ContainerReader container(std::filesystem::absolute(path), {});
  const AVFormatContext& context = container.context();
  const std::span streams(context.streams, context.nb_streams);
  return std::any_of(streams.begin(), streams.end(), [](const AVStream* stream) {
    const AVDictionaryEntry* handler = av_dict_get(stream->metadata, "handler_name", nullptr, 0);
    return handler != nullptr && has_output_tag(handler->value);
  });
}

}  // namespace

std::unique_ptr<Input> open_input(const InputOptions& options) {
  const av::CallScope scope;
  try {
    return std::make_unique<FfmpegInput>(options);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read {}: {}",
                            options.path == "-" ? "standard input" : shown_name(options.path),
                            options.stop.stop_requested() ? "interrupted" : error.what()));
  }
}

bool is_framepipe_output(const std::filesystem::path& path) {
  try {
    return starts_tagged(path) || has_tagged_track(path);
  } catch (const Error&) {
    return false;
  }
}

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
      if (find_nvdec_decoder(id) == nullptr) continue;
      for (const int depth : {8, 10, 12}) {
        const NvdecAbility card = ask_nvdec(device, id, depth);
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

}  // namespace framepipe::decode
