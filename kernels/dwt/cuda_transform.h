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

/// The two halves of shrinking a plane's 9/7 coefficients share these.
struct Shrinking {
  DwtSpec spec;
  Plane samples;
  Plane coefficients;  ///< the finest level's diagonal band is stored, but its others may not be
  std::byte* scratch;
};

/// Transforms the samples, and adds each detail band's sum of squares to `energies`.
void measure_bands(Stream& stream, const Shrinking& work, unsigned long long* energies);

/// Then shrinks each detail band toward zero by its entry in `thresholds`, and transforms back.
/// It reads the samples again, so `output` must not overlap them.
void shrink_bands(Stream& stream, const Shrinking& work, const float* thresholds,
                  const Plane& output);

}  // namespace framepipe::kernels::cuda
