#pragma once

#include <array>
#include <deque>
#include <optional>
#include <vector>

#include "encode/h26x/group.h"

namespace framepipe::encode::h26x {

FrameLayout lay_out_frame(const FrameFormat& format);

/// Takes frames as they are shown, and gives them back in groups, ready to code: with key frames at
/// scene cuts, coarse motion toward their references, and an offset of the quantizer for each cell.
/// What it decides depends on the frames alone, and never on how they were batched.
class Lookahead {
 public:
  /// The most frames that it holds at once, if groups are taken as soon as they are ready.
  static int most_frames(const Settings& settings);

  Lookahead(const Settings& settings, Device& device);

  /// Queues a copy of one frame of `batch`, which must last until `wait`.
  void push(const Batch& batch, int index);
  void wait() const { queue_.wait(); }

  /// After the last frame.
  void finish();

  /// The next group, once enough of what follows it is known. Its frames are complete, for any
  /// stream to read.
  std::optional<Group> pop();

 private:
  struct Arrival {
    Frame frame;
    bool starts_scene = false;
  };

  void analyse_arrivals();
  void form_group();
  void measure_motion(const FrameSet& frames);
  std::vector<FrameCosts> download_costs(const FrameSet& frames);
  void propagate();

  /// The pictures of one layer of `group`, or all of them.
  FrameSet frames_of(const Group& group, std::optional<int> layer = std::nullopt) const;

  Settings settings_;
  FrameLayout layout_;
  BufferPool pool_;
  Buffer downloaded_costs_;
  std::deque<Arrival> arrivals_;  ///< in no group yet
  int analysed_ = 0;              ///< how many of those are known to start a scene or not
  std::deque<Group> groups_;
  Frame last_analysed_;
  Frame last_anchor_;
  /// Of the last few frames: the share of their cost that the frame before did not save.
  std::array<double, 6> novelties_{};
  std::int64_t frames_pushed_ = 0;
  std::int64_t last_key_ = 0;
  bool is_finished_ = false;
  WorkQueue queue_;
};

}  // namespace framepipe::encode::h26x
