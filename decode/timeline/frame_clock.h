#pragma once

#include <cstdint>
#include <optional>

#include "core/batch.h"
#include "decode/video_traits.h"
#include "media/recording.h"

namespace framepipe::decode {

/// Gives decoded frames their index and times, and drops those outside the trim. A frame lasts
/// until the next one, so each is held until that is known. A live feed's frames cannot wait, and
/// get the usual duration.
class FrameClock {
 public:
  /// `lead` is the time by which other tracks start before the video. `declared_end` is where the
  /// container says that the video ends.
  FrameClock(const media::Recording& recording, const VideoTraits& video, std::int64_t lead,
             std::optional<std::int64_t> declared_end);

  /// Takes the next decoded frame, and returns the one before it, or if live that frame itself, if
  /// that is wanted. The frame gets the next index, or `least_index` if that is higher.
  std::optional<Batch> push(Batch frame, std::int64_t least_index);

  /// Returns the last frame, when no more will come.
  std::optional<Batch> flush();

  /// True once a frame after the trim's end has come.
  bool is_past_end() const { return is_past_end_; }
  std::int64_t next_index() const { return next_index_; }
  std::int64_t frames_kept() const { return frames_kept_; }

  // These two are on the input's timeline, and are known once a frame has been returned.
  std::int64_t origin() const { return origin_; }  ///< becomes 0 in the outputs
  std::int64_t end() const { return end_; }        ///< of the frame last returned

 private:
  std::int64_t rising_pts(std::int64_t pts);
  std::optional<Batch> release(std::int64_t end);

  const media::Recording& recording_;
  const VideoTraits& video_;
  const std::int64_t lead_;
  const std::optional<std::int64_t> declared_end_;
  std::optional<std::int64_t> first_pts_;
  std::optional<std::int64_t> last_pts_;
  std::int64_t next_index_ = 0;
  std::int64_t frames_kept_ = 0;
  std::int64_t origin_ = 0;
  std::int64_t end_ = 0;
  std::optional<Batch> held_;
  bool is_past_end_ = false;
  bool has_warned_ = false;
};

}  // namespace framepipe::decode
