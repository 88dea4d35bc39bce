#include "tests/pipeline/fakes.h"

#include <cstring>
#include <utility>

#include "tests/pipeline/slit_scan.h"

namespace framepipe::test {
namespace {

using namespace pipeline;
using namespace stages;

class CopyOperator final : public Operator {
 public:
  CopyOperator(const FrameFormat& format, std::size_t levels)
      : Operator(std::vector<OperatorOutput>(levels, {format})) {}

  void run(const Work& work) override {
    stage_fault().pass();
    for (const Batch& output : work.outputs) work.stream.copy_batch(work.inputs.front(), output);
  }
};

class FirstSampleMeter final : public Meter {
 public:
  explicit FirstSampleMeter(const StageSetup& setup) : Meter(setup.input()) {}

  std::size_t result_bytes() const override { return 1; }

  void run(const Work& work) override {
    stage_fault().pass();
    meter_calls() += 'm';
    const Plane& last = work.inputs.front().planes[kSmallFormat.plane_count() - 1];
    for (int frame = 0; frame < last.frames; ++frame)
      work.stream.copy_bytes(last.row<std::byte>(frame, 0), work.side_results + frame, 1);
  }

  void read_results(const std::byte* results, std::span<FrameInfo> frames) override {
    for (FrameInfo& frame : frames) {
      meter_calls() += 'r';
      frame.sharpness = score_of(std::to_integer<int>(*results++));
    }
  }
};

class BestOfGroup final : public Selector {
 public:
  explicit BestOfGroup(const StageSetup& setup)
      : Selector(setup.input()), group_(setup.arguments.integer("group")) {}

  double group_seconds() const override { return 0; }

  Verdict judge(const FrameInfo& frame) override {
    const bool starts_group = seen_++ % group_ == 0;
    if (!starts_group && frame.sharpness <= best_) return Verdict::kDrop;
    best_ = frame.sharpness;
    return starts_group ? Verdict::kNewGroup : Verdict::kBest;
  }

 private:
  int group_;
  int seen_ = 0;
  std::optional<double> best_;
};

template <std::size_t kLevels>
std::unique_ptr<Operator> make_copy(const StageSetup& setup) {
  return std::make_unique<CopyOperator>(setup.input(), kLevels);
}

StageUse use_of(const Stage& stage) { return {&stage, Arguments(stage.parameters), "test"}; }

}  // namespace

std::optional<Batch> CountingSource::next() {
  constexpr int kOverwritten = 0xEE;
  if (before_frame) before_frame(made_);
  if (made_ == frames_) return std::nullopt;
  most_held = std::max(most_held, ++held_);

  const std::size_t bytes = frame_bytes(kSmallFormat);
  const Buffer memory(new std::byte[bytes], [this, bytes](std::byte* data) {
    std::memset(data, kOverwritten, bytes);
    --held_;
  });
  memory_.emplace_back(memory.get());
  std::memset(memory.get(), made_, bytes);
  Batch frame{.format = kSmallFormat, .frames = {{.index = made_, .pts = made_, .duration = 1}}};
  for (int plane = 0; plane < kSmallFormat.plane_count(); ++plane) {
    frame.planes[plane] = stack_at(memory.get(), kSmallFormat.plane_shape(plane), 1);
    frame.storage[plane] = memory;
  }
  ++made_;
  return frame;
}

void SampleSink::write(const Batch& batch) {
  write_fault.pass();
  for (int frame = 0; frame < batch.size(); ++frame) {
    samples.push_back(*batch.planes[kSmallFormat.plane_count() - 1].row<std::uint8_t>(frame, 0));
    for (int y = 0; y < kSmallFormat.height; ++y) columns += *batch.planes[0].row<char>(frame, y);
  }
}

void SampleSink::drain(encode::Ending how) {
  drain_fault.pass();
  ending = how;
}

StageUse copy_stage() {
  static const Stage stage{.name = "copy", .create = make_copy<1>};
  return use_of(stage);
}

StageUse split_stage() {
  static const Stage stage{.name = "split", .levels = LevelRole::kSplits, .create = make_copy<3>};
  return use_of(stage);
}

StageUse window_stage(WindowSize window) {
  static const Stage stage = slit_scan_stage();
  StageUse use = use_of(stage);
  use.arguments.set("past", 1.0 * window.past);
  use.arguments.set("future", 1.0 * window.future);
  return use;
}

StageUse best_stage(int group) {
  static const Stage stage{.name = "best",
                           .parameters = {{.name = "group"}},
                           .create = create_operator<BestOfGroup>,
                           .create_meter = create_operator<FirstSampleMeter>};
  StageUse use = use_of(stage);
  use.arguments.set("group", 1.0 * group);
  return use;
}

std::string& meter_calls() {
  static std::string calls;
  return calls;
}

Fault& stage_fault() {
  static Fault fault;
  return fault;
}

Executor executor_with_host_taps(const FrameFormat& format, const Chain& chain, Device& device) {
  Graph graph(format, device);
  for (const Graph::Slot level : graph.append(chain)) {
    graph.add_tap({level, format, MemorySpace::kHost, 3});
  }
  return Executor(std::move(graph));
}

}  // namespace framepipe::test
