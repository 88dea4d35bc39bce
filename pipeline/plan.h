#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "pipeline/files/targets.h"
#include "pipeline/worker.h"

namespace framepipe::pipeline {

/// All that one input needs on one worker, worked out before a frame is read or a file is made.
/// Every error that can be known is thrown from the constructor.
class Plan {
 public:
  struct Output {
    Target target;
    std::unique_ptr<encode::Sink> sink;
  };

  using SinkMaker =
      std::function<std::unique_ptr<encode::Sink>(const encode::SinkSetup&, int level)>;

  /// With no targets, every output's chain runs and its frames are discarded. The input and the
  /// worker must outlive the plan. Sinks write files, unless `make_own_sink` is given.
  Plan(const Config& config, decode::Input& input, const std::vector<Target>& targets,
       Worker& worker, const SinkMaker& make_own_sink = {});

  const Executor& executor() const { return *executor_; }
  const std::vector<Output>& outputs() const { return outputs_; }
  decode::DecoderPlan decoder() const { return source_->plan(); }
  BatchSizes sizes() const { return sizes_; }

  /// True if each frame is passed on at once, and false if the plan is for throughput.
  bool has_low_latency() const { return low_latency_; }

  /// True if a stage on the way to any output keeps only some of the frames.
  bool selects_frames() const;

  /// The most that the run takes, not counting what software encoders allocate for themselves.
  MemoryAmount memory() const;

  /// Takes the lanes' and the rings' memory. If the machine has less than it seemed to, shrinks the
  /// batch size and stream count, unless the user set them.
  void reserve_memory();

  /// Call it once, after `reserve_memory`. `stop` must be the one that the input was opened with.
  LoopTotals run(std::stop_source stop, Stopwatch clock,
                 std::function<void(const BatchRecord&)> on_batch);

  /// After `run`: what is wrong with the input, if anything.
  std::optional<std::string> damage() const { return source_->damage(); }
  std::int64_t frames_dropped() const { return source_->frames_dropped(); }

 private:
  /// Makes only the sinks that `outputs_` lacks, so that it can be called again.
  Graph build_graph(const Config& config, const std::vector<Target>& targets,
                    const SinkMaker& make_own_sink);
  void allot_memory();
  bool drop_largest_stand_in();
  decode::DecoderPlan choose_decoder(MemoryAmount room);

  const Settings& settings_;
  decode::Input& input_;
  Worker& worker_;
  bool low_latency_;
  std::shared_ptr<encode::Notices> notices_ = std::make_shared<encode::Notices>();
  std::vector<Output> outputs_;
  std::optional<Executor> executor_;
  MemoryAmount fixed_memory_;  ///< the operators', the rings' and the sinks'
  BatchSizes sizes_;
  std::unique_ptr<decode::FrameSource>
      source_;  ///< last, since its threads offer packets to the sinks
};

}  // namespace framepipe::pipeline
