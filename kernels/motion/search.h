#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernels/common/crew.h"
#include "kernels/common/lines.h"
#include "kernels/common/math.h"
#include "kernels/motion/field.h"

/// The kernels of a MotionSearch, in the order that they run. Levels hold 16 bits at any depth. No
/// block waits for another of its level, so the result does not depend on any order.
namespace framepipe::kernels {

inline constexpr float kLevelRange = 65536;

/// Blurs a plane a little, and keeps every `kStep`-th sample. Its edges repeat.
template <int kStep>
struct ReduceLevel {
  static constexpr int kGpuWidth = 4;

  Plane source;
  Plane level;
  float gain;

  template <int N>
  FRAMEPIPE_HD void run(int frame, int y, int x) const {
    constexpr int kTaps = kStep + 2;
    const auto weight = [](int tap) { return tap == 0 || tap == kTaps - 1 ? 1.0F : kStep + 1.0F; };
    const int left = kStep * x;
    float sums[kStep * N + 2] = {};
    FRAMEPIPE_UNROLL
    for (int tap = 0; tap < kTaps; ++tap) {
      const Row row(source, frame, std::clamp(kStep * y + tap - 1, 0, source.height - 1));
      const auto middle = row.load<float, kStep * N>(left);
      sums[0] += weight(tap) * row.sample(std::clamp(left - 1, 0, source.width - 1));
      FRAMEPIPE_UNROLL
      for (int i = 0; i < kStep * N; ++i) sums[i + 1] += weight(tap) * middle[i];
      sums[kStep * N + 1] += weight(tap) * row.sample(std::min(left + kStep * N, source.width - 1));
    }
    const auto means = make_vec<float, N>([&](int i) {
      float sum = 0;
      FRAMEPIPE_UNROLL_SHORT
      for (int tap = 0; tap < kTaps; ++tap) sum += weight(tap) * sums[kStep * i + tap];
      return sum * (gain / (16 * kStep * kStep));
    });
    Row(level, frame, y).store_rounded(x, means, UINT16_MAX);
  }
};

/// Tries each whole shift of the coarsest level, which gives its blocks a place to start from.
struct ScoreShift {
  static constexpr int kReach = 8;
  static constexpr int kAcross = 2 * kReach + 1;
  static constexpr int kShifts = kAcross * kAcross;

  FramePairs pairs;
  Plane level;
  float* scores;  ///< less is better

  FRAMEPIPE_HD static int x_of(int shift) { return shift % kAcross - kReach; }
  FRAMEPIPE_HD static int y_of(int shift) { return shift / kAcross - kReach; }

  FRAMEPIPE_HD void operator()(Crew crew, int pair, int shift) const {
    const int dx = x_of(shift);
    const int dy = y_of(shift);
    const bool overlaps = 3 * std::abs(dx) <= level.width && 3 * std::abs(dy) <= level.height;
    scores[pair * kShifts + shift] =
        overlaps && pairs.neighbour_of(pair) >= 0 ? mismatch(crew, pair, dx, dy) : HUGE_VALF;
  }

 private:
  /// Steps between samples are compared, since a sky's gradient or a vignette would match at any
  /// shift, or at none but 0. The nearest of equal shifts wins.
  FRAMEPIPE_HD float mismatch(Crew crew, int pair, int dx, int dy) const {
    const int width = level.width - std::abs(dx) - 1;
    const auto pitch = static_cast<int>(level.pitch / 2);
    int error = 0;
    int texture = 0;
    for (int y = std::max(-dy, 0); y < level.height - std::max(dy, 0) - 1; ++y) {
      const auto* own = level.row<std::uint16_t>(pairs.frame_of(pair), y) + std::max(-dx, 0);
      const auto* other =
          level.row<std::uint16_t>(pairs.neighbour_of(pair), y + dy) + std::max(dx, 0);
      crew.share(width, [&](int x) {
        const int across[2] = {own[x + 1] - own[x], other[x + 1] - other[x]};
        const int down[2] = {own[x + pitch] - own[x], other[x + pitch] - other[x]};
        error += std::abs(across[0] - across[1]) + std::abs(down[0] - down[1]);
        texture +=
            std::abs(across[0]) + std::abs(across[1]) + std::abs(down[0]) + std::abs(down[1]);
      });
    }
    return static_cast<float>(crew.sum(error) + 1) / static_cast<float>(crew.sum(texture) + 1) +
           0.001F * static_cast<float>(dx * dx + dy * dy);
  }
};

/// Gives each pair a field of one block, which holds its best shift.
struct ChooseShift {
  const float* scores;
  MotionField result;

