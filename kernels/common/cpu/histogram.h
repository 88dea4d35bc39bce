#pragma once

#include <array>
#include <cstdint>

namespace framepipe::kernels {

/// Counts bytes. Neighbours go to separate counters: in flat sky they are equal, and each increment
/// of one counter would wait for the last.
class ByteHistogram {
 public:
  static constexpr int kValues = 256;

  void add(const std::uint8_t* values, int count) {
    int x = 0;
    for (; x + kWays <= count; x += kWays) {
#pragma GCC unroll 8
      for (int way = 0; way < kWays; ++way) ++counts_[way][values[x + way]];
    }
    for (; x < count; ++x) ++counts_[0][values[x]];
  }

  std::uint32_t operator[](int value) const {
    std::uint32_t total = 0;
    for (const auto& way : counts_) total += way[value];
    return total;
  }

 private:
  static constexpr int kWays = 8;
  /// Keeps a value's counters from lying 4 KiB apart, where a load waits for the other's store.
  static constexpr int kSkew = 16;

  std::array<std::array<std::uint32_t, kValues + kSkew>, kWays> counts_{};
};

}  // namespace framepipe::kernels
