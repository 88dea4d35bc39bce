#include <cuda_fp16.h>

#include "kernels/common/cuda/band_matrix.h"

namespace framepipe::kernels::cuda {
namespace {

// The place within its block of the sample that a matrix's column or row stands for.

int input_place(int column, BandLayout layout) {
  const bool is_x = layout == BandLayout::kX || layout == BandLayout::kXInPairs;
  return is_x ? column % 8 / 2 * 4 + column / 8 * 2 + column % 2 : column;
}

int output_place(int row, BandLayout layout) {
  return layout == BandLayout::kXInPairs ? row % 8 * 2 + row / 8 : input_place(row, layout);
}

}  // namespace

double nearest_half(double value) { return __half2float(__double2half(value)); }

void append_band(std::span<const double> taps, int reach, BandLayout layout,
                 std::vector<std::uint16_t>& fragments) {
  const int radius = static_cast<int>(taps.size()) / 2;
  for (int matrix = 0; matrix <= reach; ++matrix) {
    const int first_input = matrix * kBandBlock - reach * kBandBlock / 2;
    for (int lane = 0; lane < 32; ++lane) {
      for (int element = 0; element < 8; ++element) {
        const int word = element / 2;
        const bool is_transposed = layout == BandLayout::kYTransposed;
        const int row = lane / 4 + (is_transposed ? word / 2 : word % 2) * 8;
        const int column = lane % 4 * 2 + element % 2 + (is_transposed ? word % 2 : word / 2) * 8;
        const int tap =
            first_input + input_place(column, layout) - output_place(row, layout) + radius;
        const double weight = tap >= 0 && tap < std::ssize(taps) ? taps[tap] : 0;
        fragments.push_back(static_cast<__half_raw>(__double2half(weight)).x);
      }
    }
  }
}

}  // namespace framepipe::kernels::cuda
