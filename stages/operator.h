#pragma once

#include <algorithm>
#include <bitset>
#include <cstddef>
#include <optional>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include "core/batch.h"
#include "core/stream.h"

/// What a stage becomes once its input's format is known. An Operator makes frames from frames, and
/// may look at a window of their neighbours. A Meter measures frames, and a Selector drops some.
///
/// None of them allocates, keeps or waits for a frame. They say what they need, and the pipeline's
/// executor does that for them.
namespace framepipe::stages {

using PlaneSet = std::bitset<kMaxPlanes>;

/// The planes of `format` from `first` on.
inline PlaneSet planes_from(int first, const FrameFormat& format) {
  PlaneSet planes;
  for (int plane = first; plane < format.plane_count(); ++plane) planes.set(plane);
  return planes;
}

/// Empty if `format` has no alpha.
inline PlaneSet alpha_plane(const FrameFormat& format) {
  return planes_from(format.color_planes(), format);
}

/// A rectangle of a picture as it is shown, in pixels.
struct Region {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;
};

/// One of the batches that an operator makes.
struct OperatorOutput {
  FrameFormat format;
  /// Planes that are the first input's own, which the operator does not write.
  PlaneSet shared_planes;
  /// For a level of a pyramid, its blur in input pixels.
  double sigma = 0;
  /// The part of the first input that it shows, at any scale; empty for all of it. An image's focal
  /// length and projection follow from this.
  std::optional<Region> region;
  /// False if no such part describes it, as when it is tiled or warped.
  bool is_one_view = true;
  /// True if that part moves from frame to frame, so that the camera's gyro no longer describes it.
  bool steers_view = false;
};

/// The batch that an operator fills as `output`, for the frames of its first input. Planes that are
/// not shared come from `pool`, with room for `capacity` frames.
inline Batch allocate_output(const OperatorOutput& output, const Batch& input, BufferPool& pool,
                             int capacity) {
  Batch batch{.format = output.format, .space = input.space, .frames = input.frames};
  for (int plane = 0; plane < output.format.plane_count(); ++plane) {
    if (output.shared_planes[plane]) {
      batch.share_plane(plane, input);
    } else {
      batch.allocate_plane(plane, pool, capacity);
    }
  }
  return batch;
}

/// How many frames before and after its own an operator reads to make one frame.
struct WindowSize {
  int past = 0;
  int future = 0;

  bool is_empty() const { return past == 0 && future == 0; }
};

/// The input frames around those that an operator is to make. Each is a batch of one, with its
/// time and side results, and they need not lie side by side in memory.
///
/// `frame` counts the frames of the outputs from 0. `offset` is from `-past` to `future`, and 0
/// gives the input frame that the output frame is made for.
class FrameWindow {
 public:
  FrameWindow() = default;

  /// `frames` are in order, and `frames[first]` is the one for the outputs' frame 0.
  FrameWindow(WindowSize size, std::span<const Batch> frames, int first)
      : size_(size), frames_(frames), first_(first) {}

  /// Null if that lies before the clip's first frame or after its last.
  const Batch* find(int frame, int offset) const {
    const int index = index_of(frame, offset);
    return index >= 0 && index < std::ssize(frames_) ? &frames_[index] : nullptr;
  }

  /// As `find`, with the clip's first and last frames repeated beyond its ends.
  const Batch& nearest(int frame, int offset) const {
    return frames_[std::clamp(index_of(frame, offset), 0, static_cast<int>(frames_.size()) - 1)];
  }

  struct Stretch {
    std::span<const Batch> frames;
    int first;  ///< the one for the outputs' frame 0
  };

  /// Every frame that the clip has within the windows of the outputs' first `count`.
  Stretch around(int count) const {
    const int begin = std::max(index_of(0, -size_.past), 0);
    const int end =
        std::min(index_of(count - 1, size_.future) + 1, static_cast<int>(frames_.size()));
    return {frames_.subspan(begin, end - begin), first_ - begin};
  }

