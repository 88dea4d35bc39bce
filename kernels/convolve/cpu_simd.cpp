// A tile is widened once with its halo; each weight that is not zero is then one multiply-add.
#include <cmath>

#include "kernels/common/weights.h"
#include "kernels/convolve/convolve.h"

// clang-format off
#include "kernels/common/cpu/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/convolve/cpu_simd.cpp"
#include <hwy/foreach_target.h>
#include "kernels/common/cpu/filter-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace framepipe::kernels::HWY_NAMESPACE {
namespace {

template <typename Real>
class ConvolveKernel final : public PlaneKernel {
 public:
  explicit ConvolveKernel(const ConvolveSpec& spec)
      : plane_(spec.plane),
        finish_{static_cast<Real>(spec.divisor), 0, static_cast<Real>(spec.offset),
                spec.plane.max_value()},
        halo_x_(round_up(spec.width / 2, kLanes<Real>)),
        halo_y_(spec.height / 2),
        pitch_(tile_pitch<Real>(kTileWidth + 2 * halo_x_)) {
    for (int y = 0; y < spec.height; ++y) {
      append_taps(std::span(spec.weights).subspan(y * spec.width, spec.width),
                  (y - halo_y_) * pitch_, 1, taps_);
    }
  }

  void run(Stream& stream, const Plane& input, std::span<const Plane> outputs,
           std::byte* /*scratch*/) const override {
    for_each_tile(threads_of(stream), input, kTileWidth, kTileHeight,
                  [&](const Tile& tile) { run_tile(input, tile, outputs[0]); });
  }

 private:
  static constexpr int kTileWidth = 1024;
  static constexpr int kTileHeight = 32;

  void run_tile(const Plane& input, const Tile& tile, const Plane& output) const {
    const Tile area = tile.with_halo(halo_x_, halo_y_);
    Real* const sums = workspace<Real>(pitch_ * (1 + area.height));
    Real* const widened = sums + pitch_;
    for (int y = 0; y < area.height; ++y)
      load_tile_row(input, plane_, area, y, widened + y * pitch_);
    for (int y = 0; y < tile.height; ++y) {
      const Real* source = widened + (halo_y_ + y) * pitch_ + halo_x_;
      for (int x = 0; x < tile.width; x += kBlock<Real>) weighted_sums(source + x, taps_, sums + x);
      write_tile_row(output, tile, y,
                     [&](auto* row) { finish_.store(sums, source, tile.width, row); });
    }
  }

  PlaneTraits plane_;
  Finish<Real> finish_;
  int halo_x_;
  int halo_y_;
  int pitch_;
  std::vector<Tap<Real>> taps_;
};

std::unique_ptr<PlaneKernel> make_convolve(const ConvolveSpec& spec) {
  const double gain = sum_of_magnitudes(spec.weights) / std::abs(spec.divisor);
  if (float_suffices(spec.plane, gain, spec.weights.size()))
    return std::make_unique<ConvolveKernel<float>>(spec);
  return std::make_unique<ConvolveKernel<double>>(spec);
}

}  // namespace
}  // namespace framepipe::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace framepipe::kernels {

HWY_EXPORT(make_convolve);

std::unique_ptr<PlaneKernel> make_cpu_kernel(const ConvolveSpec& spec) {
  return HWY_DYNAMIC_DISPATCH(make_convolve)(spec);
}

}  // namespace framepipe::kernels
#endif
