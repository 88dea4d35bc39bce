#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <vector>

#include "decode/input.h"
#include "encode/sink.h"
#include "pipeline/engine/executor.h"
#include "pipeline/engine/throughput.h"

namespace framepipe::pipeline {

struct BatchSizes {
  int batch = 1;    ///< frames in a batch
  int streams = 1;  ///< lanes, and so batches in flight
};

/// What one run of a Scheduler connects: a source, a graph and its sinks.
struct LoopSetup {
  Executor& executor;
  decode::FrameSource& source;
  std::span<encode::Sink* const> sinks;  ///< one for each of the graph's taps
  /// Stopping it ends the run early. A failure stops it too, to end any wait of the source's.
  std::stop_source stop;
  Stopwatch clock;
  /// Called in order as each batch ends, from one thread. May be empty.
  std::function<void(const BatchRecord&)> on_batch;
  bool is_live = false;  ///< as Recording's
};

struct LoopTotals {
  std::int64_t frames = 0;
  std::int64_t duration = 0;          ///< of the frames, in their time base
  std::vector<std::int64_t> written;  ///< frames, for each sink
  BusyTimes busy;
  Latencies latencies;
  bool interrupted = false;
};

/// Overlaps decoding, copies, compute and encoding, in the same way on every back end.
///
/// Batches take the lanes in turn. The calling thread fills a free lane from the source and
/// queues its work. Each sink has a thread, which waits for its own delivery's event and writes. A
/// last thread waits for them all, reports the batch and frees the lane.
///
/// A batch that needs a side result from the GPU pauses on its lane while the next one is gathered
/// and queued, so that the GPU does not run dry while the host waits.
///
/// A live feed's batch leaves at its first frame's deadline, with the frames that have come by
/// then.
class Scheduler {
 public:
  explicit Scheduler(Device& device) : device_(device) {}

  /// The most frames of a source that a run holds at once.
  static int frames_held(const Device& device);

  /// Takes all the memory that `executor` needs. Lanes and their buffers are kept from the last
  /// call if they suit. Throws OutOfMemory, and then has no lanes.
  void prepare(Executor& executor, BatchSizes sizes);

  /// Opens the sinks, writes every frame and, unless there was none, drains them all and then
  /// commits them. On a failure in any thread it stops the others, waits for the device, commits
  /// nothing, and throws the first error. What was written of a live feed then stays.
  ///
  /// A feed's run goes on without a pipe whose reader has gone, so long as it has another sink.
  LoopTotals run(const LoopSetup& setup);

 private:
  Device& device_;
  int capacity_ = 0;
  std::vector<std::unique_ptr<Lane>> lanes_;
};

}  // namespace framepipe::pipeline