  FRAMEPIPE_HD void operator()(Crew crew, int pair, int /*item*/) const {
    const float* own = scores + pair * ScoreShift::kShifts;
    int best = ScoreShift::kShifts / 2;
    float best_score = own[best];
    crew.share(ScoreShift::kShifts, [&](int shift) {
      if (own[shift] >= best_score) return;
      best = shift;
      best_score = own[shift];
    });
    best = crew.least(best_score == crew.least(best_score) ? best : int{ScoreShift::kShifts});
    // It stands for a level of half the size.
    result.at(pair, 0, 0) = {.vector = {static_cast<float>(ScoreShift::x_of(best)) / 2,
                                        static_cast<float>(ScoreShift::y_of(best)) / 2}};
  }
};

/// Starts from the coarser level's vectors, and refines the best by the method of Lucas and Kanade.
/// Blocks are compared less their means, so a change of exposure does not mislead it.
struct MatchBlock {
  static constexpr int kSide = BlockMotion::kSide;
  /// The least side of a level: a block, the samples around it, and some room to move.
  static constexpr int kLeastSide = 2 * kSide;

  static constexpr float kLongestStep = 1.5F;
  /// Another start is taken only if it has at most this share of the misfit.
  static constexpr float kClearlyBetter = 0.7F;
  /// Unrelated blocks have a misfit of 2 or more.
  static constexpr float kNoMatch = 1.5F;

  struct Effort {
    int steps;
    /// Holds back a step by the error, so that noise does not lead a flat block astray.
    float damping;
  };

  FramePairs pairs;
  Plane level;
  MotionField coarser;
  MotionField field;
  float least_error;  ///< that of the input's rounding
  Effort effort;

  FRAMEPIPE_HD void operator()(int pair, int row, int column) const {
    if (pairs.neighbour_of(pair) < 0) {
      field.at(pair, row, column) = {};
      return;
    }
    // A block lies a quarter of the way from its parent to the parent's next neighbours.
    Displacement starts[5];
    Displacement vector;
    FRAMEPIPE_UNROLL
    for (int i = 0; i < 4; ++i) {
      const Displacement parent = coarser
                                      .at(pair, row / 2 + i / 2 * (row % 2 * 2 - 1),
                                          column / 2 + i % 2 * (column % 2 * 2 - 1))
                                      .vector;
      starts[i] = {2 * parent.x, 2 * parent.y};
      const float weight = (i / 2 == 0 ? 0.75F : 0.25F) * (i % 2 == 0 ? 0.75F : 0.25F);
      vector = {vector.x + weight * starts[i].x, vector.y + weight * starts[i].y};
    }

    // One loop makes every comparison, so that the kernel has one copy of that code.
    Comparison best{};
    FRAMEPIPE_KEEP_LOOP
    for (int turn = 0; turn < 5 + effort.steps; ++turn) {
      const bool is_other_start = turn >= 1 && turn <= 5;
      if (turn > 0) vector = is_other_start ? starts[turn - 1] : best.stepped(effort.damping);
      if (is_other_start &&
          std::abs(vector.x - best.vector.x) + std::abs(vector.y - best.vector.y) < 1)
        continue;
      const Comparison tried = compare(pair, row, column, vector);
      if (!is_other_start || tried.misfit() < kClearlyBetter * best.misfit()) best = tried;
    }

    const float texture = best.xx + best.yy;
    const bool is_own_place =
        std::abs(best.left - kSide * column) < kSide && std::abs(best.top - kSide * row) < kSide;
    field.at(pair, row, column) = {
        .vector = best.stepped(effort.damping),
        .x = static_cast<float>(best.left) + (kSide - 1) / 2.0F,
        .y = static_cast<float>(best.top) + (kSide - 1) / 2.0F,
        .xx = texture > 0 ? best.xx / texture : 0,
        .xy = texture > 0 ? best.xy / texture : 0,
        .texture = is_own_place ? texture / (kLevelRange * kLevelRange) : 0,
        .confidence = is_own_place ? bell(best.misfit(), std::sqrt(kNoMatch)) : 0};
  }

 private:
  /// Means over a block, of its gradient and of how the other frame differs from it at `vector`.
  struct Comparison {
    Displacement vector;
    int left;
    int top;
    float xx;
    float xy;
    float yy;
    float x_error;
    float y_error;
    float error;  ///< squared

    /// The error as the square of a distance, which does not depend on the contrast.
    FRAMEPIPE_HD float misfit() const { return error / most(xx + yy, 1e-9F); }

    FRAMEPIPE_HD Displacement stepped(float damping) const {
      const float a = xx + damping * error;
      const float d = yy + damping * error;
      // The last term keeps a lone sharp edge from dividing by rounding errors.
      const float scale = 1 / (most(a * d - xy * xy, 0) + 1e-3F * (a + d) * (a + d));
      const auto limited = [](float step) {
        return least(most(step, -kLongestStep), kLongestStep);
      };
      return {vector.x - limited(scale * (d * x_error - xy * y_error)),
              vector.y - limited(scale * (a * y_error - xy * x_error))};
    }
  };

