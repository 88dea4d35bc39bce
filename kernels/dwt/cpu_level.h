#pragma once

#include <array>
#include <vector>

#include "core/thread_pool.h"
#include "kernels/dwt/dwt.h"

namespace framepipe::kernels {

/// One value for each quadrant of a level: the low band (LL), high in x, high in y, high in both.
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

/// The forward transform of one level. If `row_energies` is not null, it gets two sums of squares
/// for each row of `whole`: of the row's coefficients in the left quadrant, and in the right one.
/// Even rows go to the upper quadrants.
void split_level(ThreadPool& threads, const WaveletLevel& level, float* row_energies);

/// The inverse transform of one level. It first moves each coefficient toward zero by its
/// quadrant's threshold.
void merge_level(ThreadPool& threads, const WaveletLevel& level, const Quadrants<float>& thresholds,
                 int max_value);

}  // namespace framepipe::kernels
