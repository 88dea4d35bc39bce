#include "encode/h26x/backend.h"

#include <algorithm>
#include <utility>

#include "encode/codec/tuning.h"
#include "encode/h26x/h264/headers.h"
#include "encode/h26x/hevc/headers.h"
#include "encode/h26x/stream_encoder.h"

namespace framepipe::encode::h26x {
namespace {

Settings settings_of(const EncoderRequest& request, Standard standard) {
  const EncodeSettings& keys = request.settings;
  Settings settings{.standard = standard,
                    .format = request.format,
                    .frame_rate = request.frame_rate,
                    .crf = keys.crf || keys.bitrate ? keys.crf : kDefaultCrf,
                    .bitrate = keys.bitrate,
                    .effort = static_cast<Effort>(preset_effort(keys)),
                    .zero_delay = request.low_delay};
  settings.gop = keys.gop.value_or(settings.gop);
  return settings;
}

Obstacle obstacle_to(const EncoderRequest& request, Standard standard) {
  if (request.format.field_order != FieldOrder::kProgressive) return "the frames are interlaced";
  // x264 is lossless below 1, and x265 at 0.
  if (request.settings.crf.value_or(kDefaultCrf) < 1) return "it would not be lossless";
  if (preset_effort(request.settings) > static_cast<int>(Effort::kVeryfast))
    return "its slowest preset is veryfast";
  if (standard == Standard::kHevc) {
    if (hevc::has_level(request.format)) return std::nullopt;
    return "the frames are larger than any level of HEVC allows";
  }
  if (!request.hdr.empty()) return "it would drop the HDR metadata";
  if (!h264::has_level(request.format))
    return "the frames are larger than any level of H.264 allows";
  return std::nullopt;
}

/// What goes before each key frame's slice.
std::vector<std::uint8_t> key_frame_prefix(const EncoderRequest& request,
                                           const Settings& settings) {
  std::vector<std::uint8_t> units;
  const auto append = [&](const std::vector<std::uint8_t>& more) {
    units.insert(units.end(), more.begin(), more.end());
  };
  if (!request.global_header) append(parameter_sets_of(settings));
  const auto& display = request.hdr.display;
  if (display && display->has_primaries != 0 && display->has_luminance != 0)
    append(hevc::mastering_display_message(*display));
  if (request.hdr.light) append(hevc::light_level_message(*request.hdr.light));
  return units;
}

class OwnEncoder final : public Encoder {
 public:
  OwnEncoder(const char* name, AVCodecID codec, const EncoderRequest& request,
             const Settings& settings, Device& device)
      : Encoder(name, codec, request, device.space()),
        reorder_delay_(settings.reordering_depth()),
        parameter_sets_(parameter_sets_of(settings)),
        key_frame_prefix_(key_frame_prefix(request, settings)),
        encoder_(settings, device) {}

  MemoryDemand memory_demand() const override { return encoder_.memory_demand(); }
  void start(MemoryAmount granted) override { encoder_.limit_memory(granted); }

 private:
  std::span<const std::uint8_t> stream_header() const override { return parameter_sets_; }
  int reorder_delay() const override { return reorder_delay_; }

  void encode_frames(const Batch& batch, std::int64_t /*first_number*/,
                     const av::PacketConsumer& consume) override {
    encoder_.encode(batch, [&](const CodedPicture& picture) { consume(packet_of(picture)); });
  }

  void flush_frames(const av::PacketConsumer& consume) override {
    encoder_.flush([&](const CodedPicture& picture) { consume(packet_of(picture)); });
  }

  av::Packet packet_of(const CodedPicture& picture) const {
    std::span<const std::uint8_t> prefix;
    if (picture.is_key) prefix = key_frame_prefix_;

    av::Packet packet = av::make_packet();
    av::check(av_new_packet(packet.get(), static_cast<int>(prefix.size() + picture.bytes.size())),
              "make a packet");
    std::ranges::copy(picture.bytes, std::ranges::copy(prefix, packet->data).out);
    packet->pts = picture.number;
    packet->flags = picture.is_key ? AV_PKT_FLAG_KEY : 0;
    return packet;
  }

  int reorder_delay_;
  std::vector<std::uint8_t> parameter_sets_;
  std::vector<std::uint8_t> key_frame_prefix_;
  StreamEncoder encoder_;
};

}  // namespace

EncoderBackend make_backend(const char* name, AVCodecID codec) {
  const Standard standard = codec == AV_CODEC_ID_HEVC ? Standard::kHevc : Standard::kH264;
  std::vector<FrameFormat> formats{{.chroma_shift_x = 1, .chroma_shift_y = 1}};
  if (standard == Standard::kHevc) formats.emplace_back(formats.front()).depth = 10;
  return {
      .name = name,
      .codec = codec,
      .formats = std::move(formats),
      .may_reduce = false,
      .obstacle = [standard](const EncoderRequest& request,
                             const Device& /*device*/) { return obstacle_to(request, standard); },
      // On the CPU it is far slower than x264 and x265.
      .stand_in_obstacle = [](const EncoderRequest& /*request*/,
                              const Device& device) { return unless_cuda(device); },
      .open =
          [=](const EncoderRequest& request, Device& device) {
            return std::make_unique<OwnEncoder>(name, codec, request,
                                                settings_of(request, standard), device);
          }};
}

}  // namespace framepipe::encode::h26x
