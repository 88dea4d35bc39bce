#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "framepipe/status.h"
#include "pipeline/memory_plan.h"

namespace framepipe::pipeline {

std::string_view status_name(RunStatus status);
std::string_view backend_name(Backend backend);

struct OutputSummary {
  std::string path;
  std::string encoder;
  std::int64_t frames = 0;
  std::vector<encode::DroppedStream> dropped_streams;
  std::optional<std::int64_t> frames_without_position;  ///< of a video's images
  std::vector<encode::SkippedEncoder> skipped_encoders;
  std::int64_t bytes = 0;
  std::optional<std::int64_t> bit_rate;  ///< of a video, over the time that the input plays
  std::optional<encode::Transmission> transmission;  ///< to an address
};

/// What became of one input.
struct Summary {
  std::string input;
  RunStatus status = RunStatus::kOk;
  std::optional<std::string> error;  ///< why it failed, or how it is damaged
  std::exception_ptr failure;
  bool is_live = false;
  std::int64_t frames = 0;
  std::int64_t frames_dropped = 0;  ///< of a live feed, in order to keep up with it
  double median_latency_ms = 0;
  double worst_latency_ms = 0;
  double seconds = 0;        ///< from opening the input to closing the outputs
  double video_seconds = 0;  ///< how long the frames play
  std::optional<Backend> backend;
  std::string device;
  std::string decoder;
  bool decoded_on_device = false;
  bool decoded_by_nvdec = false;
  BatchSizes sizes;
  std::vector<OutputSummary> outputs;
  BusyTimes busy;
  MemoryAmount peak_memory;

  /// `error`, after the input's name unless it has that already.
  std::optional<std::string> error_naming_input() const;

  /// True if it failed because the config does not suit it.
  bool is_usage_error() const;

  /// False unless frames went all the way through.
  bool has_times() const { return frames > 0 && status != RunStatus::kFailed; }

  double fps() const { return per_second(static_cast<double>(frames), seconds); }
  double realtime() const { return per_second(video_seconds, seconds); }

  /// What would lift the bottleneck.
  std::string advice() const;
};

/// Follows a run. Calls come from several threads, but never overlap. `position` is the input's
/// among the run's.
class RunObserver {
 public:
  virtual ~RunObserver() = default;

  virtual void on_start(int /*position*/, const media::Recording& /*recording*/) {}
  virtual void on_batch(int /*position*/, const std::string& /*input*/,
                        const BatchRecord& /*record*/) {}
  virtual void on_summary(int /*position*/, const Summary& /*summary*/) {}
};

}  // namespace framepipe::pipeline
