// A tile is widened once, with the halo of the widest filter, and stays in L2 for all of them. Each
// filter goes down the columns first, a block at a time so that the rows under it stay in L1, and
// then along the rows.
#include "kernels/separable/separable.h"

// clang-format off
#include "kernels/cpu/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/separable/cpu_simd.cpp"
#include <hwy/foreach_target.h>
#include "kernels/cpu/filter-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace framepipe::HWY_NAMESPACE {
namespace {

template <typename Real>
class SeparableKernel final : public PlaneKernel {
 public:
  explicit SeparableKernel(const SeparableSpec& spec)
      : plane_(spec.plane),
        differences_(spec.differences),
        finish_{static_cast<Real>(1 / spec.filter_gain), static_cast<Real>(spec.input_gain),
                static_cast<Real>(spec.offset), spec.plane.max_value()} {
    for (const SeparableTaps& taps : spec.filters) {
      halo_x_ = std::max(halo_x_, aligned_radius(taps.x));
      halo_y_ = std::max(halo_y_, static_cast<int>(taps.y.size() / 2));
    }
    // Columns in the halo are filtered twice, so a wide filter gets a wide tile.
    tile_width_ =
        std::min(round_up(std::max(kTileWidth, 4 * halo_x_), kBlock<Real>), plane_.shape.width);
    pitch_ = tile_pitch<Real>(tile_width_ + 2 * halo_x_);
    for (const SeparableTaps& taps : spec.filters) {
      Filter& filter = filters_.emplace_back();
      filter.halo_x = aligned_radius(taps.x);
      append_taps(taps.x, filter.halo_x, 1, filter.along);
      append_taps(taps.y, -filter.halo_x, pitch_, filter.down);
    }
  }

  void run(Stream& stream, const Plane& input, std::span<const Plane> outputs,
           std::byte* /*scratch*/) const override {
    for_each_tile(threads_of(stream), input, tile_width_, kTileHeight,
                  [&](const Tile& tile) { run_tile(input, tile, outputs); });
  }

 private:
  static constexpr int kTileWidth = 512;
  static constexpr int kTileHeight = 64;
  static constexpr int kGroupHeight = 16;  ///< rows between the two passes at a time

  struct Filter {
    int halo_x = 0;
    std::vector<Tap<Real>> down;
    std::vector<Tap<Real>> along;
  };

  static int aligned_radius(const std::vector<double>& weights) {
    return round_up(static_cast<int>(weights.size() / 2), kLanes<Real>);
  }

  void run_tile(const Plane& input, const Tile& tile, std::span<const Plane> outputs) const {
    const Tile area{tile.frame, tile.x - halo_x_, tile.y - halo_y_, tile.width + 2 * halo_x_,
                    tile.height + 2 * halo_y_};
    Real* const sums =
        workspace<Real>(std::size_t{1} * pitch_ * (1 + 2 * kGroupHeight + area.height));
    Real* const columns = sums + pitch_;
    Real* const previous = columns + kGroupHeight * pitch_;
    Real* const widened = previous + kGroupHeight * pitch_;
    load_tile(input, plane_, area, widened, pitch_);

    for (int top = 0; top < tile.height; top += kGroupHeight) {
      const int rows = std::min(kGroupHeight, tile.height - top);
      const Real* source = widened + (halo_y_ + top) * pitch_ + halo_x_;
      for (std::size_t i = 0; i < filters_.size(); ++i) {
        filter_columns(source, filters_[i], tile.width, rows, columns);
        for (int y = 0; y < rows; ++y) {
          filter_row<Real>(columns + y * pitch_, filters_[i].along, tile.width, sums);
          if (!differences_) {
            finish_.store(sums, source + y * pitch_, outputs[i], tile, top + y);
            continue;
          }
          if (i > 0) {
            subtract(sums, previous + y * pitch_, tile.width,
                     outputs[i - 1].row<float>(tile.frame, tile.y + top + y) + tile.x);
          }
          std::copy_n(sums, tile.width, previous + y * pitch_);
        }
      }
    }
  }

  void filter_columns(const Real* source, const Filter& filter, int width, int rows,
                      Real* columns) const {
    for (int x = 0; x < width + 2 * filter.halo_x; x += kBlock<Real>) {
      for (int y = 0; y < rows; ++y)
        weighted_sums<Real>(source + y * pitch_ + x, filter.down, columns + y * pitch_ + x);
    }
  }

  static void subtract(const Real* from, const Real* amounts, int count, float* row) {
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

  PlaneTraits plane_;
  bool differences_;
  Finish<Real> finish_;
  int halo_x_ = 0;
  int halo_y_ = 0;
  int tile_width_ = 0;
  int pitch_ = 0;
  std::vector<Filter> filters_;
};

std::unique_ptr<PlaneKernel> make_separable(const SeparableSpec& spec) {
  for (const SeparableTaps& taps : spec.filters) {
    const double gain =
        total_magnitude(taps.x) * total_magnitude(taps.y) * std::abs(spec.filter_gain);
    if (!float_suffices(spec.plane, gain, taps.x.size() + taps.y.size()))
      return std::make_unique<SeparableKernel<double>>(spec);
  }
  return std::make_unique<SeparableKernel<float>>(spec);
}

}  // namespace
}  // namespace framepipe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace framepipe {

HWY_EXPORT(make_separable);

std::unique_ptr<PlaneKernel> make_cpu_kernel(const SeparableSpec& spec) {
  return HWY_DYNAMIC_DISPATCH(make_separable)(spec);
}

}  // namespace framepipe
#endif
