// Wavelet denoising. The forward transform sums each band's energy as it goes, and the inverse
// shrinks each detail as it takes it, so the only other passes are those that find the median of
// the finest diagonal band.
//
// The median comes from a radix selection on the floats' bits: a histogram for each digit of
// 11 bits, with no sorting and no wait for the host.

#include <algorithm>
#include <cub/block/block_scan.cuh>

#include "kernels/common/cuda/chunk_walk.cuh"
#include "kernels/common/cuda/histogram.cuh"
#include "kernels/common/scratch.h"
#include "kernels/denoise/denoise.h"
#include "kernels/dwt/cuda_transform.h"

namespace framepipe::kernels {
namespace cuda {
namespace {

constexpr int kDigitBits = 11;
constexpr int kDigits = 3;
constexpr int kDigitValues = 1 << kDigitBits;
constexpr int kDigitCopiesShift = 2;
constexpr int kSelectThreads = 512;

/// What is gathered about each frame; zero at first.
struct DigitCounts {
  std::uint32_t counts[kDigits][kDigitValues];
};

struct Shrinkage {
  PlaneTraits plane;
  NoiseGain gains[kMaxWaveletLevels];
  int levels;
  float strength;
  int digits;  ///< of the median that are found; none if the noise is not estimated
  float sigma;
};

__host__ __device__ Area finest_diagonal(PlaneShape plane) {
  const PlaneShape low = low_band(plane, 1);
  return {low.width, low.height, plane.width, plane.height};
}

/// The bits of a float's magnitude that lie in its first `digits` digits.
__device__ std::uint32_t digits_mask(int digits) {
  return 0x7fffffffU & ~(0x7fffffffULL >> digits * kDigitBits);
}

/// Where `digit` ends in a float. The last is short, and so shares bits with the one before.
__device__ int digit_shift(int digit) { return max(31 - (digit + 1) * kDigitBits, 0); }

/// The median's magnitude, less all but its first `digits` digits. Every thread of the block must
/// call this.
__device__ std::uint32_t median_digits(const DigitCounts& frame, int digits, PlaneShape plane) {
  using Scan = cub::BlockScan<std::uint32_t, kSelectThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  constexpr int kShare = kDigitValues / kSelectThreads;
  __shared__ typename Scan::TempStorage scan_storage;
  __shared__ std::uint32_t found_digit;
  __shared__ std::uint32_t found_rank;

  std::uint32_t rank = plane.width / 2 * (plane.height / 2) / 2;
  std::uint32_t prefix = 0;
  for (int digit = 0; digit < digits; ++digit) {
    const std::uint32_t* counts = frame.counts[digit] + threadIdx.x * kShare;
    std::uint32_t below = 0;
    for (int i = 0; i < kShare; ++i) below += counts[i];
    Scan(scan_storage).ExclusiveSum(below, below);
    for (int i = 0; i < kShare; below += counts[i++]) {
      if (below <= rank && rank < below + counts[i]) {
        found_digit = threadIdx.x * kShare + i;
        found_rank = rank - below;
      }
    }
    __syncthreads();
    prefix |= found_digit << digit_shift(digit);
    rank = found_rank;
    __syncthreads();
  }
  return prefix;
}

/// Counts `digit` among the magnitudes that share the median's earlier digits.
__global__ void __launch_bounds__(kSelectThreads)
    count_digit(Plane coefficients, PlaneShape plane, int digit, DigitCounts* frames) {
  DigitCounts& frame = frames[blockIdx.y];
  const std::uint32_t prefix = median_digits(frame, digit, plane);
  const std::uint32_t mask = digits_mask(digit);
  const int shift = digit_shift(digit);
  const SharedHistogram histogram(kDigitValues, kDigitCopiesShift);
  const Area band = share_of(finest_diagonal(plane), blockIdx.x);
  // Every other pass goes up the band, and so starts with what the last left in the L2 cache.
  if (digit % 2 == 0) {
    coefficients.data += (band.top + band.bottom - 1) * coefficients.pitch;
    coefficients.pitch = -coefficients.pitch;
  }
  for_each_sample<float>(coefficients, blockIdx.y, band, [&](const Chunk<float>& chunk, int i) {
    const std::uint32_t bits = chunk[i];
    if ((bits & mask) == prefix) histogram.count((bits >> shift) % kDigitValues);
  });
  histogram.add_to(frame.counts[digit], kDigitValues);
}

/// A block for each frame.
__global__ void __launch_bounds__(kSelectThreads)
    make_thresholds(const __grid_constant__ Shrinkage shrinkage, const DigitCounts* frames,
                    const unsigned long long* energies, float* thresholds) {
  float noise = shrinkage.sigma;
  if (shrinkage.digits > 0) {
    const std::uint32_t median =
        median_digits(frames[blockIdx.x], shrinkage.digits, shrinkage.plane.shape);
    noise = noise_from_median(__uint_as_float(median), shrinkage.gains[0].diagonal);
  }
  const int level = threadIdx.x / kDetailBands;
  const int band = threadIdx.x % kDetailBands;
  if (level >= shrinkage.levels) return;

  const PlaneShape picture = low_band(shrinkage.plane.shape, level);
  const PlaneShape low = low_band(picture, 1);
  const int size =
      (band == 1 ? low.width : picture.width / 2) * (band == 0 ? low.height : picture.height / 2);
  const int index = blockIdx.x * shrinkage.levels * kDetailBands + threadIdx.x;
  const float energy = static_cast<float>(energies[index]) * energy_unit(shrinkage.plane.depth) /
                       static_cast<float>(max(size, 1));
  const NoiseGain gain = shrinkage.gains[level];
  thresholds[index] = shrink_threshold(noise, energy, band == 2 ? gain.diagonal : gain.straight,
                                       shrinkage.strength);
}

/// Two digits give the median to one part in 16,000, which is enough but for deep samples.
int digits_needed(const DenoiseSpec& spec) {
  if (spec.sigma || spec.plane.shape.width == 1 || spec.plane.shape.height == 1) return 0;
  return spec.plane.depth <= 10 ? 2 : kDigits;
}

class CudaDenoise final : public PlaneKernel {
 public:
  explicit CudaDenoise(const DenoiseSpec& spec)
      : transform_(spec.transform()),
        shrinkage_{.plane = spec.plane,
                   .levels = transform_.levels,
                   .strength = spec.strength,
                   .digits = digits_needed(spec),
                   .sigma = spec.sigma.value_or(0)} {
    std::copy(spec.gains.begin(), spec.gains.end(), shrinkage_.gains);
  }

