#pragma once

#include <cstddef>

#include "kernels/dwt/dwt.h"

namespace framepipe::kernels::cuda {

/// A level's detail bands: high in x, high in y, high in both. Figures for each band are laid out
/// by frame, then by level from the finest, then in this order.
inline constexpr int kDetailBands = 3;

/// Squares are summed as whole numbers, in these units, so that the order of adding does not
/// matter. The largest frame's sum still fits 64 bits.
FRAMEPIPE_HD inline float energy_unit(int depth) {
  return 1.0F / static_cast<float>(1 << 2 * (16 - depth));
}

std::size_t transform_scratch_bytes(const DwtSpec& spec, int frames);

/// For the 9/7 wavelet, adds each detail band's sum of squares to `energies`, unless that is null.
void forward_transform(Stream& stream, const DwtSpec& spec, const Plane& samples,
                       const Plane& coefficients, std::byte* scratch, unsigned long long* energies);

/// Shrinks each detail band toward zero by its entry in `thresholds` as it reads, unless that is
/// null.
void inverse_transform(Stream& stream, const DwtSpec& spec, const Plane& coefficients,
                       const Plane& samples, std::byte* scratch, const float* thresholds);

}  // namespace framepipe::kernels::cuda
