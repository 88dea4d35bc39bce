// The input's first byte chooses H.264 or HEVC, and how NAL units are framed. The rest is a packet.

#include <array>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "decode/demux/entry_points.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace framepipe;
  if (size == 0) return 0;
  std::array<std::uint8_t, 23> header{};
  header.fill(data[0]);          // its low two bits give the width of a unit's length
  header[0] = data[0] >> 2 & 1;  // 0 for start codes
  AVCodecParameters codec{};
  codec.codec_id = (data[0] & 8) != 0 ? AV_CODEC_ID_HEVC : AV_CODEC_ID_H264;
  codec.extradata = header.data();
  codec.extradata_size = header.size();

  // With no padding after it, so that a read past its end is caught.
  std::vector<std::uint8_t> bytes(data + 1, data + size);
  const av::Packet packet = av::make_packet();
  packet->data = bytes.data();
  packet->size = static_cast<int>(bytes.size());
  packet->flags = AV_PKT_FLAG_KEY;
  packet->pts = 0;

  decode::EntryFinder finder(codec);
  const decode::Entry entry = finder.classify(*packet);
  if (finder.key_frame_kind(*packet) != entry && entry != decode::Entry::kNone) std::abort();
  if (finder.abridge(*packet)->size > packet->size) std::abort();
  return 0;
}
