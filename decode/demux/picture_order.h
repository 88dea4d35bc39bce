#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "media/ffmpeg.h"

namespace framepipe::decode {

/// The 25 bits of timecode in the GOP header that comes before an MPEG-2 packet's picture, if any.
std::optional<int> gop_timecode(std::string_view bytes);

/// Reads the numbers that H.264, HEVC and MPEG-2 give their pictures, in the order of showing.
/// Unlike timestamps, they pass through a multiplexer unchanged.
class PictureOrder {
 public:
  explicit PictureOrder(const AVStream& video);

  /// Takes every packet of the video, in order. Empty if it shows no number.
  std::optional<int> number_of(const AVPacket& packet);

 private:
  std::optional<int> mpeg2_number(std::string_view bytes);

  AVCodecID codec_;
  int frames_a_second_;
  int gop_start_ = 0;
  av::CodecContext context_;
  std::unique_ptr<AVCodecParserContext, decltype(&av_parser_close)> parser_{nullptr,
                                                                            av_parser_close};
};

/// How the pictures that are stored after some place relate to those before it.
enum class Succession {
  kNone,
  kFollows,
  kInterleaves,  ///< they run on, and some are shown before the last of the others
};

/// Pictures run on if no number is missing where the two sets meet, and none comes twice.
Succession succession_of(std::vector<int> before, const std::vector<int>& after);

}  // namespace framepipe::decode
