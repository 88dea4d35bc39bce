#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/bytes.h"

namespace framepipe::encode::h26x {

/// Writes a header. The methods have the names of the standards' descriptors (7.2).
class BitWriter {
 public:
  void u(int bits, std::uint64_t value) {
    while (bits-- > 0) {
      if (used_ % 8 == 0) bytes_.push_back(0);
      bytes_.back() |= (value >> bits & 1) << (7 - used_++ % 8);
    }
  }

  /// Returns `value`, since a flag often says whether more follows.
  bool flag(bool value) {
    u(1, value ? 1 : 0);
    return value;
  }

  void ue(std::uint32_t value) {
    u(2 * static_cast<int>(std::bit_width(value + 1)) - 1, value + 1);
  }
  void se(int value) { ue(value > 0 ? 2 * value - 1 : -2 * value); }

  void align_with(bool bit) {
    while (used_ % 8 != 0) flag(bit);
  }

  void rbsp_trailing_bits() {
    flag(true);
    align_with(false);
  }

  const std::vector<std::uint8_t>& bytes() const { return bytes_; }

 private:
  std::vector<std::uint8_t> bytes_;
  std::size_t used_ = 0;
};

/// Appends a start code, and then `unit` with a 3 wherever it would seem to hold another (7.4.1).
inline void append_nal_unit(std::vector<std::uint8_t>& stream, std::span<const std::uint8_t> unit) {
  stream.reserve(stream.size() + unit.size() + unit.size() / 64 + 8);
  stream.insert(stream.end(), {0, 0, 0, 1});
  // A search skips a picture's megabytes far faster than a loop over them does.
  constexpr std::string_view kZeros("\0\0", 2);
  const std::string_view text = as_text(unit);
  std::size_t copied = 0;
  for (std::size_t at = 0; (at = text.find(kZeros, at)) != std::string_view::npos;) {
    at += kZeros.size();
    if (at == unit.size() || unit[at] > 3) continue;
    stream.insert(stream.end(), unit.data() + copied, unit.data() + at);
    stream.push_back(3);
    copied = at;
  }
  stream.insert(stream.end(), unit.data() + copied, unit.data() + unit.size());
  if (text.ends_with('\0')) stream.push_back(3);
}

}  // namespace framepipe::encode::h26x
