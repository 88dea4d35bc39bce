#pragma once

#include <limits>
#include <stop_token>
#include <utility>

#include "core/stopwatch.h"
#include "media/ffmpeg.h"

namespace framepipe::av {

/// Ends FFmpeg's waits for the network, on a request to stop or when their time is up. Only the
/// thread that waits may call it.
class Interrupt {
 public:
  static constexpr double kNoLimit = std::numeric_limits<double>::infinity();

  explicit Interrupt(std::stop_token stop) : stop_(std::move(stop)) {}
  Interrupt(const Interrupt&) = delete;
  Interrupt& operator=(const Interrupt&) = delete;

  /// Gives the coming calls this long in all.
  void allow(double seconds) { deadline_ = steady_seconds() + seconds; }

  bool has_expired() const { return deadline_ != kNoLimit && steady_seconds() >= deadline_; }
  bool is_due() const { return stop_.stop_requested() || has_expired(); }

  AVIOInterruptCB callback() {
    return {[](void* self) -> int { return static_cast<Interrupt*>(self)->is_due(); }, this};
  }

 private:
  std::stop_token stop_;
  double deadline_ = kNoLimit;
};

}  // namespace framepipe::av