  std::size_t scratch_bytes(int frames) const override {
    Scratch scratch;
    lay_out(scratch, frames);
    return scratch.used();
  }

  void run(Stream& stream, const Plane& input, std::span<const Plane> outputs,
           std::byte* scratch_memory) const override {
    const int frames = input.frames;
    Scratch scratch(scratch_memory);
    const auto [coefficients, transform_scratch, gathered, thresholds] = lay_out(scratch, frames);
    auto* counts = reinterpret_cast<DigitCounts*>(gathered);
    auto* energies = reinterpret_cast<unsigned long long*>(counts + frames);

    stream.clear(gathered, gathered_bytes(frames));
    const Shrinking shrinking{transform_, input, coefficients, transform_scratch};
    measure_bands(stream, shrinking, energies);
    for (int digit = 0; digit < shrinkage_.digits; ++digit) {
      const dim3 grid(std::clamp(2 * gpu_of(stream).multiprocessors / frames, 1, input.height / 2),
                      frames);
      launch(stream, count_digit,
             {grid, kSelectThreads, SharedHistogram::bytes(kDigitValues, kDigitCopiesShift)},
             coefficients, input.shape(), digit, counts);
    }
    launch(stream, make_thresholds, {dim3(frames), kSelectThreads}, shrinkage_, counts, energies,
           thresholds);
    shrink_bands(stream, shrinking, thresholds, outputs[0]);
  }

 private:
  struct Buffers {
    Plane coefficients;
    std::byte* transform;
    std::byte* gathered;  ///< digit counts and then energies, so that one call clears both
    float* thresholds;
  };

  Buffers lay_out(Scratch& scratch, int frames) const {
    return {scratch.plane(low_band(transform_.plane.shape, 0), frames),
            scratch.bytes(transform_scratch_bytes(transform_, frames)),
            scratch.bytes(gathered_bytes(frames)), scratch.array<float>(bands(frames))};
  }

  std::size_t bands(int frames) const {
    return static_cast<std::size_t>(frames) * transform_.levels * kDetailBands;
  }
  std::size_t gathered_bytes(int frames) const {
    return sizeof(DigitCounts) * frames + sizeof(unsigned long long) * bands(frames);
  }

  DwtSpec transform_;
  Shrinkage shrinkage_;
};

}  // namespace
}  // namespace cuda

std::unique_ptr<PlaneKernel> make_cuda_kernel(const DenoiseSpec& spec, CudaDevice& /*device*/) {
  return std::make_unique<cuda::CudaDenoise>(spec);
}

}  // namespace framepipe::kernels
