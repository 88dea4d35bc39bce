#include "decode/demux/entry_points.h"

#include <algorithm>
#include <array>

#include "core/bytes.h"

namespace framepipe::decode {
namespace {

using Bytes = std::span<const std::uint8_t>;

/// True if an H.264 SEI unit has a recovery point from which every frame is exact.
bool recovers_at_once(Bytes messages) {
  constexpr int kRecoveryPoint = 6;
  constexpr int kNoDelayAndExact = 0xC0;  // recovery_frame_cnt = 0, exact_match_flag = 1
  while (messages.size() > 2) {
    if (messages[0] == kRecoveryPoint) return (messages[2] & kNoDelayAndExact) == kNoDelayAndExact;
    messages = messages.subspan(std::min<std::size_t>(2 + messages[1], messages.size()));
  }
  return false;
}

}  // namespace

bool has_only_whole_frames(AVCodecID codec) {
  const AVCodecDescriptor* about = avcodec_descriptor_get(codec);
  return codec == AV_CODEC_ID_FFV1 || codec == AV_CODEC_ID_PNG ||
         (about != nullptr && (about->props & AV_CODEC_PROP_INTRA_ONLY) != 0);
}

EntryFinder::EntryFinder(const AVCodecParameters& codec) : codec_(codec.codec_id) {
  const int size_field = codec_ == AV_CODEC_ID_H264 ? 4 : 21;  // in avcC and in hvcC
  if (codec.extradata_size > size_field && codec.extradata[0] == 1)
    length_bytes_ = (codec.extradata[size_field] & 3) + 1;
}

Entry EntryFinder::classify(const AVPacket& packet) {
  const bool brings_header =
      av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, nullptr) != nullptr;
  if (brings_header) header_has_parameters_ = false;
  const bool is_key = (packet.flags & AV_PKT_FLAG_KEY) != 0 && packet.pts != AV_NOPTS_VALUE;

  if (!has_units())
    return is_key && keys_are_closed() && header_has_parameters_ ? Entry::kClosed : Entry::kNone;

  // Once parameter sets have come in the stream, only a packet that brings its own is safe.
  const Contents contents = inspect(av::bytes_of(packet));
  if (contents.has_sps || contents.has_pps) header_has_parameters_ = false;
  const bool has_parameters = header_has_parameters_ || (contents.has_sps && contents.has_pps);
  return is_key && has_parameters ? contents.entry : Entry::kNone;
}

Entry EntryFinder::key_frame_kind(const AVPacket& packet) const {
  const Contents contents = has_units() ? inspect(av::bytes_of(packet)) : Contents{};
  if (contents.entry != Entry::kNone) return contents.entry;
  const bool is_key = codec_ == AV_CODEC_ID_HEVC && contents.has_slice
                          ? contents.is_broken_link
                          : (packet.flags & AV_PKT_FLAG_KEY) != 0;
  if (!is_key) return Entry::kNone;
  return keys_are_closed() ? Entry::kClosed : Entry::kOpen;
}

/// Of a codec that has no NAL units.
bool EntryFinder::keys_are_closed() const {
  return codec_ == AV_CODEC_ID_VP9 || codec_ == AV_CODEC_ID_AV1 || has_only_whole_frames(codec_);
}

av::Packet EntryFinder::abridge(const AVPacket& packet) const {
  constexpr std::size_t kSliceBytes = 1024;
  av::Packet copy = av::clone(packet);
  const Contents contents = has_units() ? inspect(av::bytes_of(packet)) : Contents{};
  if (!contents.has_slice || contents.last_unit.size() <= kSliceBytes) return copy;

  const std::ptrdiff_t slice_at = contents.last_unit.data() - packet.data;
  av::check(av_packet_make_writable(copy.get()), "copy a packet");
  av_shrink_packet(copy.get(), static_cast<int>(slice_at + kSliceBytes));
  for (std::size_t byte = 0; byte < length_bytes_; ++byte)
    copy->data[slice_at - 1 - byte] = static_cast<std::uint8_t>(kSliceBytes >> 8 * byte);
  return copy;
}

/// Reads up to the first slice, so the cost does not grow with the frame.
EntryFinder::Contents EntryFinder::inspect(Bytes packet) const {
  constexpr std::array<std::uint8_t, 3> kStartCode{0, 0, 1};
  Contents contents;
  while (!contents.has_slice && packet.size() > std::max(length_bytes_, kStartCode.size())) {
    if (length_bytes_ == 0) {
      const auto code =
          std::search(packet.begin(), packet.end(), kStartCode.begin(), kStartCode.end());
      if (code == packet.end()) break;
      packet = packet.subspan(code - packet.begin() + kStartCode.size());
      note_unit(packet, contents);
    } else {
      const std::size_t size = big_endian(as_text(packet.first(length_bytes_)));
      packet = packet.subspan(length_bytes_);
      if (size > packet.size()) return {};
      note_unit(packet.first(size), contents);
      packet = packet.subspan(size);
    }
  }
  return contents;
}

void EntryFinder::note_unit(Bytes unit, Contents& contents) const {
  if (unit.empty()) return;
  contents.last_unit = unit;
  if (codec_ == AV_CODEC_ID_H264) {
    enum { kIdr = 5, kSei = 6, kSps = 7, kPps = 8 };
    const int type = unit[0] & 0x1F;
    contents.has_slice = type >= 1 && type <= kIdr;
    contents.has_sps |= type == kSps;
    contents.has_pps |= type == kPps;
    if (type == kSei && recovers_at_once(unit.subspan(1))) contents.entry = Entry::kOpen;
    if (type == kIdr) contents.entry = Entry::kClosed;
  } else {
    enum {
      kFirstBla = 16,
      kIdrWithLeading = 19,
      kIdr = 20,
      kCra = 21,
      kVps = 32,
      kSps = 33,
      kPps = 34
    };
    const int type = unit[0] >> 1 & 0x3F;
    contents.has_slice = type < kVps;
    contents.has_sps |= type == kSps;
    contents.has_pps |= type == kPps;
    contents.is_broken_link = type >= kFirstBla && type < kIdrWithLeading;
    if (type == kCra) contents.entry = Entry::kOpen;
    if (type == kIdr || type == kIdrWithLeading) contents.entry = Entry::kClosed;
  }
}

}  // namespace framepipe::decode
