#pragma once

// A warp walks down a strip of the picture in turns, each of one pair of rows of its launch's last
// level. A block is one warp, so the compiler knows that its lanes share their rows and branches.

#include <algorithm>
#include <type_traits>

#include "kernels/common/cuda/async_copy.cuh"
#include "kernels/dwt/level.cuh"

namespace framepipe::kernels::cuda {

/// A lane's part of a row is at most one access.
template <typename T>
inline constexpr int kLaneColumns = sizeof(T) == 4 ? 4 : 8;

/// Each level spoils the results of one more lane at either side.
__host__ __device__ constexpr int strip_lanes(int levels) { return kWarpSize - 2 * levels; }

/// Columns of strips that are all as long.
struct StripGroup {
  int across;
  int down;
  int turns;  ///< of each strip

  __host__ __device__ int strips() const { return across * down; }
};

/// What one launch works on. Along x, the grid has a frame's side strips and then its inner ones.
struct Strips {
  Level first;
  Level last;        ///< the same, unless the launch does two levels
  int turns;         ///< of the whole picture
  StripGroup sides;  ///< the first column of strips, and those after the inner ones
  StripGroup inner;  ///< clear of both sides, with aligned bands

  /// Cuts each frame into about `wanted` strips, in which a lane has `columns`.
  void cut(int levels, int columns, int wanted) {
    constexpr int kFewestTurns = 4;
    const int width = first.picture.width;
    const int step = strip_lanes(levels) * columns;
    const bool is_aligned = first.low.width % (columns / 2) == 0;
    const int clear = std::max(width - 1 - (kWarpSize - levels) * columns, 0) / step;
    const int inner_across = is_aligned ? clear : 0;
    const int sides_across = ceil_div(width, step) - inner_across;
    // The checks make a side strip's turns half as long again, and a launch waits for its slowest.
    constexpr int kInnerCost = 2;
    constexpr int kSideCost = 3;
    const auto group = [&](int across, int cost) {
      const int down = wanted * cost / (kInnerCost * inner_across + kSideCost * sides_across);
      const int strip_turns = std::max(ceil_div(turns, std::max(down, 1)), kFewestTurns);
      return StripGroup{across, ceil_div(turns, strip_turns), strip_turns};
    };
    sides = group(sides_across, kSideCost);
    inner = group(inner_across, kInnerCost);
  }
};

/// One warp's share of a launch on `kLevels` levels.
template <typename Bank, int kLevels, int kColumns>
class Strip {
 public:
  __device__ explicit Strip(const Strips& strips)
      : strips_(strips), is_clear_of_sides_(static_cast<int>(blockIdx.x) >= strips.sides.strips()) {
    const StripGroup group = is_clear_of_sides_ ? strips.inner : strips.sides;
    const int index = blockIdx.x - (is_clear_of_sides_ ? strips.sides.strips() : 0);
    const int column = index % group.across;
    const int columns_before = is_clear_of_sides_ ? 1 : column > 0 ? strips.inner.across : 0;
    left_ = (columns_before + column) * strip_lanes(kLevels) * kColumns;
    first_kept_ = index / group.across * group.turns;
    end_ = min(first_kept_ + group.turns, strips.turns);
  }

  __device__ LanePlace place() const {
    const int lane = static_cast<int>(threadIdx.x) - kLevels;
    const int x = left_ + lane * kColumns;
    const bool is_in = x >= 0 && x < strips_.first.picture.width;
    return {.frame = static_cast<int>(blockIdx.y),
            .x = x,
            .read_x = is_in ? x : 0,
            .writes = is_in && lane >= 0 && lane < strip_lanes(kLevels)};
  }

  /// The first turn whose results are kept.
  __device__ int first_kept() const { return first_kept_; }

  /// The turns before that fill each level's ColumnLifter.
  __device__ int first_turn() const { return first_kept() - Bank::kSteps * (kLevels + 1) / 2; }

  /// Calls `request(turn, slot, is_inner)` for each turn, to start its copies to one of `kSlots`
  /// slots, a power of two. Once they have arrived, calls `take` in the same way.
  template <int kSlots, typename Request, typename Take>
  __device__ void walk(const Request& request, const Take& take) const {
    // No turn reads or writes further than this many turns from its own rows.
    constexpr int kMargin = Bank::kSteps + kSlots;
    const int inner_end =
        is_clear_of_sides_ ? (strips_.first.picture.height >> kLevels) - kMargin : 0;
    const auto start = [&](int turn, bool is_inner) {
      if (turn < end_) request(turn, turn & (kSlots - 1), is_inner);
      end_copy_group();
    };
    // The tag makes two copies of the code, and the inner one loses its checks.
    const auto take_turn = [&](int turn, auto is_inner) {
      start(turn + kSlots - 1, is_inner);
      await_copy_groups<kSlots - 1>();
      take(turn, turn & (kSlots - 1), is_inner);
    };

    int turn = first_turn();
#pragma unroll 1
    for (int ahead = 0; ahead < kSlots - 1; ++ahead) start(turn + ahead, false);
    while (turn < end_) {
      if (turn < kMargin || turn >= inner_end) {
        take_turn(turn++, std::false_type());
      } else {
        for (const int stop = min(end_, inner_end); turn < stop; ++turn)
          take_turn(turn, std::true_type());
      }
    }
  }

 private:
  const Strips& strips_;
  bool is_clear_of_sides_;
  int left_;
  int first_kept_;
  int end_;
};

}  // namespace framepipe::kernels::cuda
