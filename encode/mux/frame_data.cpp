#include "encode/mux/frame_data.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "core/bytes.h"
#include "encode/redaction.h"
#include "media/compat.h"

namespace framepipe::encode {
namespace {

using media::SeiMessage;

std::span<AVFrameSideData* const> all_side_data(const FrameInfo& frame) {
  const auto* properties = static_cast<const AVFrame*>(frame.side_data.get());
  if (properties == nullptr) return {};
  return {properties->side_data, static_cast<std::size_t>(properties->nb_side_data)};
}

/// By the start of its UUID. Such data is about the old coding, and decoders act on x264's.
bool is_encoders_note(std::string_view user_data) {
  constexpr std::array<std::uint64_t, 6> kEncoders{
      0xDC45E9BD'E6D948B7,  // x264
      0x2CA2DE09'B51747DB,  // x265
      0x47564ADC'5C4C433F,  // Apple's two
      0x0387F44E'CD0A4BDC,
      0x59948B28'11EC45AF,  // FFmpeg's, with VA-API
      0xF7493EB3'D4004796,  // AVC-Intra's padding
  };
  return std::count(kEncoders.begin(), kEncoders.end(), big_endian(user_data.substr(0, 8))) > 0;
}

/// ATSC A/53, part 4, 6.2.3. A message holds up to 31 entries of three bytes.
void add_captions(std::string_view entries, std::vector<SeiMessage>& messages) {
  constexpr std::size_t kMostBytes = std::size_t{31} * 3;
  for (; entries.size() >= 3; entries = part_of(entries, kMostBytes)) {
    const std::size_t count = std::min(entries.size(), kMostBytes) / 3;
    std::string payload(SeiMessage::kCaptionsPrefix);
    payload += to_big_endian(0x40FF | count << 8, 2);
    payload.append(entries.substr(0, 3 * count)) += '\xFF';
    messages.push_back({SeiMessage::kRegisteredUserData, std::move(payload)});
  }
}

std::vector<SeiMessage> messages_of(const FrameInfo& frame) {
  std::vector<SeiMessage> messages;
  for (const AVFrameSideData* entry : all_side_data(frame)) {
    const std::string_view bytes = as_text({entry->data, entry->size});
    if (entry->type == AV_FRAME_DATA_A53_CC) add_captions(bytes, messages);
    if (entry->type == AV_FRAME_DATA_SEI_UNREGISTERED && !is_encoders_note(bytes))
      messages.push_back({SeiMessage::kUnregisteredUserData, std::string(bytes)});
  }
  return messages;
}

const char* name_of(const SeiMessage& message) {
  return message.is_captions() ? "the captions" : "the frames' SEI user data";
}

void drop_messages(const std::vector<SeiMessage>& messages, const std::string& reason,
                   Losses& losses) {
  for (const SeiMessage& message : messages) losses.add_container_part(name_of(message), reason);
}

}  // namespace

void drop_frame_data(const Batch& batch, const std::string& reason, Losses& losses) {
  for (const FrameInfo& frame : batch.frames) drop_messages(messages_of(frame), reason, losses);
}

bool FrameData::is_accounted_for(AVFrameSideDataType type) const {
  const auto& stream = recording_.video.side_data;
  switch (type) {
    // These are kept here, or through the format and the stream's side data.
    case AV_FRAME_DATA_A53_CC:
    case AV_FRAME_DATA_SEI_UNREGISTERED:
    case AV_FRAME_DATA_DISPLAYMATRIX:
    // Every MPEG-2 stream has these, whatever it shows.
    case AV_FRAME_DATA_PANSCAN:
    case AV_FRAME_DATA_GOP_TIMECODE:
      return true;
    case AV_FRAME_DATA_MASTERING_DISPLAY_METADATA:
      return stream.contains(AV_PKT_DATA_MASTERING_DISPLAY_METADATA);
    case AV_FRAME_DATA_CONTENT_LIGHT_LEVEL:
      return stream.contains(AV_PKT_DATA_CONTENT_LIGHT_LEVEL);
    case AV_FRAME_DATA_SPHERICAL:
      return stream.contains(AV_PKT_DATA_SPHERICAL);
    case AV_FRAME_DATA_STEREO3D:
      return stream.contains(AV_PKT_DATA_STEREO3D);
    case AV_FRAME_DATA_ICC_PROFILE:
      return stream.contains(AV_PKT_DATA_ICC_PROFILE) || recording_.holds_photos ||
             codec_ == AV_CODEC_ID_PNG || codec_ == AV_CODEC_ID_MJPEG;
    case AV_FRAME_DATA_S12M_TIMECODE:
      return find_tag(recording_, "timecode").has_value();
    default:
      return av::is_ambient_light(type) && has_entry_extension(recording_.video, "amve");
  }
}

void FrameData::take(const FrameInfo& frame) {
  for (const AVFrameSideData* entry : all_side_data(frame)) {
    const AVFrameSideDataType type = entry->type;
    if (type == AV_FRAME_DATA_DYNAMIC_HDR_PLUS) {
      losses_.add_metadata("HDR10+", media::kDescribesOldFrames);
    } else if (type == AV_FRAME_DATA_DOVI_RPU_BUFFER || type == AV_FRAME_DATA_DOVI_METADATA) {
      losses_.add_metadata("Dolby Vision", media::kDescribesOldFrames);
    } else if (!is_accounted_for(type)) {
      losses_.add_side_data(av_frame_side_data_name(type));
    }
  }
  std::vector<SeiMessage> messages = messages_of(frame);
  std::erase_if(messages, [&](const SeiMessage& message) {
    const bool is_dropped = message.is_captions() ? drop_.covers_subtitles() : drop_.covers_data();
    if (is_dropped) losses_.add_expected(name_of(message), kDroppedAsAsked);
    return is_dropped;
  });
  const bool has_sei = codec_ == AV_CODEC_ID_H264 || codec_ == AV_CODEC_ID_HEVC;
  if (codec_ == AV_CODEC_ID_MPEG2VIDEO || !adds_captions_)
    std::erase_if(messages, [](const SeiMessage& message) { return message.is_captions(); });
  if (!has_sei) {
    drop_messages(messages, "only H.264 and HEVC hold it", losses_);
  } else if (!messages.empty()) {
    waiting_[frame.pts] = std::move(messages);
  }
}

void FrameData::add_to(AVPacket& packet) {
  auto found = waiting_.extract(packet.pts);
  if (found.empty()) return;
  std::vector<SeiMessage>& messages = found.mapped();
  const bool is_hevc = codec_ == AV_CODEC_ID_HEVC;
  const std::string_view bytes = as_text(av::bytes_of(packet));
  const bool has_start_codes =
      bytes.starts_with(media::kStartCode) ||
      (byte_at(bytes, 0) == 0 && part_of(bytes, 1, 3) == media::kStartCode);

  std::string_view rest = has_start_codes ? bytes : std::string_view();
  while (const std::optional<std::string_view> unit = media::take_unit(rest, 0)) {
    const int type = is_hevc ? byte_at(*unit, 0) >> 1 & 0x3F : byte_at(*unit, 0) & 0x1F;
    if (type == (is_hevc ? 39 : 6)) {  // the encoder may have written some of them itself
      for (const SeiMessage& written : media::parse_sei(part_of(*unit, is_hevc ? 2 : 1))) {
        std::erase_if(messages, [&](const SeiMessage& message) {
          return message == written || (message.is_captions() && written.is_captions());
        });
      }
    }
    if (is_hevc ? type >= 32 : type < 1 || type > 5) continue;

    // They go between the first slice and its start code. HEVC's have the slice's temporal layer.
    const std::string header = is_hevc ? to_big_endian(39 << 9 | byte_at(*unit, 1), 2) : "\x06";
    std::string units;
    for (const SeiMessage& message : messages)
      units.append(header).append(media::serialize(message)).append(media::kStartCode);
    return av::insert_bytes(packet, unit->data() - bytes.data(), units);
  }
  drop_messages(messages, "the encoder's packets have no start codes", losses_);
}

}  // namespace framepipe::encode
