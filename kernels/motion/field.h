#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/stream.h"
#include "kernels/common/scratch.h"

/// Finds where each block of a frame lies in another frame, coarse to fine, to a small part of a
/// pixel. search.h has the kernels, and camera.h fits the camera's own motion to the result.
///
/// The encoders have a search of their own. They want the vector that costs the fewest bits, in
/// integers that every back end agrees on, where this wants the true one and how sure it is.
namespace framepipe::kernels {

struct Displacement {
  float x = 0;
  float y = 0;
};

/// What is known of one block, in the pixels of its level.
struct alignas(16) BlockMotion {
  static constexpr int kSide = 8;

  Displacement vector;  ///< to its place in the other frame
  /// The middle of what was matched, with samples at whole positions. That is the block itself,
  /// unless it had to move inward to be seen in both frames.
  float x;
  float y;
  /// How the texture is directed, as a structure tensor whose trace is 1, so `yy` is `1 - xx`. A
  /// lone edge says nothing of motion along it.
  float xx;
  float xy;
  float texture;     ///< the mean squared gradient, where the range of samples is 1
  float confidence;  ///< from 0, for a flat block or a poor match, to 1
};

/// The blocks of one level, for each pair of frames.
struct MotionField {
  int shift = 0;  ///< the level's pixels are 2^shift of the frame's
  int columns = 0;
  int rows = 0;
  BlockMotion* blocks = nullptr;

  /// Past an edge, the block at that edge.
  FRAMEPIPE_HD BlockMotion& at(int pair, int row, int column) const {
    return blocks[(std::int64_t{pair} * rows + std::clamp(row, 0, rows - 1)) * columns +
                  std::clamp(column, 0, columns - 1)];
  }

  /// The vector at a pixel of the frame, in the frame's pixels.
  FRAMEPIPE_HD Displacement at_pixel(int pair, int y, int x) const {
    const Displacement vector =
        at(pair, (y >> shift) / BlockMotion::kSide, (x >> shift) / BlockMotion::kSide).vector;
    const auto scale = static_cast<float>(1 << shift);
    return {vector.x * scale, vector.y * scale};
  }
};

/// Pairs each of `count` consecutive frames with each of its neighbours. Pairs are numbered frame
/// by frame, and within a frame from its earliest neighbour on.
struct FramePairs {
  int frames = 0;  ///< all that are at hand
  int first = 0;
  int count = 0;
  int past = 0;
  int future = 0;

  FRAMEPIPE_HD int neighbours() const { return past + future; }
  FRAMEPIPE_HD int size() const { return count * neighbours(); }
  FRAMEPIPE_HD int frame_of(int pair) const { return first + pair / neighbours(); }

  /// Below 0 if the clip has no such frame.
  FRAMEPIPE_HD int neighbour_of(int pair) const {
    const int offset = pair % neighbours() - past;
    const int neighbour = frame_of(pair) + offset + (offset >= 0 ? 1 : 0);
    return neighbour < frames ? neighbour : -1;
  }
};

/// What a search leaves in its scratch memory.
struct Motion {
  MotionField field;
  /// For each pair: whether the neighbour is missing, or shows another scene. Its field then means
  /// nothing.
  const bool* is_cut = nullptr;
};

class MotionSearch {
 public:
  /// The field is that of the finest level whose longer side is at most `max_side`.
  MotionSearch(const FrameFormat& format, int max_side);

  /// With no blocks.
  MotionField field_shape() const { return field_of(finest_); }

  /// For `frames` frames, with that many neighbours each.
  std::size_t scratch_bytes(int frames, int neighbours) const;

  /// Queues the search. `frames` are batches of one, as many as `pairs` has at hand.
  Motion run(Stream& stream, std::span<const Batch> frames, const FramePairs& pairs,
             std::byte* scratch_memory) const;

 private:
  struct Buffers;

  int coarsest() const { return static_cast<int>(levels_.size()) - 1; }
  MotionField field_of(int level) const;
  Buffers lay_out(Scratch& scratch, const FramePairs& pairs) const;
  void make_pyramids(Stream& stream, std::span<const Batch> frames, const Buffers& buffers) const;

  std::vector<PlaneShape> levels_;  ///< from the frame's own size on
  int finest_;
  int depth_;
};

}  // namespace framepipe::kernels
