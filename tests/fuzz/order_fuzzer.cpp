// The input's first byte chooses the codec. The rest is its packets, each after a byte of length.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <vector>

#include "decode/demux/picture_order.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace framepipe;
  constexpr std::array kCodecs{AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_H264, AV_CODEC_ID_HEVC};
  if (size == 0) return 0;
  const std::unique_ptr<AVFormatContext, decltype(&avformat_free_context)> context(
      avformat_alloc_context(), avformat_free_context);
  AVStream& video = *avformat_new_stream(context.get(), nullptr);
  video.codecpar->codec_id = kCodecs[data[0] % kCodecs.size()];
  video.r_frame_rate = {data[0], 1};

  decode::PictureOrder order(video);
  std::array<std::vector<int>, 2> halves;
  for (std::size_t at = 1; at < size; at += 1 + data[at]) {
    const av::Packet packet = av::make_packet();
    const std::size_t length = std::min<std::size_t>(data[at], size - at - 1);
    av::check(av_new_packet(packet.get(), static_cast<int>(length)), "hold a packet");
    std::copy_n(data + at + 1, length, packet->data);
    if (const auto number = order.number_of(*packet)) halves[2 * at / size].push_back(*number);
  }

  // Pictures cannot run on into a repeat of one of them.
  if (decode::succession_of(halves[0], halves[1]) == decode::Succession::kNone) return 0;
  halves[1].push_back(halves[0].front());
  if (decode::succession_of(halves[0], halves[1]) != decode::Succession::kNone) std::abort();
  return 0;
}