 private:
  int index_of(int frame, int offset) const {
    // A frame further off may be at hand, but only for some batch sizes.
    if (offset < -size_.past || offset > size_.future)
      throw std::logic_error("an operator read a frame outside its window");
    return first_ + frame + offset;
  }

  WindowSize size_;
  std::span<const Batch> frames_;
  int first_ = 0;
};

/// One batch's worth of work. All memory is the caller's, in the device's space, with aligned rows.
struct Work {
  Stream& stream;
  /// Read-only. An operator that has a window gets none, and reads `window`.
  std::span<const Batch> inputs;
  /// The frames to make, at least one, for each of `Operator::outputs`.
  std::span<const Batch> outputs;
  /// At least `Operator::scratch_bytes` of uninitialized memory, aligned as a plane is.
  std::byte* scratch = nullptr;
  FrameWindow window;
  /// For a Meter to fill: `result_bytes` for each frame, in its own order, aligned as a plane is.
  std::byte* side_results = nullptr;
};

/// A stage made ready for one input format on one device. It serves one clip: `run` is called from
/// one thread, in batch order, though on any of the device's streams.
class Operator {
 public:
  virtual ~Operator() = default;

  const std::vector<OperatorOutput>& outputs() const { return outputs_; }

  /// The frames come out `future` frames late. Only an operator with one input may have a window,
  /// and it must be the same on every level of a pyramid, so that the levels stay in step.
  WindowSize window() const { return window_; }

  /// Never less for more frames.
  virtual std::size_t scratch_bytes(int /*frames*/) const { return 0; }

  /// Queues the work on its stream.
  virtual void run(const Work& work) = 0;

  /// True if it remembers anything from batch to batch, and so cannot serve a second clip.
  virtual bool keeps_state() const { return false; }

 protected:
  explicit Operator(std::vector<OperatorOutput> outputs, WindowSize window = {})
      : outputs_(std::move(outputs)), window_(window) {}

 private:
  std::vector<OperatorOutput> outputs_;
  WindowSize window_;
};

/// Passes frames on as they are, and adds a side result to each one's FrameInfo.
///
/// `run` writes raw results on the device. The executor fetches them, and calls `read_results`
/// before any later operator sees those frames.
class Meter : public Operator {
 public:
  /// The size of one frame's raw result.
  virtual std::size_t result_bytes() const = 0;

  /// Called for each batch in order. False lets its frames pass with no result.
  virtual bool measures(std::span<const FrameInfo> /*frames*/) { return true; }

  /// Called for each measured batch in order. `results` are in host memory.
  virtual void read_results(const std::byte* results, std::span<FrameInfo> frames) = 0;

 protected:
  explicit Meter(const FrameFormat& format, WindowSize window = {})
      : Operator({{format, planes_from(0, format)}}, window) {}
};

/// What a Selector makes of one frame.
enum class Verdict {
  kDrop,     ///< the group's best frame stays so
  kBest,     ///< the frame is its group's best so far
  kNewGroup  ///< the last group is complete, and the frame begins another
};

/// Divides the frames into groups, and keeps the best of each. It judges them by their times and
/// side results alone. The executor holds the best frame so far, and gives it when its group ends.
class Selector : public Operator {
 public:
  /// Called for each frame in order. The first is held, whatever the verdict.
  virtual Verdict judge(const FrameInfo& frame) = 0;

  /// Called after the last frame. False drops the frame that is held, where true gives it.
  virtual bool finish() { return true; }

  /// How long a group lasts; 0 if that depends on the footage.
  virtual double group_seconds() const = 0;

  /// It touches no samples, so it has nothing to queue.
  void run(const Work& /*work*/) final {}
  bool keeps_state() const final { return true; }

 protected:
  explicit Selector(const FrameFormat& format) : Operator({{format}}) {}
};

}  // namespace framepipe::stages
