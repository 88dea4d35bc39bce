#pragma once

#include <deque>
#include <optional>
#include <span>

#include "core/camera_motion.h"
#include "core/format.h"

/// Chooses the path of a steady camera that looks into the real one's picture.
///
/// For each frame it plans the path through all the frames ahead, and keeps only the first step. A
/// plan has as little acceleration as it can, while its view stays near the real one's and never
/// reaches an edge. A steady pan has no acceleration, and so is followed with no lag.
namespace framepipe::kernels {

/// Where the steady camera looks within a frame.
struct SteadyView {
  FramePoint centre = 0;
  double roll = 0;  ///< in radians
};

struct PathStep {
  CameraMotion motion;
  double duration = 1;  ///< since the frame before, in frames at the clip's rate
};

/// Serves one clip, whose frames it must see in order.
class SteadyPath {
 public:
  /// `zoom` is above 1. What lasts much less than `time_constant` frames is taken for shake.
  SteadyPath(const FrameFormat& format, double zoom, double time_constant);

  /// `steps` are for the next frame and for as many after it as are known.
  SteadyView next(std::span<const PathStep> steps);

 private:
  struct PastView {
    SteadyView view;
    double age = 0;  ///< in frames
  };

  /// Stands in for the motion that is not known around a blank, blurred or flashed frame. So the
  /// path goes on through those, and only a cut between two scenes that can be followed ends it.
  class GapFiller {
   public:
    /// Takes the first of `steps`, and returns its motion; empty at a cut.
    std::optional<CameraMotion> take(std::span<const PathStep> steps);

   private:
    CameraMotion usual_;
    bool was_measured_ = true;
  };

  SteadyView plan(std::span<const PathStep> steps) const;

  /// How far the view's centre can go along each axis, at that roll.
  FramePoint room_at(double roll) const;

  FramePoint half_size_;
  double zoom_;
  double time_constant_;
  double max_roll_;
  GapFiller gaps_;
  std::deque<PastView> past_;  ///< up to two, as they lie in the latest frame
};

}  // namespace framepipe::kernels
