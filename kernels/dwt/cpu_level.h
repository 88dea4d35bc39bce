#pragma once

#include <array>
#include <vector>

#include "core/thread_pool.h"
#include "kernels/dwt/dwt.h"

namespace framepipe {

/// A figure for each quadrant of a level: LL, high in x, high in y, high in both.
template <typename T>
using Quadrants = std::array<T, 4>;

/// One level of the transform of one frame.
struct WaveletLevel {
  Wavelet wavelet = Wavelet::kCdf97;
  Plane whole;         ///< the samples, or the LL of the level before
  Plane coefficients;  ///< holds the details in its top left corner, of the size of `whole`
  Plane low;           ///< holds this level's LL in its top left corner
};

/// The levels of one frame, finest first. A level cannot work in place, so each LL but the last
/// lies in `wavelet_scratch_bytes` at `scratch`.
std::vector<WaveletLevel> wavelet_levels(const DwtSpec& spec, const Plane& samples,
                                         const Plane& coefficients, std::byte* scratch);
std::size_t wavelet_scratch_bytes(const DwtSpec& spec);

/// If `row_energies` is not null, it gets the sum of squares of what each row of `whole` gives to
/// the quadrant on the left, and then to that on the right. Even rows give to the upper quadrants.
void split_level(ThreadPool& threads, const WaveletLevel& level, float* row_energies);

/// Coefficients first move toward zero by their quadrant's threshold.
void merge_level(ThreadPool& threads, const WaveletLevel& level, const Quadrants<float>& thresholds,
                 int max_value);

}  // namespace framepipe
