#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "core/camera_motion.h"
#include "kernels/motion/field.h"

/// The camera's own motion from frame to frame: the shift, turn and scale that most of the picture
/// agrees on. The device picks blocks to vote, and the host fits them.
namespace framepipe::kernels {

/// Evenly spread blocks of one frame's field.
struct MotionVotes {
  static constexpr int kMaxVotes = 1024;

  bool is_cut;
  BlockMotion blocks[kMaxVotes];
};

/// An item for each vote.
struct GatherVotes {
  Motion motion;
  int columns;  ///< of votes
  int rows;
  MotionVotes* votes;

  FRAMEPIPE_HD void operator()(int frame, int item) const {
    const MotionField& field = motion.field;
    votes[frame].blocks[item] =
        field.at(frame, (2 * (item / columns) + 1) * field.rows / (2 * rows),
                 (2 * (item % columns) + 1) * field.columns / (2 * columns));
    if (item == 0) votes[frame].is_cut = motion.is_cut[frame];
  }
};

/// Serves one clip, whose frames it must see in order.
class CameraTracker {
 public:
  enum class Model { kSimilarity, kWithPerspective };

  CameraTracker(const FrameFormat& format, Model model);

  std::size_t scratch_bytes(int frames) const;

  /// Queues the votes of each of `frames` from `first` on, which is 1 unless they begin the clip.
  void gather(Stream& stream, std::span<const Batch> frames, int first, MotionVotes* votes,
              std::byte* scratch) const;

  /// Takes the next frame's votes, in host memory.
  CameraMotion fit(const MotionVotes& gathered);

 private:
  MotionSearch search_;
  FrameFormat format_;
  Model model_;
  int columns_;
  int rows_;
  /// For each vote, how well it has lately agreed with the fit. So a thing that drives into view
  /// does not become the background, even once it fills most of the picture.
  std::vector<float> trust_;
};

}  // namespace framepipe::kernels
