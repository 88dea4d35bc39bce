#include <cuda_fp16.h>

#include "kernels/common/cuda/band_matrix.h"

namespace framepipe::kernels::cuda {
namespace {

/// The place within its block of the sample that a matrix's row or column `index` stands for.
int place_in_block(int index, BandAxis axis) {
  return axis == BandAxis::kY ? index : index % 8 / 2 * 4 + index / 8 * 2 + index % 2;
}

}  // namespace

double nearest_half(double value) { return __half2float(__double2half(value)); }

void append_band(std::span<const double> taps, int reach, BandAxis axis,
                 std::vector<std::uint16_t>& fragments) {
  const int radius = static_cast<int>(taps.size()) / 2;
  for (int matrix = 0; matrix <= reach; ++matrix) {
    const int first_input = matrix * kBandBlock - reach * kBandBlock / 2;
    for (int lane = 0; lane < 32; ++lane) {
      for (int element = 0; element < 8; ++element) {
        const int row = lane / 4 + element / 2 % 2 * 8;
        const int column = lane % 4 * 2 + element % 2 + element / 4 * 8;
        const int tap =
            first_input + place_in_block(column, axis) - place_in_block(row, axis) + radius;
        const double weight = tap >= 0 && tap < std::ssize(taps) ? taps[tap] : 0;
        fragments.push_back(static_cast<__half_raw>(__double2half(weight)).x);
      }
    }
  }
}

}  // namespace framepipe::kernels::cuda
