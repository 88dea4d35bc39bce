// Column sums slide down a band, one row in and one out. A window is the difference of two prefix
// sums of them, so no step depends on the radius. All of it is exact, in integers.
#include <algorithm>
#include <limits>
#include <vector>

#include "kernels/box/box.h"
#include "kernels/common/cpu/work.h"

// clang-format off
#include "kernels/common/cpu/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/box/cpu_simd.cpp"
#include <hwy/foreach_target.h>
#include "kernels/common/cpu/rows-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace framepipe::kernels::HWY_NAMESPACE {
namespace {

template <typename Sample>
void slide_columns(const Sample* entering, const Sample* leaving, int count, std::int32_t* sums) {
  for_each_vector<std::int32_t>(count, [=](auto d, int x) HWY_ATTR {
    const auto change = hn::Sub(load_samples(d, entering + x), load_samples(d, leaving + x));
    hn::StoreU(hn::Add(hn::LoadU(d, sums + x), change), d, sums + x);
  });
}

/// `totals[i]` is the sum of the first `i` values. It may wrap round; differences are still right.
void prefix_sums(const std::int32_t* values, int count, std::uint32_t* totals) {
  totals[0] = 0;
  int x = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::Full128<std::uint32_t> d;
  auto carry = hn::Zero(d);
  for (; x + 4 <= count; x += 4) {
    auto sums = hn::BitCast(d, hn::LoadU(hn::Full128<std::int32_t>(), values + x));
    sums = hn::Add(sums, hn::ShiftLeftLanes<1>(d, sums));
    sums = hn::Add(sums, hn::ShiftLeftLanes<2>(d, sums));
    hn::StoreU(hn::Add(sums, carry), d, totals + x + 1);
    carry = hn::Add(carry, hn::Broadcast<3>(sums));
  }
#endif
  for (; x < count; ++x) totals[x + 1] = totals[x] + values[x];
}

template <typename Sample>
class BoxKernel final : public PlaneKernel {
 public:
  explicit BoxKernel(const BoxSpec& spec)
      : spec_(spec),
        window_(2 * spec.radius_x + 1),
        area_(window_ * (2 * spec.radius_y + 1)),
        zeros_(spec.plane.shape.width),
        outside_(spec.plane.shape.width, static_cast<Sample>(spec.plane.outside)) {
    for (int i = 1; i <= spec.radius_x; ++i) {
      for (const int x : {-i, width() - 1 + i})
        halo_.push_back({x, border_index(x, width(), spec.plane.border)});
    }
  }

  void run(Stream& stream, const Plane& input, std::span<const Plane> outputs,
           std::byte* /*scratch*/) const override {
    // A band first sums a whole window of rows.
    for_each_band(threads_of(stream), input, std::max(16, spec_.radius_y),
                  [&](const Tile& band) { run_band(input, band, outputs[0]); });
  }

 private:
  struct HaloColumn {
    int x;
    int source;  ///< as `border_index` gives it
  };

  int width() const { return spec_.plane.shape.width; }

  void run_band(const Plane& input, const Tile& band, const Plane& output) const {
    const int radius_y = spec_.radius_y;
    const int padded_width = width() + window_ - 1;
    auto* const padded = workspace<std::int32_t>(2 * padded_width + 1);
    std::int32_t* const columns = padded + spec_.radius_x;
    auto* const totals = reinterpret_cast<std::uint32_t*>(padded + padded_width);
    const auto row = [&](int y) {
      const int source = border_index(y, input.height, spec_.plane.border);
      return source < 0 ? outside_.data() : input.row<const Sample>(band.frame, source);
    };
    const std::int32_t outside_column = spec_.plane.outside * (2 * radius_y + 1);
    const bool sums_fit = std::int64_t{area_} * (spec_.plane.max_value() + 1) <=
                          std::numeric_limits<std::int32_t>::max();

    std::fill_n(columns, width(), 0);
    for (int y = band.y - radius_y; y < band.y + radius_y; ++y)
      slide_columns(row(y), zeros_.data(), width(), columns);
    for (int y = band.y; y < band.y + band.height; ++y) {
      slide_columns(row(y + radius_y), y == band.y ? zeros_.data() : row(y - radius_y - 1), width(),
                    columns);
      for (const HaloColumn& halo : halo_)
        columns[halo.x] = halo.source < 0 ? outside_column : columns[halo.source];
      if (sums_fit) {
        prefix_sums(padded, padded_width, totals);
        store_means(totals, output.row<Sample>(band.frame, y));
      } else {
        store_wide_means(padded, output.row<Sample>(band.frame, y));
      }
    }
  }

  /// A float quotient may be one off; the remainder tells. The area is odd, so there are no ties.
  void store_means(const std::uint32_t* totals, Sample* row) const {
    const int window = window_;
    const int area = area_;
    const float reciprocal = 1.0F / static_cast<float>(area);
    for_each_vector<std::int32_t>(width(), [=](auto d, int x) HWY_ATTR {
      const hn::RebindToUnsigned<decltype(d)> du;
      const hn::Rebind<float, decltype(d)> df;
      const auto sum =
          hn::BitCast(d, hn::Sub(hn::LoadU(du, totals + x + window), hn::LoadU(du, totals + x)));
      const auto floor = hn::ConvertTo(d, hn::Mul(hn::ConvertTo(df, sum), hn::Set(df, reciprocal)));
      const auto remainder = hn::Sub(sum, hn::Mul(floor, hn::Set(d, area)));
      const auto minus_carry = hn::VecFromMask(d, hn::Gt(remainder, hn::Set(d, area / 2)));
      store_low_bits(d, hn::Sub(floor, minus_carry), row + x);
    });
  }

  /// For windows whose sum needs more than 31 bits.
  void store_wide_means(const std::int32_t* columns, Sample* row) const {
    const double reciprocal = 1.0 / area_;
    const int window = window_;
    const int count = width();
    std::int64_t sum = 0;
    for (int x = 0; x < window - 1; ++x) sum += columns[x];
    for (int x = 0; x < count; ++x) {
      sum += columns[x + window - 1];
      row[x] = static_cast<Sample>((static_cast<double>(sum) + 0.5 * area_) * reciprocal);
      sum -= columns[x];
    }
  }

  BoxSpec spec_;
  int window_;
  int area_;
  std::vector<Sample> zeros_;
  std::vector<Sample> outside_;
  std::vector<HaloColumn> halo_;
};

std::unique_ptr<PlaneKernel> make_box(const BoxSpec& spec) {
  if (spec.plane.shape.type == SampleType::kU8)
    return std::make_unique<BoxKernel<std::uint8_t>>(spec);
  return std::make_unique<BoxKernel<std::uint16_t>>(spec);
}

}  // namespace
}  // namespace framepipe::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace framepipe::kernels {

HWY_EXPORT(make_box);

std::unique_ptr<PlaneKernel> make_cpu_kernel(const BoxSpec& spec) {
  return HWY_DYNAMIC_DISPATCH(make_box)(spec);
}

}  // namespace framepipe::kernels
#endif
