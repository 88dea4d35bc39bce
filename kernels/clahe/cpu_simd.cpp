// Between the centres of four tiles lies a cell in which every sample blends the same four tables.
// At 8 bits their entries are packed in one word, so that a single gather fetches them all.
#include <array>
#include <vector>

#include "kernels/clahe/clahe.h"
#include "kernels/cpu/histogram.h"
#include "kernels/cpu/work.h"

// clang-format off
#include "kernels/cpu/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/clahe/cpu_simd.cpp"
#include <hwy/foreach_target.h>
#include "kernels/cpu/rows-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace framepipe::HWY_NAMESPACE {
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

/// A cell's four tables, laid out for gathers.
template <typename Sample>
class CellTables;

template <>
class CellTables<std::uint8_t> {
 public:
  CellTables(const ClaheSpec& spec, const Corners& corners) {
    for (int value = 0; value < kTableSize; ++value) {
      const int bin = std::clamp(value, spec.range.lo, spec.range.hi) - spec.range.lo;
      std::uint32_t word = 0;
      for (int corner = 0; corner < 4; ++corner)
        word |= std::uint32_t{corners[corner][bin]} << 8 * corner;
      words_[value] = static_cast<std::int32_t>(word);
    }
  }

  template <typename D>
  HWY_INLINE void look_up(D d, const std::uint8_t* samples, hn::Vec<D> (&results)[4]) const {
    const hn::RebindToSigned<D> di;
    const auto words = hn::GatherIndex(di, words_.data(), load_samples(di, samples));
    const auto byte = hn::Set(di, 0xFF);
    results[0] = hn::ConvertTo(d, hn::And(words, byte));
    results[1] = hn::ConvertTo(d, hn::And(hn::ShiftRight<8>(words), byte));
    results[2] = hn::ConvertTo(d, hn::And(hn::ShiftRight<16>(words), byte));
    results[3] = hn::ConvertTo(d, hn::And(hn::ShiftRight<24>(words), byte));
  }

 private:
  std::array<std::int32_t, kTableSize> words_;
};

template <>
class CellTables<std::uint16_t> {
 public:
  CellTables(const ClaheSpec& spec, const Corners& corners)
      : range_(spec.range),
        shift_(spec.bin_shift()),
        step_(1.0F / static_cast<float>(1 << shift_)) {
    for (int corner = 0; corner < 4; ++corner) {
      for (int bin = 0; bin < kTableSize; ++bin) {
        const std::uint32_t next = corners[corner][std::min(bin + 1, kTableSize - 1)];
        pairs_[corner][bin] = static_cast<std::int32_t>(next << 16 | corners[corner][bin]);
      }
    }
  }

  template <typename D>
  HWY_INLINE void look_up(D d, const std::uint16_t* samples, hn::Vec<D> (&results)[4]) const {
    const hn::RebindToSigned<D> di;
    const auto values = above_black(di, samples, range_);
    const auto bins = hn::ShiftRightSame(values, shift_);
    const auto low_bits = hn::And(values, hn::Set(di, (1 << shift_) - 1));
    const auto share = hn::Mul(hn::ConvertTo(d, low_bits), hn::Set(d, step_));
    const auto half = hn::Set(di, 0xFFFF);
#pragma GCC unroll 4
    for (int corner = 0; corner < 4; ++corner) {
      const auto pairs = hn::GatherIndex(di, pairs_[corner].data(), bins);
      results[corner] = mix(hn::ConvertTo(d, hn::And(pairs, half)),
                            hn::ConvertTo(d, hn::And(hn::ShiftRight<16>(pairs), half)), share);
    }
  }

 private:
  CodeRange range_;
  int shift_;
  float step_;
  std::array<std::array<std::int32_t, kTableSize>, 4> pairs_;  ///< a bin's entry and the next one's
};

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
        for (int column = 0; column <= across_.cell_at(luma.width - 1); ++column) {
          const int left = across_.begin(column);
          blend(luma, {band.frame, left, top, across_.begin(column + 1) - left, bottom - top},
                corners(tables, band.frame, column, row), output);
        }
      }
    });
  }

 private:
  static constexpr int kBandHeight = 32;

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
    const CodeRange range = spec_.range;
    const int shift = spec_.bin_shift();
    const int inside = std::clamp(luma.width - tile.x, 0, tile.width);
    auto* const bins = workspace<std::uint8_t>(tile.width);
    ByteHistogram histogram;
    for (int y = tile.y; y < tile.y + tile.height; ++y) {
      const Sample* row = luma.row<Sample>(tile.frame, reflect_index(y, luma.height));
      const Sample* samples = row + std::min(tile.x, luma.width);
      for_each_vector<std::int32_t>(inside, [=](auto d, int x) HWY_ATTR {
        const hn::Rebind<std::uint8_t, decltype(d)> bytes;
        hn::StoreU(
            hn::DemoteTo(bytes, hn::ShiftRightSame(above_black(d, samples + x, range), shift)),
            bytes, bins + x);
      });
      for (int x = inside; x < tile.width; ++x) {
        const int sample = row[reflect_index(tile.x + x, luma.width)];
        bins[x] = (std::clamp(sample, range.lo, range.hi) - range.lo) >> shift;
      }
      histogram.add(bins, tile.width);
    }
    std::array<int, kTableSize> counts;
    for (int bin = 0; bin < kTableSize; ++bin) counts[bin] = static_cast<int>(histogram[bin]);
    return counts;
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

  /// `part` lies within one cell.
  void blend(const Plane& luma, const Tile& part, const Corners& tables,
             const Plane& output) const {
    const CellTables<Sample> cell(spec_, tables);
    const float* column_weights = column_weights_.data() + part.x;
    const int max_value = spec_.plane.max_value();
    for (int y = part.y; y < part.y + part.height; ++y) {
      const Sample* samples = luma.row<Sample>(part.frame, y) + part.x;
      Sample* blended = output.row<Sample>(part.frame, y) + part.x;
      const float row_weight = down_.weight(y);
      for_each_vector<float>(part.width, [=, &cell](auto d, int x) HWY_ATTR {
        hn::Vec<decltype(d)> results[4];
        cell.look_up(d, samples + x, results);
        const auto share = hn::LoadU(d, column_weights + x);
        const auto top = mix(results[0], results[1], share);
        const auto bottom = mix(results[2], results[3], share);
        store_samples(d, mix(top, bottom, hn::Set(d, row_weight)), max_value, blended + x);
      });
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
}  // namespace framepipe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace framepipe {

HWY_EXPORT(make_clahe);

std::unique_ptr<ToneKernel> make_cpu_kernel(const ClaheSpec& spec) {
  return HWY_DYNAMIC_DISPATCH(make_clahe)(spec);
}

}  // namespace framepipe
#endif
