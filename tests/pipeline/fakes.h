#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/config/chain.h"
#include "pipeline/engine/scheduler.h"
#include "tests/pipeline/lazy_device.h"

namespace framepipe::test {

inline constexpr FrameFormat kSmallFormat{
    .width = 32, .height = 8, .chroma_shift_x = 1, .chroma_shift_y = 1};

/// Flat frames whose samples are their index. A released frame is overwritten.
class CountingSource final : public decode::FrameSource {
 public:
  explicit CountingSource(int frames) : frames_(frames) {}

  decode::DecoderPlan plan() const override { return {}; }
  std::optional<Batch> next() override;
  std::optional<std::string> damage() const override { return std::nullopt; }

  std::function<void(int index)> before_frame;
  int most_held = 0;

 private:
  int frames_;
  int made_ = 0;
  std::atomic<int> held_ = 0;
  std::vector<std::unique_ptr<std::byte[]>> memory_;
};

/// Keeps the first sample of the last plane of each frame, and the first column of its luma.
class SampleSink final : public encode::Sink {
 public:
  const FrameFormat& format() const override { return kSmallFormat; }
  std::string encoder_name() const override { return "samples"; }
  void open() override { open_fault.pass(); }
  void write(const Batch& batch) override;
  void drain(encode::Ending how) override;
  void commit() override { is_committed = true; }

  Fault open_fault;
  Fault write_fault;
  Fault drain_fault;
  std::vector<int> samples;
  std::string columns;
  std::optional<encode::Ending> ending;
  bool is_committed = false;
};

/// Stages that only copy, so that they run on a LazyDevice too.
pipeline::StageUse copy_stage();
/// Makes three levels.
pipeline::StageUse split_stage();
/// A slit scan.
pipeline::StageUse window_stage(stages::WindowSize window);
/// Keeps, of each `group` frames, the first with the highest `score_of` its last plane's sample.
pipeline::StageUse best_stage(int group);

inline int score_of(int sample) { return sample * 7 % 5; }

/// Gains an `m` for each batch that `best_stage` measures, and an `r` for each result that it
/// reads.
std::string& meter_calls();

/// Passed by each `run` of those stages, but for the slit scan.
Fault& stage_fault();

/// `chain`, with all three planes of each of its levels delivered to the host.
pipeline::Executor executor_with_host_taps(const FrameFormat& format, const pipeline::Chain& chain,
                                           Device& device);

}  // namespace framepipe::test
