#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "decode/photo/photo.h"

namespace framepipe::decode {

inline constexpr std::string_view kJpegSignature = "\xFF\xD8\xFF";

/// A JPEG file taken apart at its markers. It points into the bytes that it was made from, which
/// may be damaged in any way.
class JpegFile {
 public:
  /// `bytes` start with the signature.
  explicit JpegFile(std::string_view bytes);

  /// Up to the end marker, or as far as the file has whole segments.
  std::string_view picture() const { return picture_; }
  int scans() const { return scans_; }

  /// False for the lossless and 12-bit kinds.
  bool suits_libjpeg() const;

  /// FFmpeg writes such files, and marks them with a comment.
  bool has_limited_range() const;

  /// Where the index says that the file's further pictures start.
  std::vector<std::size_t> further_picture_offsets() const;

  /// Adds the metadata, the orientation, all that is not read, and damage to the file's structure.
  void describe(PhotoInfo& info) const;

 private:
  struct Segment {
    std::uint8_t marker = 0;
    std::string_view content;

    bool is(std::uint8_t wanted, std::string_view preamble) const {
      return marker == wanted && content.starts_with(preamble);
    }
  };

  /// The MPF index; empty if there is none.
  std::string_view picture_index() const;
  void describe_profile(PhotoInfo& info) const;
  void describe_trailer(PhotoInfo& info) const;
  media::ThermalData thermal_data(const std::vector<Segment>& segments,
                                  const FrameFormat& format) const;

  static bool is_radiometric(const std::vector<Segment>& unknown);

  std::vector<Segment> segments_;
  std::string_view picture_;
  std::string_view trailer_;
  std::size_t stray_bytes_ = 0;  ///< between the header's segments, padding aside
  int scans_ = 0;
  bool has_end_ = false;
};

}  // namespace framepipe::decode
