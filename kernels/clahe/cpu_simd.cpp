// Between the centres of four tiles lies a cell in which every sample blends the same four tables.
// Their entries are interleaved, so that one load fetches all four. Fetching is a scalar pass of
// its own: gathers are microcoded on many processors, and stall the arithmetic that follows them.
#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "kernels/clahe/clahe.h"
#include "kernels/common/cpu/histogram.h"
#include "kernels/common/cpu/work.h"

// clang-format off
#include "kernels/common/cpu/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/clahe/cpu_simd.cpp"
#include <hwy/foreach_target.h>
#include "kernels/common/cpu/rows-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace framepipe::kernels::HWY_NAMESPACE {
namespace {

constexpr int kTableSize = ClaheSpec::kTableSize;

/// The tables at a cell's top left, top right, bottom left and bottom right.
using Corners = std::array<const std::uint16_t*, 4>;

/// Cells along one axis. Cell i lies between the centres of tiles i - 1 and i.
struct CellAxis {
  int tiles;
  int tile_size;
  int size;

  int begin(int cell) const { return std::clamp(cell * tile_size - tile_size / 2, 0, size); }
  int cell_at(int position) const { return (position + tile_size / 2) / tile_size; }
  int tile_before(int cell) const { return std::max(cell - 1, 0); }
  int tile_after(int cell) const { return std::min(cell, tiles - 1); }

  /// The share of the tile after.
  float weight(int position) const {
    const int from_centre = position - cell_at(position) * tile_size;
    return static_cast<float>(from_centre) / static_cast<float>(tile_size) + 0.5F;
  }
};

template <typename V>
HWY_INLINE V mix(V from, V to, V share) {
  return hn::MulAdd(hn::Sub(to, from), share, from);
}

template <typename D, typename Sample>
HWY_INLINE hn::Vec<D> above_black(D d, const Sample* samples, CodeRange range) {
  const auto lo = hn::Set(d, range.lo);
  return hn::Sub(hn::Min(hn::Max(load_samples(d, samples), lo), hn::Set(d, range.hi)), lo);
}

/// Samples that are blended at a time.
constexpr int kRun = 256;

template <int kShift, int kMask, typename V>
HWY_INLINE auto field(V words) {
  const hn::DFromV<V> d;
  return hn::ConvertTo(hn::Rebind<float, decltype(d)>(),
                       hn::And(hn::ShiftRight<kShift>(words), hn::Set(d, kMask)));
}

/// A cell's four tables. `fetch` reads what a run of samples needs, and `unpack` then gives each
/// table's results for a vector of them.
template <typename Sample>
class CellTables;

template <>
class CellTables<std::uint8_t> {
 public:
  using Fetched = std::array<std::int32_t, kRun>;

  CellTables(const ClaheSpec& spec, const Corners& corners) {
    for (int value = 0; value < kTableSize; ++value) {
      const int bin = std::clamp(value, spec.range.lo, spec.range.hi) - spec.range.lo;
      std::uint32_t word = 0;
      for (int corner = 0; corner < 4; ++corner)
        word |= std::uint32_t{corners[corner][bin]} << 8 * corner;
      words_[value] = static_cast<std::int32_t>(word);
    }
  }

  void fetch(const std::uint8_t* samples, int count, Fetched& fetched) const {
#pragma GCC unroll 8
    for (int x = 0; x < count; ++x) fetched[x] = words_[samples[x]];
  }

  template <typename D>
  static HWY_INLINE void unpack(D /*d*/, const Fetched& fetched, int x, hn::Vec<D> (&results)[4]) {
    const auto words = hn::LoadU(hn::RebindToSigned<D>(), fetched.data() + x);
    results[0] = field<0, 0xFF>(words);
    results[1] = field<8, 0xFF>(words);
    results[2] = field<16, 0xFF>(words);
    results[3] = field<24, 0xFF>(words);
  }

 private:
  std::array<std::int32_t, kTableSize> words_;
};

template <>
class CellTables<std::uint16_t> {
 public:
  struct Fetched {
    std::array<std::int32_t, 4 * kRun> pairs;
    std::array<std::int32_t, kRun> bins;
    std::array<float, kRun> shares;  ///< of the step to the next bin
  };

  CellTables(const ClaheSpec& spec, const Corners& corners)
      : range_(spec.range), shift_(spec.bin_shift()) {
    for (int bin = 0; bin < kTableSize; ++bin) {
      for (int corner = 0; corner < 4; ++corner) {
        const std::uint32_t next = corners[corner][std::min(bin + 1, kTableSize - 1)];
        pairs_[bin][corner] = static_cast<std::int32_t>(next << 16 | corners[corner][bin]);
      }
    }
  }

