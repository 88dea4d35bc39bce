// A tile is widened once, with the halo of the widest filter, and stays in L2 for all of them. Each
// filter goes down the columns first, a block at a time so that the rows under it stay in L1, and
// then along the rows. Blurs of shallow samples run in 16-bit lanes, and the rest in floats.
#include <algorithm>
#include <cmath>

#include "kernels/common/weights.h"
#include "kernels/separable/separable.h"

// clang-format off
#include "kernels/common/cpu/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/separable/cpu_simd.cpp"
#include <hwy/foreach_target.h>
#include "kernels/separable/cpu_fixed-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace framepipe::kernels::HWY_NAMESPACE {
namespace {

/// Arithmetic for any weights, gains and depth.
template <typename Real>
class FloatingPoint {
 public:
  using Value = Real;
  using Taps = std::vector<Tap<Real>>;

  explicit FloatingPoint(const SeparableSpec& spec)
      : finish_{static_cast<Real>(1 / spec.filter_gain), static_cast<Real>(spec.input_gain),
                static_cast<Real>(spec.offset), spec.plane.max_value()} {}

  static Taps make_taps(std::span<const double> weights, int step) {
    Taps taps;
    append_taps(weights, 0, step, taps);
    return taps;
  }

  void prepare(Real* /*values*/, int /*count*/) const {}

  template <typename Sample>
  void store(const Real* sums, const Real* input, int count, Sample* row) const {
    finish_.store(sums, input, count, row);
  }

 private:
  Finish<Real> finish_;
};

template <typename Real>
void store_differences(const Real* from, const Real* amounts, int count, float* row) {
  for_each_vector<Real>(count, [=](auto d, int x) HWY_ATTR {
    const auto difference = hn::Sub(hn::LoadU(d, from + x), hn::LoadU(d, amounts + x));
    const hn::Rebind<float, decltype(d)> floats;
    if constexpr (std::is_same_v<Real, float>) {
      hn::StoreU(difference, floats, row + x);
    } else {
      hn::StoreU(hn::DemoteTo(floats, difference), floats, row + x);
    }
  });
}

template <typename Arithmetic>
class SeparableKernel final : public PlaneKernel {
 public:
  explicit SeparableKernel(const SeparableSpec& spec)
      : plane_(spec.plane), differences_(spec.differences), arithmetic_(spec) {
    for (const SeparableTaps& taps : spec.filters) {
      halo_x_ = std::max(halo_x_, aligned_radius(taps.x));
      halo_y_ = std::max(halo_y_, static_cast<int>(taps.y.size() / 2));
    }
    // Columns in the halo are filtered twice, so a wide filter gets a wide tile. With its halo, a
    // tile is a whole number of blocks.
    const int span =
        round_up(std::max<int>(kTileBytes / sizeof(Value), 6 * halo_x_), kBlock<Value>);
    tile_width_ = std::min(span - 2 * halo_x_, plane_.shape.width);
    pitch_ = tile_pitch<Value>(tile_width_ + 2 * halo_x_);
    for (const SeparableTaps& taps : spec.filters) {
      filters_.push_back({aligned_radius(taps.x), Arithmetic::make_taps(taps.y, pitch_),
                          Arithmetic::make_taps(taps.x, 1)});
    }
  }

  void run(Stream& stream, const Plane& input, std::span<const Plane> outputs,
           std::byte* /*scratch*/) const override {
    for_each_tile(threads_of(stream), input, tile_width_, kTileHeight,
                  [&](const Tile& tile) { run_tile(input, tile, outputs); });
  }

 private:
  using Value = typename Arithmetic::Value;

  static constexpr int kTileBytes = 2048;  ///< in a widened row
  static constexpr int kTileHeight = 96;
  static constexpr int kGroupHeight = 8;  ///< rows between the two passes at a time

  struct Filter {
    int halo_x;
    typename Arithmetic::Taps down;
    typename Arithmetic::Taps along;
  };

  static int aligned_radius(const std::vector<double>& weights) {
    return round_up(static_cast<int>(weights.size() / 2), kLanes<Value>);
  }

  void run_tile(const Plane& input, const Tile& tile, std::span<const Plane> outputs) const {
    const Tile area = tile.with_halo(halo_x_, halo_y_);
    auto* const sums =
        workspace<Value>(std::size_t{1} * pitch_ * (1 + 2 * kGroupHeight + area.height));
    Value* const columns = sums + pitch_;
    Value* const previous = columns + kGroupHeight * pitch_;
    Value* const widened = previous + kGroupHeight * pitch_;
    std::fill(columns, previous, Value{});  // for the blocks that run over

    for (int top = 0, loaded = 0; top < tile.height; top += kGroupHeight) {
      const int rows = std::min(kGroupHeight, tile.height - top);
      for (; loaded < top + rows + 2 * halo_y_; ++loaded) {
        load_tile_row(input, plane_, area, loaded, widened + loaded * pitch_);
        arithmetic_.prepare(widened + loaded * pitch_, area.width);
      }
      const Value* source = widened + (halo_y_ + top) * pitch_ + halo_x_;
      for (std::size_t i = 0; i < filters_.size(); ++i) {
        const Filter& filter = filters_[i];
        filter_columns(source, filter, tile.width, rows, columns);
        for (int y = 0; y < rows; ++y) {
          for (int x = 0; x < tile.width; x += kBlock<Value>)
            weighted_sums(columns + y * pitch_ + filter.halo_x + x, filter.along, sums + x);
          if (!differences_) {
            write_tile_row(outputs[i], tile, top + y, [&](auto* row) {
              arithmetic_.store(sums, source + y * pitch_, tile.width, row);
            });
          } else if constexpr (std::is_floating_point_v<Value>) {
            if (i > 0) {
              store_differences(sums, previous + y * pitch_, tile.width,
                                outputs[i - 1].row<float>(tile.frame, tile.y + top + y) + tile.x);
            }
            std::copy_n(sums, tile.width, previous + y * pitch_);
          }
        }
      }
    }
  }

  void filter_columns(const Value* source, const Filter& filter, int width, int rows,
                      Value* columns) const {
    for (int x = 0; x < width + 2 * filter.halo_x; x += kBlock<Value>) {
      for (int y = 0; y < rows; ++y)
        weighted_sums(source + y * pitch_ - filter.halo_x + x, filter.down,
                      columns + y * pitch_ + x);
    }
  }

  PlaneTraits plane_;
  bool differences_;
  Arithmetic arithmetic_;
  int halo_x_ = 0;
  int halo_y_ = 0;
  int tile_width_ = 0;
  int pitch_ = 0;
  std::vector<Filter> filters_;
};

std::unique_ptr<PlaneKernel> make_separable(const SeparableSpec& spec) {
  if (FixedPoint::suffices(spec)) return std::make_unique<SeparableKernel<FixedPoint>>(spec);
  for (const SeparableTaps& taps : spec.filters) {
    const double gain =
        sum_of_magnitudes(taps.x) * sum_of_magnitudes(taps.y) * std::abs(spec.filter_gain);
    if (!float_suffices(spec.plane, gain, taps.x.size() + taps.y.size()))
      return std::make_unique<SeparableKernel<FloatingPoint<double>>>(spec);
  }
  return std::make_unique<SeparableKernel<FloatingPoint<float>>>(spec);
}

}  // namespace
}  // namespace framepipe::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace framepipe::kernels {

HWY_EXPORT(make_separable);

std::unique_ptr<PlaneKernel> make_cpu_kernel(const SeparableSpec& spec) {
  return HWY_DYNAMIC_DISPATCH(make_separable)(spec);
}

}  // namespace framepipe::kernels
#endif
