#include "tests/pipeline/fakes.h"

#include <cstring>
#include <utility>

namespace framepipe::test {
namespace {

class CopyOperator final : public Operator {
 public:
  CopyOperator(const FrameFormat& format, std::size_t levels)
      : Operator(std::vector<OperatorOutput>(levels, {format})) {}

  void run(const Work& work) override {
    stage_fault().pass();
    for (const Batch& output : work.outputs) work.stream.copy_batch(work.inputs.front(), output);
  }
};

class DelayOperator final : public Operator {
 public:
  DelayOperator(const FrameFormat& format, Device& device)
      : Operator({{format}}), pool_(device.make_pool(device.space())) {
    held_ = allocate_batch(format, std::vector<FrameInfo>(1), device.space(), pool_, 1);
  }

  bool selects_frames() const override { return true; }

  void run(const Work& work) override {
    flush(work);
    const Batch last = work.inputs.front().slice(work.inputs.front().size() - 1, 1);
    work.stream.copy_batch(last, held_);
    work.stream.synchronize();  // the next call may be on another stream
    held_.frames = last.frames;
    is_holding_ = true;
  }

  void flush(const Work& work) override {
    stage_fault().pass();
    Batch& output = work.outputs.front();
    output = output.slice(0, is_holding_ ? 1 : 0);
    if (!is_holding_) return;
    work.stream.copy_batch(held_, output);
    output.frames = held_.frames;
  }

 private:
  BufferPool pool_;
  Batch held_;
  bool is_holding_ = false;
};

template <std::size_t kLevels>
std::unique_ptr<Operator> make_copy(const StageSetup& setup) {
  return std::make_unique<CopyOperator>(setup.input(), kLevels);
}

std::unique_ptr<Operator> make_delay(const StageSetup& setup) {
  return std::make_unique<DelayOperator>(setup.input(), setup.device);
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
  }
}

void SampleSink::drain(Ending how) {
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

StageUse delay_stage() {
  static const Stage stage{.name = "delay", .create = make_delay};
  return use_of(stage);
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
