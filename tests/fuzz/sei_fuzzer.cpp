// The input is a packet of each codec, with start codes or sizes, and the data that is put into it.
// As a message, it must survive being written and read again.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <vector>

#include "core/bytes.h"
#include "decode/inventory/packet_survey.h"
#include "encode/mux/frame_data.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace framepipe;
  const std::string_view bytes = as_text({data, size});
  const media::SeiMessage message{size, std::string(bytes)};
  if (media::parse_sei(media::serialize(message)) != std::vector{message}) std::abort();

  const av::Packet packet = av::make_packet();
  av_new_packet(packet.get(), 0);
  av::insert_bytes(*packet, 0, bytes);
  packet->pts = 0;
  decode::Findings findings;
  const av::CodecParameters codec = av::make_parameters();
  for (const int header_byte : {0, 1}) {  // which gives start codes, or sizes of two bytes
    av::set_extradata(*codec, std::vector<std::uint8_t>(23, header_byte));
    for (const AVCodecID id :
         {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_AV1}) {
      codec->codec_id = id;
      decode::survey_packet(*packet, *codec, findings);
    }
  }

  if (!bytes.starts_with(media::kStartCode)) return 0;
  const std::shared_ptr<AVFrame> frame = av::make_frame();
  for (const auto type : {AV_FRAME_DATA_SEI_UNREGISTERED, AV_FRAME_DATA_A53_CC})
    std::copy_n(data, size, av_frame_new_side_data(frame.get(), type, size)->data);
  const media::Recording recording;
  // Static, so that each warning comes once.
  static encode::Losses losses("fuzz.ts", recording, std::make_shared<encode::Notices>());
  for (const AVCodecID id : {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC}) {
    encode::FrameData frames(recording, id, {}, losses);
    frames.take({.side_data = frame});
    frames.add_to(*av::clone(*packet));
  }
  return 0;
}
