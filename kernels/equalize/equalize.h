#pragma once

#include "kernels/tone/tone_kernel.h"

namespace framepipe::kernels {

/// Global histogram equalization. A frame's table has an entry for each code value of the depth; a
/// sample past the depth's greatest value counts as that.
struct EqualizeSpec {
  PlaneTraits plane;
  CodeRange range;
};

/// `numerator / denominator` to the nearest whole number, ties to even.
FRAMEPIPE_HD constexpr std::uint64_t rounded_quotient(std::uint64_t numerator,
                                                      std::uint64_t denominator) {
  const std::uint64_t quotient = numerator / denominator;
  const std::uint64_t twice_remainder = 2 * (numerator - quotient * denominator);
  const bool rounds_up =
      twice_remainder > denominator || (twice_remainder == denominator && quotient % 2 != 0);
  return quotient + (rounds_up ? 1 : 0);
}

/// The table's entry for `value`. With every sample and `value` clamped to `range`, `at_most`
/// counts the samples up to `value`, `lowest` those at the frame's lowest value, and `total` all.
FRAMEPIPE_HD constexpr int equalized(int value, std::uint32_t at_most, std::uint32_t lowest,
                                     std::uint32_t total, CodeRange range) {
  if (lowest == total) return value;  // a flat frame
  const std::uint64_t above_lowest = at_most > lowest ? at_most - lowest : 0;
  return range.lo +
         static_cast<int>(rounded_quotient(above_lowest * (range.hi - range.lo), total - lowest));
}

std::unique_ptr<ToneKernel> make_cpu_kernel(const EqualizeSpec& spec);
std::unique_ptr<ToneKernel> make_cuda_kernel(const EqualizeSpec& spec, CudaDevice& device);

}  // namespace framepipe::kernels