  /// Along one axis: where a block starts, and its match.
  struct Placement {
    float vector;
    int start;
    int match;
    float share;  ///< of the way from `match` to the next sample

    FRAMEPIPE_HD Placement(int wanted, float wanted_vector, int size) {
      const auto reach = static_cast<float>(size - kSide - 3);
      vector = least(most(wanted_vector, -reach), reach);
      const auto whole = static_cast<int>(std::floor(vector));
      start = std::clamp(wanted, std::max(1, -whole), size - kSide - 1 - std::max(whole, 0));
      match = start + whole;
      share = vector - static_cast<float>(whole);
    }
  };

  FRAMEPIPE_HD Comparison compare(int pair, int row, int column, Displacement vector) const {
    static_assert(kSide == Line::kSize);
    const Placement x(kSide * column, vector.x, level.width);
    const Placement y(kSide * row, vector.y, level.height);
    const auto pitch = static_cast<int>(level.pitch / 2);
    const auto* own = level.row<std::uint16_t>(pairs.frame_of(pair), y.start) + x.start;
    const auto* other = level.row<std::uint16_t>(pairs.neighbour_of(pair), y.match) + x.match;
    const auto other_line = [&](int line) {
      const std::uint16_t* start = other + line * pitch;
      return blend(Line(start), Line(start + 1), x.share);
    };

    // Gradients are doubled until the end.
    LineSum gx, gy, e, gxx, gxy, gyy, gxe, gye, ee;
    Line above = Line(own - pitch);
    Line middle = Line(own);
    Line upper = other_line(0);
    FRAMEPIPE_KEEP_LOOP
    for (int line = 0; line < kSide; ++line, own += pitch) {
      const Line below = Line(own + pitch);
      const Line lower = other_line(line + 1);
      const Line across = Line(own + 1) - Line(own - 1);
      const Line down = below - above;
      const Line difference = blend(upper, lower, y.share) - middle;
      gx.add(across);
      gy.add(down);
      e.add(difference);
      gxx.add(across * across);
      gxy.add(across * down);
      gyy.add(down * down);
      gxe.add(across * difference);
      gye.add(down * difference);
      ee.add(difference * difference);
      above = middle;
      middle = below;
      upper = lower;
    }
    constexpr float kShare = 1.0F / (kSide * kSide);
    const float mean_x = gx.total() * kShare / 2;
    const float mean_y = gy.total() * kShare / 2;
    const float mean_e = e.total() * kShare;
    return {.vector = {x.vector, y.vector},
            .left = x.start,
            .top = y.start,
            .xx = most(gxx.total() * kShare / 4 - mean_x * mean_x, 0),
            .xy = gxy.total() * kShare / 4 - mean_x * mean_y,
            .yy = most(gyy.total() * kShare / 4 - mean_y * mean_y, 0),
            .x_error = gxe.total() * kShare / 2 - mean_x * mean_e,
            .y_error = gye.total() * kShare / 2 - mean_y * mean_e,
            .error = most(ee.total() * kShare - mean_e * mean_e, 0) + least_error};
  }
};

/// A pair is a cut if a frame has texture, and hardly any of it is found in its neighbour. That is
/// judged on a small level, where noise and motion blur have all but gone.
struct FindCut {
  static constexpr int kMaxSide = 128;
  static constexpr float kFaintest = 0.8F / 256;  ///< a gradient that is surely texture
  static constexpr float kLeastTextured = 0.05F;  ///< of all blocks
  static constexpr float kFound = 0.1F;           ///< a confidence
  static constexpr float kLeastFound = 0.17F;     ///< of the textured blocks

  FramePairs pairs;
  MotionField field;
  bool* is_cut;

  FRAMEPIPE_HD void operator()(Crew crew, int pair, int /*item*/) const {
    const BlockMotion* blocks = &field.at(pair, 0, 0);
    const int count = field.rows * field.columns;
    float textured = 0;
    float found = 0;
    crew.share(count, [&](int i) {
      const float weight = blocks[i].texture > kFaintest * kFaintest ? 1 : 0;
      textured += weight;
      found += blocks[i].confidence > kFound ? weight : 0;
    });
    textured = crew.sum(textured);
    found = crew.sum(found);
    is_cut[pair] =
        pairs.neighbour_of(pair) < 0 ||
        (textured > kLeastTextured * static_cast<float>(count) && found < kLeastFound * textured);
  }
};

}  // namespace framepipe::kernels
