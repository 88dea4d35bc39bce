#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "core/format.h"
#include "stages/operator.h"

/// The operators that change a frame's format, which the plan puts before an output that needs
/// them.
namespace framepipe::stages {

/// Converts between planar formats of one size, with a Recolorer. Planes that stay the same are
/// shared.
std::unique_ptr<Operator> make_recolor(const FrameFormat& from, const FrameFormat& to);

/// Interleaves planar frames into the layout of `to`.
std::unique_ptr<Operator> make_pack(const FrameFormat& to);

/// A stage that the plan inserts by itself.
struct Conversion {
  std::string_view name;  ///< for the plan and the throughput records: `draw`, `color`, `pack`...
  std::unique_ptr<Operator> op;
};

/// The steps, in order, that turn planar frames of `from` into `to`; none if only tags differ.
/// Between them they draw coefficients, turn the picture upright, change its colour model, matrix,
/// range, depth, subsampling and alpha, pad it on the right and below by repeating its edge, and
/// interleave it.
///
/// `to` is either oriented as `from` is or upright, and no smaller once turned. If it holds
/// coefficients they are `from`'s, and at most the layout changes.
std::vector<Conversion> plan_conversions(const FrameFormat& from, const FrameFormat& to);

/// `format` once its coefficients, if it has any, are drawn.
inline FrameFormat drawn(FrameFormat format) {
  format.coefficients.reset();
  return format;
}

inline FrameFormat tagged_bt709(FrameFormat format) {
  format.color.primaries = ColorTags::kBt709;
  format.color.transfer = ColorTags::kBt709;
  if (format.model != ColorModel::kRgb) format.color.matrix = ColorTags::kBt709;
  return format;
}

/// An orientation taken apart: the stored axes that run backwards when shown, and whether the
/// stored x axis is shown as the vertical one.
struct Placement {
  bool reverses_x = false;
  bool reverses_y = false;
  bool swaps_axes = false;
};

inline Placement placement_of(Orientation orientation) {
  const int turns = orientation.quarter_turns & 3;
  return {(turns >= 2) != orientation.mirrored, turns == 1 || turns == 2, orientation.swaps_axes()};
}

}  // namespace framepipe::stages
