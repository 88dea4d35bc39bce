#pragma once

// Turns pictures into bins for the arithmetic coder.
//
// A bin's context depends on the neighbours' syntax elements, but not on the coder's state. So
// every unit makes its bins at once: first to count them, and then into their places. Each standard
// has a `binarize` that gives an Output the bins of one unit.

#include <cstdint>

#include "encode/h26x/cabac_kernels.h"
#include "encode/h26x/picture.h"

namespace framepipe::encode::h26x {

/// The binarizations that the standards share.
template <typename Output>
class BinWriter {
 public:
  FRAMEPIPE_INLINE explicit BinWriter(Output& output) : output_(output) {}

  FRAMEPIPE_INLINE bool put(int context, bool value) {
    output_(static_cast<Bin>(2 * context + (value ? 1 : 0)));
    return value;
  }

  /// The low bits of `value`, in bypass bins.
  FRAMEPIPE_INLINE void fixed_length(int value, int bits) {
    while (bits-- > 0) put(kBypassContext, (value >> bits & 1) != 0);
  }

  /// Truncated at `most`. `context_of` takes the bin's index.
  template <typename Context>
  FRAMEPIPE_INLINE void unary(int value, int most, const Context& context_of) {
    for (int i = 0; i < most; ++i) {
      if (!put(context_of(i), i < value)) return;
    }
  }

  /// In bypass bins.
  FRAMEPIPE_INLINE void exp_golomb(int value, int order) {
    while (put(kBypassContext, value >= 1 << order)) value -= 1 << order++;
    fixed_length(value, order);
  }

 private:
  Output& output_;
};

/// The grid is a stream's units and a picture's streams.
template <typename Set>
struct CountBins {
  Set set;

  FRAMEPIPE_HD void operator()(int unit, int stream, int index) const {
    std::uint32_t bins = 0;
    auto count_bin = [&](Bin) { ++bins; };
    binarize(set, set.pictures[index], stream, unit, count_bin);
    set.pictures[index].bin_offsets[stream * set.streams().units + unit] = bins;
  }
};

/// The grid is a stream's start and its fork, for each stream and one more.
struct DownloadStreamStarts {
  const std::uint32_t* bin_offsets;
  std::uint32_t* to;
  StreamLayout layout;
  int stream_count;

  FRAMEPIPE_HD void operator()(int is_fork, int stream, int) const {
    const int unit = stream < stream_count ? is_fork * layout.fork : 0;
    to[2 * stream + is_fork] = bin_offsets[stream * layout.units + unit];
  }
};

/// Writes the bins that lie in a window. The grid is a stream's units, and the window's parts.
template <typename Set>
struct WriteBins {
  Set set;
  CabacWindow window;

  FRAMEPIPE_HD void operator()(int unit, int index, int) const {
    const CabacPart& part = window.parts[index];
    const StreamLayout layout = set.streams();
    const auto& picture = set.pictures[(window.first_stream + index) / layout.count];
    const int stream = (window.first_stream + index) % layout.count;
    const std::uint32_t* offsets = picture.bin_offsets + stream * layout.units;
    const std::uint32_t begin = offsets[unit] - offsets[0];
    const std::uint32_t end = offsets[unit + 1] - offsets[0];
    if (end <= part.first || begin >= part.first + part.count) return;
    std::uint32_t place = begin - part.first;  // which wraps before the window
    auto write_bin = [&, count = part.count, bins = part.bins](Bin bin) {
      if (place < count) bins[place] = bin;
      ++place;
    };
    binarize(set, picture, stream, unit, write_bin);
  }
};

}  // namespace framepipe::encode::h26x
