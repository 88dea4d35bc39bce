#pragma once

#include <bit>
#include <cstdint>
#include <vector>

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

}  // namespace framepipe::encode::h26x
