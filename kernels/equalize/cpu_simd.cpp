// Each band is counted on its own and added to its frame's histogram. An 8-bit table is applied
// with byte shuffles, a vector of samples at a time.
#include <algorithm>
#include <array>
#include <mutex>
#include <numeric>

#include "kernels/common/cpu/histogram.h"
#include "kernels/common/cpu/work.h"
#include "kernels/equalize/equalize.h"

// clang-format off
#include "kernels/common/cpu/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/equalize/cpu_simd.cpp"
#include <hwy/foreach_target.h>
#include "kernels/common/cpu/rows-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace framepipe::kernels::HWY_NAMESPACE {
namespace {

#if HWY_TARGET != HWY_SCALAR
/// Looks up the low `kBits` bits of `values`. A shuffle serves four; each further bit picks between
/// two halves of the table.
template <int kBits, typename D>
HWY_INLINE hn::Vec<D> look_up_bits(D d, const std::uint8_t* table, hn::Vec<D> values) {
  if constexpr (kBits == 4) {
    return hn::TableLookupBytes(hn::LoadDup128(d, table), hn::And(values, hn::Set(d, 15)));
  } else {
    constexpr int kHalf = 1 << (kBits - 1);
    return hn::IfThenElse(hn::TestBit(values, hn::Set(d, kHalf)),
                          look_up_bits<kBits - 1>(d, table + kHalf, values),
                          look_up_bits<kBits - 1>(d, table, values));
  }
}
#endif

void map_bytes(const std::uint8_t* row, int count, const std::uint8_t* table,
               std::uint8_t* mapped) {
  int x = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::ScalableTag<std::uint8_t> d;
  for (; x + kLanes<std::uint8_t> <= count; x += kLanes<std::uint8_t>)
    hn::StoreU(look_up_bits<8>(d, table, hn::LoadU(d, row + x)), d, mapped + x);
#endif
  for (; x < count; ++x) mapped[x] = table[row[x]];
}

void map_words(const std::uint16_t* row, int count, const std::uint16_t* table, int max_value,
               std::uint16_t* mapped) {
#pragma GCC unroll 4
  for (int x = 0; x < count; ++x) mapped[x] = table[std::min<int>(row[x], max_value)];
}

class EqualizeKernel final : public ToneKernel {
 public:
  explicit EqualizeKernel(const EqualizeSpec& spec) : spec_(spec) {}

  int table_entries() const override { return spec_.plane.max_value() + 1; }

  std::size_t scratch_bytes(int frames) const override {
    return sizeof(std::uint32_t) * table_entries() * frames;
  }

  void make_tables(Stream& stream, const Plane& luma, std::uint16_t* tables,
                   std::byte* scratch) const override {
    const std::size_t entries = table_entries();
    auto* const histograms = reinterpret_cast<std::uint32_t*>(scratch);
    std::fill_n(histograms, entries * luma.frames, 0);
    std::mutex merging;
    for_each_band(threads_of(stream), luma, kLeastBandHeight, [&](const Tile& band) {
      const std::uint32_t* counts =
          luma.type == SampleType::kU8 ? count_bytes(luma, band) : count_words(luma, band);
      const std::scoped_lock lock(merging);
      for (std::size_t value = 0; value < entries; ++value)
        histograms[band.frame * entries + value] += counts[value];
    });
    for (int frame = 0; frame < luma.frames; ++frame)
      make_table(histograms + frame * entries, tables + frame * entries);
  }

  void apply_tables(Stream& stream, const Plane& luma, const std::uint16_t* tables,
                    const Plane& output) const override {
    for_each_band(threads_of(stream), luma, kLeastBandHeight, [&](const Tile& band) {
      const std::uint16_t* table = tables + std::size_t{1} * band.frame * table_entries();
      alignas(16) std::array<std::uint8_t, ByteHistogram::kValues> bytes;
      std::copy_n(table, bytes.size(), bytes.begin());
      for (int y = band.y; y < band.y + band.height; ++y) {
        if (luma.type == SampleType::kU8) {
          map_bytes(luma.row<std::uint8_t>(band.frame, y), luma.width, bytes.data(),
                    output.row<std::uint8_t>(band.frame, y));
        } else {
          map_words(luma.row<std::uint16_t>(band.frame, y), luma.width, table,
                    spec_.plane.max_value(), output.row<std::uint16_t>(band.frame, y));
        }
      }
    });
  }

 private:
  static constexpr int kLeastBandHeight = 32;

  static const std::uint32_t* count_bytes(const Plane& luma, const Tile& band) {
    ByteHistogram histogram;
    for (int y = band.y; y < band.y + band.height; ++y)
      histogram.add(luma.row<std::uint8_t>(band.frame, y), luma.width);
    auto* const counts = workspace<std::uint32_t>(ByteHistogram::kValues);
    for (int value = 0; value < ByteHistogram::kValues; ++value) counts[value] = histogram[value];
    return counts;
  }

  /// Each value has several counters, for the reason that ByteHistogram's do.
  const std::uint32_t* count_words(const Plane& luma, const Tile& band) const {
    constexpr int kWays = 4;
    const int max_value = spec_.plane.max_value();
    const int width = luma.width;
    auto* const counts = workspace<std::uint32_t>(kWays * table_entries());
    std::fill_n(counts, kWays * table_entries(), 0);
    for (int y = band.y; y < band.y + band.height; ++y) {
      const auto* row = luma.row<std::uint16_t>(band.frame, y);
#pragma GCC unroll 4
      for (int x = 0; x < width; ++x)
        ++counts[std::min<int>(row[x], max_value) * kWays + (x & (kWays - 1))];
    }
    for (int value = 0; value <= max_value; ++value)
      counts[value] = std::accumulate(counts + value * kWays, counts + (value + 1) * kWays, 0U);
    return counts;
  }

  /// Turns `counts` into their running sums.
  void make_table(std::uint32_t* counts, std::uint16_t* table) const {
    const CodeRange range = spec_.range;
    const int entries = table_entries();
    std::partial_sum(counts, counts + entries, counts);
    const std::uint32_t total = counts[entries - 1];
    counts[range.hi] = total;
    const std::uint32_t lowest = *std::upper_bound(counts + range.lo, counts + range.hi, 0U);
    for (int value = 0; value < entries; ++value) {
      const std::uint32_t at_most = counts[std::clamp(value, range.lo, range.hi)];
      table[value] = static_cast<std::uint16_t>(equalized(value, at_most, lowest, total, range));
    }
  }

  EqualizeSpec spec_;
};

std::unique_ptr<ToneKernel> make_equalize(const EqualizeSpec& spec) {
  return std::make_unique<EqualizeKernel>(spec);
}

}  // namespace
}  // namespace framepipe::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace framepipe::kernels {

HWY_EXPORT(make_equalize);

std::unique_ptr<ToneKernel> make_cpu_kernel(const EqualizeSpec& spec) {
  return HWY_DYNAMIC_DISPATCH(make_equalize)(spec);
}

}  // namespace framepipe::kernels
#endif
