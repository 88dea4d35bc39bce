#include "encode/h26x/backend.h"

#include <algorithm>
#include <utility>

#include "encode/codec/tuning.h"
#include "encode/h26x/h264/coder.h"
#include "encode/h26x/h264/headers.h"
#include "encode/h26x/stream_encoder.h"

namespace framepipe::encode::h26x {
namespace {

Settings settings_of(const EncoderRequest& request) {
  const EncodeSettings& keys = request.settings;
  Settings settings{.format = request.format,
                    .frame_rate = request.frame_rate,
                    .crf = keys.crf || keys.bitrate ? keys.crf : kDefaultCrf,
                    .bitrate = keys.bitrate,
                    .effort = static_cast<Effort>(preset_effort(keys))};
  settings.gop = keys.gop.value_or(settings.gop);
  return settings;
}

Obstacle h264_obstacle(const EncoderRequest& request, const Device& /*device*/) {
  if (request.format.field_order != FieldOrder::kProgressive) return "the frames are interlaced";
  // x264 is lossless below 1.
  if (request.settings.crf.value_or(kDefaultCrf) < 1) return "it would not be lossless";
  if (preset_effort(request.settings) > static_cast<int>(Effort::kVeryfast))
    return "its slowest preset is veryfast";
  if (!request.hdr.empty()) return "it would drop the HDR metadata";
  if (!h264::has_level(request.format))
    return "the frames are larger than any level of H.264 allows";
  return std::nullopt;
}

class H264Encoder final : public Encoder {
 public:
  H264Encoder(const EncoderRequest& request, const Settings& settings, Device& device)
      : Encoder(kH264Name, AV_CODEC_ID_H264, request, device.space()),
        reorder_delay_(settings.reordering_depth()),
        parameter_sets_(h264::parameter_sets(settings)),
        encoder_(settings, device, h264::make_coder(settings, device)) {}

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
    if (picture.is_key && !request().global_header) prefix = parameter_sets_;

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
  StreamEncoder encoder_;
};

}  // namespace

EncoderBackend h264_backend() {
  return {.name = kH264Name,
          .codec = AV_CODEC_ID_H264,
          .formats = {{.chroma_shift_x = 1, .chroma_shift_y = 1}},
          .may_reduce = false,
          .obstacle = h264_obstacle,
          // On the CPU it is far slower than x264.
          .stand_in_obstacle = [](const EncoderRequest& /*request*/,
                                  const Device& device) { return unless_cuda(device); },
          .open =
              [](const EncoderRequest& request, Device& device) {
                return std::make_unique<H264Encoder>(request, settings_of(request), device);
              }};
}

}  // namespace framepipe::encode::h26x
