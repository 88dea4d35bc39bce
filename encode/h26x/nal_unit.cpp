#include "encode/h26x/nal_unit.h"

extern "C" {
#include <libavutil/rational.h>
}

#include <string_view>

#include "core/bytes.h"
#include "core/plane.h"

namespace framepipe::encode::h26x {

void append_escaped(std::vector<std::uint8_t>& stream, std::span<const std::uint8_t> bytes) {
  // A search skips a picture's megabytes far faster than a loop over them does.
  constexpr std::string_view kZeros("\0\0", 2);
  const std::string_view text = as_text(bytes);
  std::size_t copied = 0;
  for (std::size_t at = 0; (at = text.find(kZeros, at)) != std::string_view::npos;) {
    at += kZeros.size();
    if (at == bytes.size() || bytes[at] > 3) continue;
    stream.insert(stream.end(), bytes.data() + copied, bytes.data() + at);
    stream.push_back(3);
    copied = at;
  }
  stream.insert(stream.end(), bytes.data() + copied, bytes.data() + bytes.size());
}

void append_nal_unit(std::vector<std::uint8_t>& stream, std::span<const std::uint8_t> unit) {
  stream.insert(stream.end(), {0, 0, 0, 1});
  append_escaped(stream, unit);
}

void append_zero_words(std::vector<std::uint8_t>& unit, std::int64_t bins, std::int64_t raw_bits) {
  constexpr int kStartCodeBytes = 4;
  const auto least_bytes = ceil_div<std::int64_t>(3 * (32 * bins - raw_bits), 1024);
  while (std::ssize(unit) - kStartCodeBytes < least_bytes) unit.insert(unit.end(), {0, 0, 3});
}

void describe_samples(BitWriter& bits, const FrameFormat& format) {
  constexpr int kExtendedSar = 255;
  constexpr int kUnspecifiedVideoFormat = 5;
  const Rational aspect = format.sample_aspect;
  if (bits.flag(aspect.num > 0)) {
    Rational fitted;
    av_reduce(&fitted.num, &fitted.den, aspect.num, aspect.den, UINT16_MAX);
    const bool is_square = fitted.num == fitted.den;
    bits.u(8, is_square ? 1 : kExtendedSar);
    if (!is_square) {
      bits.u(16, fitted.num);
      bits.u(16, fitted.den);
    }
  }
  bits.flag(false);  // overscan_info_present_flag

  const ColorTags& color = format.color;
  const bool is_described = color.primaries != ColorTags::kUnspecified ||
                            color.transfer != ColorTags::kUnspecified ||
                            color.matrix != ColorTags::kUnspecified;
  if (bits.flag(is_described || color.full_range)) {
    bits.u(3, kUnspecifiedVideoFormat);
    bits.flag(color.full_range);
    if (bits.flag(is_described)) {
      for (const int tag : {color.primaries, color.transfer, color.matrix}) bits.u(8, tag);
    }
  }
  if (bits.flag(color.chroma_location > 1)) {
    for (int field = 0; field < 2; ++field) bits.ue(color.chroma_location - 1);
  }
}

}  // namespace framepipe::encode::h26x
