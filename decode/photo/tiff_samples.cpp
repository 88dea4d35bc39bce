#include "decode/photo/tiff_samples.h"

#include <fmt/core.h>
#include <tiff.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "decode/photo/colors.h"
#include "framepipe/error.h"

namespace framepipe::decode {
namespace {

double number_of_half(std::uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10U & 0x1FU);
  const auto fraction = static_cast<double>(bits & 0x3FFU);
  double size =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 0x1F) size = fraction == 0 ? HUGE_VAL : std::nan("");
  return (bits & 0x8000U) != 0 ? -size : size;
}

}  // namespace

TiffSamples::TiffSamples(int bits, int kind)
    : bits_(bits), kind_(kind == SAMPLEFORMAT_VOID ? SAMPLEFORMAT_UINT : kind) {
  if (kind_ == SAMPLEFORMAT_IEEEFP) {
    if (bits != 16 && bits != 32 && bits != 64)
      throw Error(fmt::format("its {}-bit floating-point samples are not supported", bits));
    return;
  }
  if (kind_ != SAMPLEFORMAT_UINT && kind_ != SAMPLEFORMAT_INT)
    throw Error("its samples are complex numbers, which are no picture");
  if (bits < 1 || (bits > 32 && bits != 64))
    throw Error(fmt::format("its {}-bit samples are not supported", bits));
  black_ = kind_ == SAMPLEFORMAT_INT ? -std::ldexp(1, bits - 1) : 0;
  white_ = black_ + std::ldexp(1, bits) - 1;
}

bool TiffSamples::is_plain() const { return kind_ == SAMPLEFORMAT_UINT && bits_ <= 16; }

std::uint64_t TiffSamples::bits_at(const std::uint8_t* row, std::size_t index) const {
  std::uint64_t value = 0;
  // libtiff puts these in the machine's byte order. The others are packed, high bit first.
  if (bits_ % 8 == 0) {
    static_assert(std::endian::native == std::endian::little);
    std::memcpy(&value, row + index * (bits_ / 8), bits_ / 8);
    return value;
  }
  const std::size_t end = (index + 1) * bits_;
  for (std::size_t byte = index * bits_ / 8; byte * 8 < end; ++byte)
    value = value << 8U | row[byte];
  return value >> (round_up<std::size_t>(end, 8) - end) & ((std::uint64_t{1} << bits_) - 1);
}

double TiffSamples::number_of(std::uint64_t bits) const {
  if (kind_ == SAMPLEFORMAT_UINT) return static_cast<double>(bits);
  if (kind_ == SAMPLEFORMAT_INT)
    return static_cast<double>(static_cast<std::int64_t>(bits << (64 - bits_)) >> (64 - bits_));
  if (bits_ == 16) return number_of_half(bits);
  return bits_ == 32 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                     : std::bit_cast<double>(bits);
}

double TiffSamples::level_of(double number) const {
  return std::isnan(number) ? 0 : std::clamp((number - black_) / (white_ - black_), 0.0, 1.0);
}

template <typename T>
void TiffSamples::convert_to(const Run& run, T* target, unsigned max) {
  const auto each = [&](const auto& value_at) {
    const auto [row, first, step, count] = run;
    for (int x = 0; x < count; ++x) target[x] = value_at(row, first + x * step);
  };
  if (is_plain() && bits_ == 8 * sizeof(T) && max == white_) {
    each([](const std::uint8_t* row, std::size_t index) {
      T value = 0;
      std::memcpy(&value, row + index * sizeof value, sizeof value);
      return value;
    });
  } else if (is_plain()) {
    each([&](const std::uint8_t* row, std::size_t index) {
      return stretched(bits_at(row, index), (1U << bits_) - 1, max);
    });
  } else {
    each([&](const std::uint8_t* row, std::size_t index) {
      const double number = number_of(bits_at(row, index));
      has_nan_ |= std::isnan(number);
      least_ = std::fmin(least_, number);
      greatest_ = std::fmax(greatest_, number);
      too_bright_ += number > white_ ? 1 : 0;
      shades_ += number > black_ && number <= white_ ? 1 : 0;
      return std::lround(level_of(number) * max);
    });
  }
}

void TiffSamples::convert(const Run& run, const Plane& plane, int x, int y, unsigned max) {
  if (plane.type == SampleType::kU8) {
    convert_to(run, plane.row<std::uint8_t>(0, y) + x, max);
  } else {
    convert_to(run, plane.row<std::uint16_t>(0, y) + x, max);
  }
}

std::optional<std::string> TiffSamples::change() const {
  if (is_plain()) return std::nullopt;
  const bool is_float = kind_ == SAMPLEFORMAT_IEEEFP;
  const double levels_left = (level_of(greatest_) - level_of(least_)) * 0xFFFF;
  const double levels_needed = is_float ? 1 : std::min(greatest_ - least_, 255.0) / 2;
  const bool is_clipped = least_ < black_ || greatest_ > white_;
  // Black does not count, since maps mark with 0 or less where they have no data.
  const bool is_mostly_white = too_bright_ > shades_;
  if ((least_ < greatest_ && levels_left < levels_needed) || (is_clipped && levels_left == 0) ||
      is_mostly_white) {
    throw Error(fmt::format(
        "its samples run from {:g} to {:g}, where black is {:g} and white is {:g}, so the picture "
        "would be blank; scale them to 16 bits first",
        least_, greatest_, black_, white_));
  }
  if (!is_float) {
    return fmt::format("its {}-bit samples from {:.0f} to {:.0f} become 0 to {}", bits_, black_,
                       white_, bits_ > 8 ? 0xFFFF : 0xFF);
  }
  std::string text(kFloatsAreRounded);
  if (is_clipped) text += "; it has others, which are clipped";
  if (has_nan_) text += "; those that are not numbers become 0";
  return text;
}

}  // namespace framepipe::decode
