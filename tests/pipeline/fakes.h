#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <vector>

#include "pipeline/config/chain.h"
#include "pipeline/engine/scheduler.h"
#include "tests/pipeline/lazy_device.h"

namespace framepipe::test {

inline constexpr FrameFormat kSmallFormat{
    .width = 32, .height = 8, .chroma_shift_x = 1, .chroma_shift_y = 1};

/// Flat frames whose samples are their index. A released frame is overwritten.
class CountingSource final : public FrameSource {
 public:
  explicit CountingSource(int frames) : frames_(frames) {}

  DecoderPlan plan() const override { return {}; }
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

/// Keeps the first sample of the last plane of each frame.
class SampleSink final : public Sink {
 public:
  const FrameFormat& format() const override { return kSmallFormat; }
  std::string encoder_name() const override { return "samples"; }
  void open() override { open_fault.pass(); }
  void write(const Batch& batch) override;
  void drain(Ending how) override;
  void commit() override { is_committed = true; }

  Fault open_fault;
  Fault write_fault;
  Fault drain_fault;
  std::vector<int> samples;
  std::optional<Ending> ending;
  bool is_committed = false;
};

/// Stages that only copy, so that they run on a LazyDevice too.
StageUse copy_stage();
/// Makes three levels.
StageUse split_stage();
/// Holds back the last frame of each batch: gives the one that it held before, if any.
StageUse delay_stage();

/// Passed by each `run` of those stages.
Fault& stage_fault();

/// `chain`, with all three planes of each of its levels delivered to the host.
Executor executor_with_host_taps(const FrameFormat& format, const Chain& chain, Device& device);

}  // namespace framepipe::test
