#include "decode/demux/picture_order.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdint>
#include <new>

#include "core/bytes.h"
#include "media/call_scope.h"

namespace framepipe::decode {
namespace {

constexpr std::string_view kPictureStart("\0\0\1\0", 4);
constexpr std::string_view kGopStart("\0\0\1\xB8", 4);

int nominal_rate(AVRational rate) {
  constexpr double kFastest = 60;  // a timecode counts no further
  return rate.den > 0 ? static_cast<int>(std::lround(std::clamp(av_q2d(rate), 0.0, kFastest))) : 0;
}

}  // namespace

std::optional<int> gop_timecode(std::string_view bytes) {
  const std::size_t gop = bytes.substr(0, bytes.find(kPictureStart)).find(kGopStart);
  if (gop == std::string_view::npos) return std::nullopt;
  return static_cast<int>(big_endian(part_of(bytes, gop + 4, 4)) >> 7);
}

PictureOrder::PictureOrder(const AVStream& video)
    : codec_(video.codecpar->codec_id), frames_a_second_(nominal_rate(video.r_frame_rate)) {
  if (codec_ != AV_CODEC_ID_H264 && codec_ != AV_CODEC_ID_HEVC) return;
  context_.reset(avcodec_alloc_context3(nullptr));
  if (!context_) throw std::bad_alloc();
  av::check(avcodec_parameters_to_context(context_.get(), video.codecpar), "set up a parser");
  parser_.reset(av_parser_init(codec_));
  if (parser_) parser_->flags |= PARSER_FLAG_COMPLETE_FRAMES;
}

std::optional<int> PictureOrder::number_of(const AVPacket& packet) {
  constexpr int kHeaderBytes = 8192;  // so that the cost does not grow with the frame
  const int size = std::min(packet.size, kHeaderBytes);
  if (codec_ == AV_CODEC_ID_MPEG1VIDEO || codec_ == AV_CODEC_ID_MPEG2VIDEO)
    return mpeg2_number(as_text(av::bytes_of(packet).first(size)));
  if (!parser_ || size == 0) return std::nullopt;

  av::CallScope scope;
  scope.mute();  // the decoder reports whatever is wrong
  std::uint8_t* parsed = nullptr;
  int parsed_size = 0;
  parser_->output_picture_number = INT_MIN;
  av_parser_parse2(parser_.get(), context_.get(), &parsed, &parsed_size, packet.data, size,
                   AV_NOPTS_VALUE, AV_NOPTS_VALUE, -1);
  if (parser_->output_picture_number == INT_MIN) return std::nullopt;
  return parser_->output_picture_number;
}

/// A picture's temporal reference counts from its GOP's timecode (H.262, 6.2.2.6 and 6.2.3).
std::optional<int> PictureOrder::mpeg2_number(std::string_view bytes) {
  const std::size_t picture = bytes.find(kPictureStart);
  if (picture == std::string_view::npos) return std::nullopt;
  if (const std::optional<int> code = gop_timecode(bytes)) {
    const int seconds = (*code >> 19 & 31) * 3600 + (*code >> 13 & 63) * 60 + (*code >> 6 & 63);
    gop_start_ = seconds * frames_a_second_ + (*code & 63);
  }
  return gop_start_ + static_cast<int>(big_endian(part_of(bytes, picture + 4, 2)) >> 6);
}

Succession succession_of(std::vector<int> before, const std::vector<int>& after) {
  if (before.empty() || after.empty()) return Succession::kNone;
  const int last = *std::max_element(before.begin(), before.end());
  const int first = *std::min_element(after.begin(), after.end());
  std::vector<int>& all = before;
  all.insert(all.end(), after.begin(), after.end());
  std::sort(all.begin(), all.end());

  std::int64_t least_step = 2;  // H.264 counts fields
  std::int64_t widest_at_seam = 0;
  for (std::size_t at = 1; at < all.size(); ++at) {
    const std::int64_t step = std::int64_t{all[at]} - all[at - 1];
    least_step = std::min(least_step, step);
    if (all[at] >= first && all[at - 1] <= last && all[at] <= std::max(first, last))
      widest_at_seam = std::max(widest_at_seam, step);
  }
  if (least_step == 0 || widest_at_seam != least_step) return Succession::kNone;
  return first < last ? Succession::kInterleaves : Succession::kFollows;
}

}  // namespace framepipe::decode
