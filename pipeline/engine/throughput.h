#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/stopwatch.h"

namespace framepipe::pipeline {

/// In a Stopwatch's seconds.
struct Interval {
  double start = 0;
  double end = 0;

  double milliseconds() const { return 1000 * (end - start); }
};

struct StageTime {
  std::string name;
  double ms = 0;
};

/// The time that each part of the pipeline was busy. The parts overlap.
struct BusyTimes {
  double decode_ms = 0;  ///< spent getting frames from the decoder
  double upload_ms = 0;
  double compute_ms = 0;
  double download_ms = 0;
  double encode_ms = 0;  ///< of the slowest output
  std::vector<StageTime> stages;

  void add(const BusyTimes& more);

  /// `decode`, `upload`, `compute`, `download` or `encode`: the busiest.
  std::string bottleneck() const;
};

struct BatchRecord {
  std::int64_t batch = 0;
  std::int64_t first_frame = 0;
  int frames = 0;
  Interval whole;
  Interval gathering;  ///< decoding and uploading
  Interval running;    ///< the chain and its downloads
  Interval encoding;
  BusyTimes busy;
  double fps = 0;  ///< over the time since the batch before it ended
  double compute_fps = 0;
  double megapixels_per_s = 0;
  /// The longest that a frame which left with this batch took from its arrival to an output.
  double latency_ms = 0;
};

/// The latencies of a run's batches, in memory that does not grow with the run.
class Latencies {
 public:
  void add(double ms);

  /// It is within 1%. Both are 0 if there was no batch.
  double median_ms() const;
  double worst_ms() const { return worst_ms_; }

 private:
  std::map<int, std::int64_t> counts_;  ///< by the logarithm
  std::int64_t total_ = 0;
  double worst_ms_ = 0;
};

/// What charts need of a run's batches, in memory that does not grow with the run.
class BatchHistory {
 public:
  /// Consecutive batches, taken together.
  struct Step {
    double end = 0;
    std::int64_t frames = 0;
  };

  static constexpr std::size_t kMostSteps = 400;
  static constexpr std::size_t kMostRecords = 1024;

  /// Takes every batch, in order.
  void add(const BatchRecord& record);

  /// These cover the whole run. The last may have fewer batches than the others.
  const std::vector<Step>& steps() const { return steps_; }
  std::int64_t batches_per_step() const { return batches_per_step_; }

  /// The first batches, without their busy times.
  const std::vector<BatchRecord>& records() const { return records_; }

 private:
  std::vector<Step> steps_;
  std::int64_t batches_per_step_ = 1;
  std::vector<BatchRecord> records_;
};

/// `amount` a second; 0 if no time has passed.
inline double per_second(double amount, double seconds) {
  return seconds > 0 ? amount / seconds : 0;
}

}  // namespace framepipe::pipeline
