#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>

#include "decode/demux/demuxed.h"

namespace framepipe::decode {

/// The packets of a live feed that wait for the decoder, and the rule for when a frame has waited
/// too long. A feed cannot be slowed down, so what the run cannot keep up with must go.
///
/// It has no thread and no clock of its own. Every time is in `steady_seconds`.
class Backlog {
 public:
  static constexpr std::size_t kMostBytes = std::size_t{64} << 20;

  /// `video` is that stream's index, and `seconds_per_frame` is its usual step.
  Backlog(int video, double seconds_per_frame, double most_wait);

  /// Takes an item that has its `arrival`. If the decoder is far behind, this drops the video up to
  /// the latest key frame, and keeps the other tracks.
  void push(Demuxed item);

  bool empty() const { return items_.empty(); }
  Demuxed pop();

  /// Says that the run has started. What has piled up by then is the price of starting and no sign
  /// of a slow chain, so it gets time to be worked off.
  void begin(double now);

  bool is_overdue(double arrival, double now) const { return now - arrival > allowed_wait(now); }

  /// True if the sender must wait. That is only asked of one that sends a recording faster than it
  /// plays, of which nothing is dropped.
  bool is_full() const { return is_download_ && bytes_ > kMostBytes; }

  std::int64_t frames_dropped() const { return frames_dropped_; }

 private:
  bool is_video(const Demuxed& item) const;
  bool is_key(const Demuxed& item) const;
  double allowed_wait(double now) const;
  double seconds_received() const;
  void look_for_download(double now);
  void shed(double now);
  void drop_video_before(std::size_t end);

  const int video_;
  const double seconds_per_frame_;
  const double most_wait_;
  std::deque<Demuxed> items_;
  std::size_t bytes_ = 0;
  std::int64_t frames_received_ = 0;
  std::int64_t frames_dropped_ = 0;
  std::int64_t gap_ = 0;  ///< frames dropped since the last that was popped
  bool needs_key_ = false;
  bool is_download_ = false;
  std::optional<double> first_arrival_;
  std::optional<double> begun_;
  double head_start_ = 0;
};

}  // namespace framepipe::decode
