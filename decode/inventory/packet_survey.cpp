#include "decode/inventory/packet_survey.h"

#include <fmt/core.h>

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string_view>

#include "core/bytes.h"
#include "media/compat.h"
#include "media/sei.h"

namespace framepipe::decode {
namespace {

void survey_side_data(const AVPacket& packet, Findings& findings) {
  // These steer the decoder, or come out of it with the frame.
  static const std::set kHandled{AV_PKT_DATA_A53_CC,
                                 AV_PKT_DATA_AFD,
                                 AV_PKT_DATA_CONTENT_LIGHT_LEVEL,
                                 AV_PKT_DATA_DISPLAYMATRIX,
                                 AV_PKT_DATA_DYNAMIC_HDR10_PLUS,
                                 AV_PKT_DATA_ICC_PROFILE,
                                 AV_PKT_DATA_MASTERING_DISPLAY_METADATA,
                                 AV_PKT_DATA_MPEGTS_STREAM_ID,
                                 AV_PKT_DATA_NEW_EXTRADATA,
                                 AV_PKT_DATA_PALETTE,
                                 AV_PKT_DATA_PARAM_CHANGE,
                                 AV_PKT_DATA_PRFT,
                                 AV_PKT_DATA_S12M_TIMECODE,
                                 AV_PKT_DATA_SKIP_SAMPLES};
  for (const AVPacketSideData& entry : std::span(packet.side_data, packet.side_data_elems)) {
    if (kHandled.contains(entry.type) || av::is_sender_report(entry.type) ||
        av::is_ambient_light(entry.type)) {
      continue;
    }
    findings.add(media::side_data_name(av_packet_side_data_name(entry.type)));
  }
}

/// User data under an ITU-T T.35 code: a country, a provider, and then the provider's own.
void survey_registered_data(std::string_view data, AVCodecID codec, Findings& findings) {
  const std::uint64_t owner = big_endian(part_of(data, 0, 3));
  constexpr std::uint64_t kDolby = 0xB5003B;
  constexpr std::uint64_t kHdr10Plus = 0xB5003C;
  const bool is_picture_format = owner == 0xB50031 && part_of(data, 3, 4) == "DTG1";
  const bool is_decoded = data.starts_with(media::SeiMessage::kCaptionsPrefix) || is_picture_format;
  if (owner == kHdr10Plus) {
    findings.add("HDR10+", media::kDescribesOldFrames);
  } else if (owner == kDolby) {
    findings.add("Dolby Vision", media::kDescribesOldFrames);
  } else if (!is_decoded) {
    findings.add(
        fmt::format("the {} user data of T.35 code {:06X}", avcodec_get_name(codec), owner));
  }
}

void survey_sei(std::string_view escaped, AVCodecID codec, Findings& findings) {
  // Buffering, timing, filler, reference structure, film grain and checksums belong to the old
  // coding. The decoder reads 5, 45, 47, 136, 137, 144 and 147.
  static const std::set<std::size_t> kHandled{
      0,  1,  3,   5,   6,   7,   8,   10,  11,  12,  16,  17,  18,  19,  20,  24, 45,
      47, 56, 128, 129, 130, 131, 132, 133, 134, 135, 136, 137, 138, 139, 144, 147};
  for (const media::SeiMessage& message : media::parse_sei(escaped)) {
    if (message.type == media::SeiMessage::kRegisteredUserData) {
      survey_registered_data(message.payload, codec, findings);
    } else if (!kHandled.contains(message.type)) {
      findings.add(fmt::format("the SEI of type {}", message.type));
    }
  }
}

void note_unit_type(int type, Findings& findings) {
  findings.add(fmt::format("the NAL units of type {}", type));
}

void note_further_layer(Findings& findings) {
  findings.add("the video's further layers or views", "framepipe decodes only the first");
}

void survey_h264_unit(std::string_view unit, Findings& findings) {
  enum { kSei = 6, kAuxiliarySlice = 19, kLayerSlice = 20, kDepthSlice = 21 };
  const int type = byte_at(unit, 0) & 0x1F;
  if (type == kSei) survey_sei(unit.substr(1), AV_CODEC_ID_H264, findings);
  if (type >= kAuxiliarySlice && type <= kDepthSlice) note_further_layer(findings);
  if (type > kDepthSlice) note_unit_type(type, findings);
}

void survey_hevc_unit(std::string_view unit, Findings& findings) {
  enum { kPrefixSei = 39, kSuffixSei = 40, kDolbyVision = 62 };
  if (unit.size() < 2) return;
  const int type = byte_at(unit, 0) >> 1 & 0x3F;
  if (type >= kDolbyVision) {
    findings.add("Dolby Vision", media::kDescribesOldFrames);
  } else if ((big_endian(unit.substr(0, 2)) >> 3 & 0x3F) != 0) {
    note_further_layer(findings);
  } else if (type == kPrefixSei) {
    survey_sei(unit.substr(2), AV_CODEC_ID_HEVC, findings);
  } else if (type == kSuffixSei) {
    // The decoder reads only checksums here.
    for (const media::SeiMessage& message : media::parse_sei(unit.substr(2))) {
      if (message.type != 132 && message.type != 3)
        findings.add(fmt::format("the suffix SEI of type {}", message.type));
    }
  } else if (type > kSuffixSei) {
    note_unit_type(type, findings);
  }
}

void survey_mpeg2_unit(std::string_view unit, Findings& findings) {
  constexpr char kUserData = '\xB2';
  if (unit.starts_with(kUserData) && !unit.substr(1).starts_with("GA94\x03") &&
      !unit.substr(1).starts_with("DTG1")) {
    findings.add("the MPEG-2 user data");
  }
}

std::uint64_t take_leb128(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (int shift = 0; shift < 56; shift += 7) {
    const std::uint64_t byte = byte_at(bytes, 0);
    bytes = part_of(bytes, 1);
    value |= (byte & 0x7F) << shift;
    if (byte < 0x80) break;
  }
  return value;
}

void survey_av1_units(std::string_view packet, Findings& findings) {
  enum { kMetadataUnit = 5, kScalability = 3, kRegisteredData = 4 };
  while (!packet.empty()) {
    const int header = byte_at(packet, 0);
    packet = part_of(packet, (header & 4) != 0 ? 2 : 1);
    const std::uint64_t size = (header & 2) != 0 ? take_leb128(packet) : packet.size();
    std::string_view unit = packet.substr(0, size);
    packet.remove_prefix(unit.size());
    if ((header >> 3 & 0xF) != kMetadataUnit) continue;
    const std::uint64_t type = take_leb128(unit);  // 1 and 2 are HDR's, which the decoder reads
    if (type == kRegisteredData) {
      survey_registered_data(unit, AV_CODEC_ID_AV1, findings);
    } else if (type > kScalability) {
      findings.add(fmt::format("the AV1 metadata of type {}", type));
    }
  }
}

}  // namespace

void survey_packet(const AVPacket& packet, const AVCodecParameters& codec, Findings& findings) {
  survey_side_data(packet, findings);
  std::string_view rest = as_text(av::bytes_of(packet));
  const auto for_each_unit = [&](void (*survey)(std::string_view, Findings&), std::size_t length) {
    while (const auto unit = media::take_unit(rest, length)) survey(*unit, findings);
  };
  switch (codec.codec_id) {
    case AV_CODEC_ID_H264:
      return for_each_unit(survey_h264_unit, av::unit_length_bytes(codec));
    case AV_CODEC_ID_HEVC:
      return for_each_unit(survey_hevc_unit, av::unit_length_bytes(codec));
    case AV_CODEC_ID_MPEG2VIDEO:
      return for_each_unit(survey_mpeg2_unit, 0);
    case AV_CODEC_ID_AV1:
      return survey_av1_units(rest, findings);
    default:
      break;
  }
}

}  // namespace framepipe::decode
