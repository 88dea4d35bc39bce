#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "kernels/operator.h"

namespace framepipe {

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

}  // namespace framepipe