  void fetch(const std::uint16_t* samples, int count, Fetched& fetched) const {
    const CodeRange range = range_;
    const int shift = shift_;
    const float step = 1.0F / static_cast<float>(1 << shift);
    for_each_vector<std::int32_t>(count, [=, &fetched](auto d, int x) HWY_ATTR {
      const hn::Rebind<float, decltype(d)> df;
      const auto values = above_black(d, samples + x, range);
      const auto low_bits = hn::ConvertTo(df, hn::And(values, hn::Set(d, (1 << shift) - 1)));
      hn::StoreU(hn::ShiftRightSame(values, shift), d, fetched.bins.data() + x);
      hn::StoreU(hn::Mul(low_bits, hn::Set(df, step)), df, fetched.shares.data() + x);
    });
#pragma GCC unroll 4
    for (int x = 0; x < count; ++x)
      std::memcpy(&fetched.pairs[4 * x], &pairs_[fetched.bins[x]], sizeof pairs_[0]);
  }

  template <typename D>
  static HWY_INLINE void unpack(D d, const Fetched& fetched, int x, hn::Vec<D> (&results)[4]) {
    const hn::RebindToSigned<D> di;
    hn::Vec<decltype(di)> pairs[4];
    hn::LoadInterleaved4(di, fetched.pairs.data() + 4 * x, pairs[0], pairs[1], pairs[2], pairs[3]);
    const auto share = hn::LoadU(d, fetched.shares.data() + x);
#pragma GCC unroll 4
    for (int corner = 0; corner < 4; ++corner)
      results[corner] =
          mix(field<0, 0xFFFF>(pairs[corner]), field<16, 0xFFFF>(pairs[corner]), share);
  }

 private:
  CodeRange range_;
  int shift_;
  /// For each bin and corner, the bin's entry and the next one's.
  std::array<std::array<std::int32_t, 4>, kTableSize> pairs_;
};

/// `count` is at most kRun.
template <typename Sample>
void blend_run(const CellTables<Sample>& cell, const Sample* samples, int count,
               const float* column_weights, float row_weight, Sample* blended) {
  typename CellTables<Sample>::Fetched fetched;
  cell.fetch(samples, count, fetched);
  for_each_vector<float>(count, [=, &fetched](auto d, int x) HWY_ATTR {
    hn::Vec<decltype(d)> results[4];
    CellTables<Sample>::unpack(d, fetched, x, results);
    const auto share = hn::LoadU(d, column_weights + x);
    const auto top = mix(results[0], results[1], share);
    const auto bottom = mix(results[2], results[3], share);
    store_rounded(d, mix(top, bottom, hn::Set(d, row_weight)), blended + x);
  });
}

template <typename Sample>
class ClaheKernel final : public ToneKernel {
 public:
  explicit ClaheKernel(const ClaheSpec& spec)
      : spec_(spec),
        across_{spec.tiles_x, spec.tile_width(), spec.plane.shape.width},
        down_{spec.tiles_y, spec.tile_height(), spec.plane.shape.height} {
    for (int x = 0; x < across_.size; ++x) column_weights_.push_back(across_.weight(x));
  }

  int table_entries() const override { return spec_.tiles_x * spec_.tiles_y * kTableSize; }

  void make_tables(Stream& stream, const Plane& luma, std::uint16_t* tables,
                   std::byte* /*scratch*/) const override {
    const Plane padded =
        luma.corner(across_.tiles * across_.tile_size, down_.tiles * down_.tile_size);
    for_each_tile(
        threads_of(stream), padded, across_.tile_size, down_.tile_size, [&](const Tile& tile) {
          make_table(count(luma, tile),
                     tables + table_offset(tile.frame, tile.x / tile.width, tile.y / tile.height));
        });
  }

  void apply_tables(Stream& stream, const Plane& luma, const std::uint16_t* tables,
                    const Plane& output) const override {
    for_each_tile(threads_of(stream), luma, luma.width, kBandHeight, [&](const Tile& band) {
      const int end = band.y + band.height;
      for (int row = down_.cell_at(band.y); row <= down_.cell_at(end - 1); ++row) {
        const int top = std::max(down_.begin(row), band.y);
        const int bottom = std::min(down_.begin(row + 1), end);
        blend(luma, {band.frame, 0, top, luma.width, bottom - top}, tables, output);
      }
    });
  }

 private:
  static constexpr int kBandHeight = 64;

  std::size_t table_offset(std::size_t frame, int tile_x, int tile_y) const {
    return ((frame * spec_.tiles_y + tile_y) * spec_.tiles_x + tile_x) * kTableSize;
  }

