#include "tests/reference/tone.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace framepipe::reference {
namespace {

constexpr int kEntries = 256;

int clamped(double sample, CodeRange range) {
  return std::clamp(static_cast<int>(sample), range.lo, range.hi);
}

struct TileSize {
  int width;
  int height;
};

TileSize tile_size(const kernels::ClaheSpec& spec, const Image& luma) {
  const int spare_x = luma.width % spec.tiles_x;
  const int spare_y = luma.height % spec.tiles_y;
  if (spare_x == 0 && spare_y == 0) return {luma.width / spec.tiles_x, luma.height / spec.tiles_y};
  return {(luma.width + spec.tiles_x - spare_x) / spec.tiles_x,
          (luma.height + spec.tiles_y - spare_y) / spec.tiles_y};
}

void clip_and_spread(std::vector<int>& counts, double clip, int area) {
  const int bins = static_cast<int>(counts.size());
  const double limit = std::max(1.0, std::floor(clip * area / bins));
  int excess = 0;
  for (int& count : counts) {
    const int kept = static_cast<int>(std::min<double>(count, limit));
    excess += count - kept;
    count = kept;
  }
  for (int& count : counts) count += excess / bins;
  const int remainder = excess % bins;
  for (int i = 0; i < remainder; ++i) ++counts[i * (bins / remainder)];
}

}  // namespace

Image equalize_table(const kernels::EqualizeSpec& spec, const Image& luma) {
  const CodeRange range = spec.range;
  std::vector<double> cdf(1 << spec.plane.depth);
  for (const double sample : luma.values) ++cdf[clamped(sample, range)];
  const double cdf_min =
      *std::find_if(cdf.begin(), cdf.end(), [](double count) { return count > 0; });
  std::partial_sum(cdf.begin(), cdf.end(), cdf.begin());
  const double total = cdf.back();

  Image table(static_cast<int>(cdf.size()), 1);
  for (int value = 0; value < table.width; ++value) {
    const double above = std::max(cdf[clamped(value, range)] - cdf_min, 0.0);
    table.values[value] =
        total == cdf_min ? value
                         : range.lo + std::rint(above * (range.hi - range.lo) / (total - cdf_min));
  }
  return table;
}

Image equalize(const kernels::EqualizeSpec& spec, const Image& luma) {
  const Image table = equalize_table(spec, luma);
  Image output = luma;
  for (double& value : output.values)
    value = table.values[std::min(static_cast<int>(value), table.width - 1)];
  return output;
}

Image clahe_tables(const kernels::ClaheSpec& spec, const Image& luma) {
  const CodeRange range = spec.range;
  const int bin_width = 1 << (spec.plane.depth - 8);
  const int bins = (range.hi - range.lo) / bin_width + 1;
  const TileSize size = tile_size(spec, luma);
  const int area = size.width * size.height;
  // In single precision, as OpenCV has it: that decides how ties fall.
  const float scale = static_cast<float>(range.hi - range.lo) / static_cast<float>(area);

  Image tables(kEntries, spec.tiles_x * spec.tiles_y);
  for (int tile = 0; tile < tables.height; ++tile) {
    std::vector<int> counts(bins);
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) {
        const double sample = luma.at(mirrored(tile % spec.tiles_x * size.width + x, luma.width),
                                      mirrored(tile / spec.tiles_x * size.height + y, luma.height));
        ++counts[(clamped(sample, range) - range.lo) / bin_width];
      }
    }
    if (spec.clip > 0) clip_and_spread(counts, spec.clip, area);
    std::partial_sum(counts.begin(), counts.end(), counts.begin());
    for (int bin = 0; bin < kEntries; ++bin)
      tables.at(bin, tile) =
          range.lo + std::rint(static_cast<float>(counts[std::min(bin, bins - 1)]) * scale);
  }
  return tables;
}

Image clahe(const kernels::ClaheSpec& spec, const Image& luma) {
  const Image tables = clahe_tables(spec, luma);
  const TileSize size = tile_size(spec, luma);
  const double bin_width = 1 << (spec.plane.depth - 8);

  Image output(luma.width, luma.height);
  for (int y = 0; y < luma.height; ++y) {
    for (int x = 0; x < luma.width; ++x) {
      const double position = (clamped(luma.at(x, y), spec.range) - spec.range.lo) / bin_width;
      const int bin = static_cast<int>(position);
      const auto mapped = [&](int tile_x, int tile_y) {
        const int tile = std::clamp(tile_y, 0, spec.tiles_y - 1) * spec.tiles_x +
                         std::clamp(tile_x, 0, spec.tiles_x - 1);
        return std::lerp(tables.at(bin, tile), tables.at(std::min(bin + 1, kEntries - 1), tile),
                         position - bin);
      };
      const double across = static_cast<double>(x) / size.width - 0.5;
      const double down = static_cast<double>(y) / size.height - 0.5;
      const int left = static_cast<int>(std::floor(across));
      const int top = static_cast<int>(std::floor(down));
      const auto blended_row = [&](int tile_y) {
        return std::lerp(mapped(left, tile_y), mapped(left + 1, tile_y), across - left);
      };
      output.at(x, y) = std::lerp(blended_row(top), blended_row(top + 1), down - top);
    }
  }
  return output;
}

}  // namespace framepipe::reference
