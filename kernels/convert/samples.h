#pragma once

#include <algorithm>

#include "core/stream.h"
#include "kernels/common/border.h"
#include "kernels/convert/regrid.h"

/// Row kernels that mix, draw, move and interleave samples. Conversions are made of them.
namespace framepipe::kernels {

/// A plane as a weighted sum of others: any change of matrix, range, depth or subsampling. With no
/// terms it fills the plane.
struct MixPlanes {
  Plane target;
  int max_value = 255;
  float offset = 0;
  int terms = 0;
  Regridded sources[3];  ///< if one is wider than the target, all are
  float weights[3] = {};

  void add_term(float weight, const Regridded& source) {
    sources[terms] = source;
    weights[terms++] = weight;
  }
};

/// Averaging along rows takes many registers, so the usual mix, which needs none, is compiled
/// apart.
template <bool kAverages>
struct Mix {
  static constexpr int kGpuWidth = kAverages ? 4 : 8;

  MixPlanes mix;

  template <int N>
  FRAMEPIPE_HD void run(int frame, int y, int x) const {
    auto sum = make_vec<float, N>([&](int) { return mix.offset; });
    FRAMEPIPE_KEEP_LOOP
    for (int term = 0; term < mix.terms; ++term) {
      const Regridded& source = mix.sources[term];
      if constexpr (kAverages) {
        add_scaled(sum, mix.weights[term], source.average<N>(frame, y, x));
      } else {
        add_scaled(sum, mix.weights[term], source.interpolate<N>(frame, y, x));
      }
    }
    Row(mix.target, frame, y).store_rounded(x, sum, mix.max_value);
  }
};

/// Draws float coefficients as samples. The low band, at the top left, keeps its values. The other
/// bands are scaled and centred on `mid`.
struct DrawCoefficients {
  static constexpr int kGpuWidth = 8;

  Plane source;
  Plane target;
  int max_value = 255;
  int low_width = 0;
  int low_height = 0;
  float mid = 128;
  float gain = 1;

  template <int N>
  FRAMEPIPE_HD void run(int frame, int y, int x) const {
    const auto values = Row(source, frame, y).load_floats<N>(x);
    const int low_count = y < low_height ? low_width - x : 0;
    const float detail_gain = gain;
    const float detail_offset = mid;
    const auto drawn = make_vec<float, N>([&](int i) {
      const bool is_low = i < low_count;
      return (is_low ? 0.0F : detail_offset) + (is_low ? 1.0F : detail_gain) * values[i];
    });
    Row(target, frame, y).store_rounded(x, drawn, max_value);
  }
};

/// Copies each sample from a position that is linear in its own, or from the nearest edge: turns,
/// mirrors, pads and decimates.
struct MoveSamples {
  static constexpr int kGpuWidth = 4;

  /// One coordinate of the source's sample, from the target's.
  struct Coordinate {
    int start = 0;
    int per_x = 0;
    int per_y = 0;

    FRAMEPIPE_HD int at(int x, int y) const { return start + per_x * x + per_y * y; }
  };

  Plane source;
  Plane target;
  Coordinate column{.per_x = 1};
  Coordinate row{.per_y = 1};

  template <int N>
  FRAMEPIPE_HD void run(int frame, int y, int x) const {
    if (column.per_x == 1 && row.per_x == 0) {
      const Row line(source, frame, clamp_index(row.at(x, y), source.height));
      Row(target, frame, y).store(x, line.load<int, N>(column.at(x, y)));
      return;
    }
    const auto sample = [&](int i) {
      const Row line(source, frame, clamp_index(row.at(x + i, y), source.height));
      return line.sample(clamp_index(column.at(x + i, y), source.width));
    };
    Row(target, frame, y).store(x, make_vec<int, N>(sample));
  }
};

/// Moves samples between `count` planes and one that interleaves them, `shift` bits higher.
struct Interleave {
  static constexpr int kGpuWidth = 8;

  Plane interleaved;
  Plane planes[kMaxPlanes];
  int count = 1;
  int shift = 0;
  bool splits = false;  ///< from the interleaved plane, rather than to it

  template <int N>
  FRAMEPIPE_HD void run(int frame, int y, int x) const {
    switch (count) {
      case 1:
        return move<N, 1>(frame, y, x);
      case 2:
        return move<N, 2>(frame, y, x);
      case 3:
        return move<N, 3>(frame, y, x);
      default:
        return move<N, 4>(frame, y, x);
    }
  }

 private:
  template <int N, int kCount>
  FRAMEPIPE_HD void move(int frame, int y, int x) const {
    const Row row(interleaved, frame, y);
    Vec<int, N> vecs[kCount];
    if (splits) {
      const auto woven = row.load<int, N * kCount>(x * kCount);
      for_each_sample<N, kCount>(
          [&](int i, int k) { vecs[k][i] = woven[i * kCount + k] >> shift; });
      FRAMEPIPE_UNROLL
      for (int k = 0; k < kCount; ++k) Row(planes[k], frame, y).store(x, vecs[k]);
    } else {
      FRAMEPIPE_UNROLL
      for (int k = 0; k < kCount; ++k) vecs[k] = Row(planes[k], frame, y).load<int, N>(x);
      Vec<int, N * kCount> woven;
      for_each_sample<N, kCount>(
          [&](int i, int k) { woven[i * kCount + k] = vecs[k][i] << shift; });
      row.store(x * kCount, woven);
    }
  }

  template <int N, int kCount, typename Body>
  FRAMEPIPE_HD static void for_each_sample(const Body& body) {
    FRAMEPIPE_UNROLL
    for (int i = 0; i < N; ++i) {
      FRAMEPIPE_UNROLL_SHORT
      for (int k = 0; k < kCount; ++k) body(i, k);
    }
  }
};

/// Interleaves planes of coefficients, and any planes of samples beside them, as floats.
struct InterleaveFloats {
  static constexpr int kGpuWidth = 4;

  Interleave layout;

  template <int N>
  FRAMEPIPE_HD void run(int frame, int y, int x) const {
    const auto values = make_vec<float, N>([&](int i) {
      const int position = std::min(x + i, layout.interleaved.width - 1);
      const Plane& plane = layout.planes[position % layout.count];
      const int column = position / layout.count;
      return plane.type == SampleType::kF32
                 ? plane.row<float>(frame, y)[column]
                 : static_cast<float>(Row(plane, frame, y).sample(column));
    });
    Row(layout.interleaved, frame, y).store_floats(x, values);
  }
};

/// Each queues its kernel over the whole of the planes that it writes.
void launch(Stream& stream, const MixPlanes& kernel);
void launch(Stream& stream, const DrawCoefficients& kernel);
void launch(Stream& stream, const MoveSamples& kernel);
void launch(Stream& stream, const Interleave& kernel);

/// Writes one plane of `interleaved` from the planes of `planar` that it holds.
void interleave_plane(Stream& stream, const Batch& planar, const Batch& interleaved, int plane);

/// Copies `source` into the planar batch `target`, of the same picture format and frame count. A
/// planar source may be in either memory space, an interleaved one only in the device's; its rows
/// need no alignment.
void gather_frames(Stream& stream, const Batch& source, const Batch& target);

}  // namespace framepipe::kernels
