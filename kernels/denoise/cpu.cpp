// The forward transform sums each band's energy as it writes it, and the inverse shrinks
// coefficients as it reads them. Only the median needs passes of its own.
#include <algorithm>
#include <bit>
#include <cmath>
#include <mutex>

#include "kernels/common/cpu/work.h"
#include "kernels/common/planes.h"
#include "kernels/common/scratch.h"
#include "kernels/denoise/denoise.h"
#include "kernels/dwt/cpu_level.h"

namespace framepipe::kernels {
namespace {

constexpr int kDigitBits = 16;
constexpr std::uint32_t kDigitValues = 1U << kDigitBits;

/// The magnitude that has `rank` smaller ones in `band`. Magnitudes sort as their bits do, so each
/// pass counts the values that match so far and settles one more digit. `counts` has room for
/// kDigitValues.
float magnitude_of_rank(ThreadPool& threads, const Plane& band, std::uint32_t rank,
                        std::uint32_t* counts) {
  constexpr int kLeastBandHeight = 64;

  std::uint32_t settled = 0;
  for (const int shift : {kDigitBits, 0}) {
    settled <<= kDigitBits;
    std::fill_n(counts, kDigitValues, 0);
    std::mutex merging;
    for_each_band(threads, band, kLeastBandHeight, [&, shift, settled](const Tile& part) {
      auto* const own = workspace<std::uint32_t>(kDigitValues);
      std::fill_n(own, kDigitValues, 0);
      for (int y = part.y; y < part.y + part.height; ++y) {
        for (const float value : std::span(band.row<float>(0, y), band.width)) {
          const std::uint32_t digit =
              (std::bit_cast<std::uint32_t>(std::abs(value)) >> shift) - settled;
          if (digit < kDigitValues) ++own[digit];
        }
      }
      const std::scoped_lock lock(merging);
      for (std::uint32_t digit = 0; digit < kDigitValues; ++digit) counts[digit] += own[digit];
    });
    std::uint32_t digit = 0;
    while (rank >= counts[digit]) rank -= counts[digit++];
    settled += digit;
  }
  return std::bit_cast<float>(settled);
}

/// The mean square of each quadrant, summed in an order that no thread count changes.
Quadrants<float> mean_squares(PlaneShape whole, const float* row_energies) {
  Quadrants<double> sums{};
  for (int i = 0; i < 2 * whole.height; ++i) sums[i % 4] += row_energies[i];
  Quadrants<float> means{};
  for (int i = 0; i < 4; ++i) {
    const int count = (whole.width + 1 - i % 2) / 2 * ((whole.height + 1 - i / 2) / 2);
    if (count > 0) means[i] = static_cast<float>(sums[i] / count);
  }
  return means;
}

class CpuDenoiseKernel final : public PlaneKernel {
 public:
  explicit CpuDenoiseKernel(const DenoiseSpec& spec) : spec_(spec), transform_(spec.transform()) {}

  std::size_t scratch_bytes(int /*frames*/) const override {
    Scratch scratch;
    lay_out(scratch);
    return scratch.used();
  }

  void run(Stream& stream, const Plane& input, std::span<const Plane> outputs,
           std::byte* scratch_memory) const override {
    Scratch scratch(scratch_memory);
    const Buffers buffers = lay_out(scratch);
    for (int frame = 0; frame < input.frames; ++frame)
      run_frame(threads_of(stream), input.frame_range(frame, 1), outputs[0].frame_range(frame, 1),
                buffers);
  }

 private:
  struct Buffers {
    Plane coefficients;
    std::byte* low_bands;
    float* row_energies;
    std::uint32_t* counts;
  };

  Buffers lay_out(Scratch& scratch) const {
    const PlaneShape shape = low_band(spec_.plane.shape, 0);
    return {scratch.plane(shape, 1), scratch.bytes(wavelet_scratch_bytes(transform_)),
            scratch.array<float>(2 * shape.height), scratch.array<std::uint32_t>(kDigitValues)};
  }

  void run_frame(ThreadPool& threads, const Plane& input, const Plane& output,
                 const Buffers& buffers) const {
    std::vector<WaveletLevel> levels =
        wavelet_levels(transform_, input, buffers.coefficients, buffers.low_bands);

    std::vector<Quadrants<float>> energies;
    for (const WaveletLevel& level : levels) {
      split_level(threads, level, buffers.row_energies);
      energies.push_back(mean_squares(level.whole.shape(), buffers.row_energies));
    }
    const float noise = spec_.sigma ? *spec_.sigma : estimate_noise(threads, buffers);

    levels.front().whole = output;
    for (int i = transform_.levels - 1; i >= 0; --i) {
      const NoiseGain gain = spec_.gains[i];
      Quadrants<float> thresholds{};
      for (int band = 1; band < 4; ++band) {
        thresholds[band] = shrink_threshold(
            noise, energies[i][band], band == 3 ? gain.diagonal : gain.straight, spec_.strength);
      }
      merge_level(threads, levels[i], thresholds, spec_.plane.max_value());
    }
  }

  float estimate_noise(ThreadPool& threads, const Buffers& buffers) const {
    const Plane& all = buffers.coefficients;
    const PlaneShape low = low_band(all.shape(), 1);
    const int count = all.width / 2 * (all.height / 2);
    if (count == 0) return 0;
    const Plane diagonal = region(all, low.width, low.height, all.width / 2, all.height / 2);
    return noise_from_median(magnitude_of_rank(threads, diagonal, count / 2, buffers.counts),
                             spec_.gains[0].diagonal);
  }

  DenoiseSpec spec_;
  DwtSpec transform_;
};

}  // namespace

std::unique_ptr<PlaneKernel> make_cpu_kernel(const DenoiseSpec& spec) {
  return std::make_unique<CpuDenoiseKernel>(spec);
}

}  // namespace framepipe::kernels