  Corners corners(const std::uint16_t* tables, int frame, int column, int row) const {
    const int left = across_.tile_before(column);
    const int right = across_.tile_after(column);
    const int top = down_.tile_before(row);
    const int bottom = down_.tile_after(row);
    return {tables + table_offset(frame, left, top), tables + table_offset(frame, right, top),
            tables + table_offset(frame, left, bottom),
            tables + table_offset(frame, right, bottom)};
  }

  /// The histogram of a tile, which may reach into the padding.
  std::array<int, kTableSize> count(const Plane& luma, const Tile& tile) const {
    const int inside = std::clamp(luma.width - tile.x, 0, tile.width);
    const int first = std::min(tile.x, luma.width);
    const auto row = [&](int y) {
      return luma.row<const Sample>(tile.frame, reflect_index(y, luma.height));
    };
    auto* const bins = workspace<std::uint8_t>(tile.width);
    ByteHistogram histogram;
    for (int y = tile.y; y < tile.y + tile.height; ++y) {
      prefetch(row(y + 2) + first, inside);
      count_samples(row(y) + first, inside, bins, histogram);
      for (int x = tile.x + inside; x < tile.x + tile.width; ++x)
        count_samples(row(y) + reflect_index(x, luma.width), 1, bins, histogram);
    }
    const CodeRange range = spec_.range;
    std::array<int, kTableSize> counts{};
    for (int i = 0; i < kTableSize; ++i) {
      const int bin = sizeof(Sample) == 1 ? std::clamp(i, range.lo, range.hi) - range.lo : i;
      counts[bin] += static_cast<int>(histogram[i]);
    }
    return counts;
  }

  /// Bytes are counted as they are, and deeper samples by their bins.
  void count_samples(const Sample* samples, int count, [[maybe_unused]] std::uint8_t* bins,
                     ByteHistogram& histogram) const {
    if constexpr (sizeof(Sample) == 1) {
      histogram.add(samples, count);
    } else {
      const CodeRange range = spec_.range;
      const int shift = spec_.bin_shift();
      for_each_vector<std::int32_t>(count, [=](auto d, int x) HWY_ATTR {
        store_low_bits(d, hn::ShiftRightSame(above_black(d, samples + x, range), shift), bins + x);
      });
      histogram.add(bins, count);
    }
  }

  void make_table(const std::array<int, kTableSize>& counts, std::uint16_t* table) const {
    const ClaheSpec spec = spec_;
    const int limit = spec.bin_limit();
    int excess = 0;
    for (const int count : counts) excess += std::max(count - limit, 0);
    int at_most = 0;
    for (int bin = 0; bin < kTableSize; ++bin) {
      if (bin < spec.bins())
        at_most += std::min(counts[bin], limit) + spec.share_of_excess(bin, excess);
      table[bin] = static_cast<std::uint16_t>(spec.table_entry(at_most));
    }
  }

  /// `band` lies within one row of cells.
  void blend(const Plane& luma, const Tile& band, const std::uint16_t* tables,
             const Plane& output) const {
    const int columns = across_.cell_at(luma.width - 1) + 1;
    auto* const cells = workspace<CellTables<Sample>>(columns);
    for (int column = 0; column < columns; ++column)
      std::construct_at(cells + column, spec_,
                        corners(tables, band.frame, column, down_.cell_at(band.y)));

    for (int y = band.y; y < band.y + band.height; ++y) {
      const Sample* samples = luma.row<Sample>(band.frame, y);
      auto* const blended = output.row<Sample>(band.frame, y);
      const float row_weight = down_.weight(y);
      for (int column = 0; column < columns; ++column) {
        const int end = across_.begin(column + 1);
        for (int x = across_.begin(column); x < end; x += kRun)
          blend_run(cells[column], samples + x, std::min(kRun, end - x), &column_weights_[x],
                    row_weight, blended + x);
      }
    }
  }

  ClaheSpec spec_;
  CellAxis across_;
  CellAxis down_;
  std::vector<float> column_weights_;
};

std::unique_ptr<ToneKernel> make_clahe(const ClaheSpec& spec) {
  if (spec.plane.shape.type == SampleType::kU8)
    return std::make_unique<ClaheKernel<std::uint8_t>>(spec);
  return std::make_unique<ClaheKernel<std::uint16_t>>(spec);
}

}  // namespace
}  // namespace framepipe::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace framepipe::kernels {

HWY_EXPORT(make_clahe);

std::unique_ptr<ToneKernel> make_cpu_kernel(const ClaheSpec& spec) {
  return HWY_DYNAMIC_DISPATCH(make_clahe)(spec);
}

}  // namespace framepipe::kernels
#endif
