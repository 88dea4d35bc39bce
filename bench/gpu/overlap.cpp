// Upload, gaussian, equalize and download through the real scheduler, with no codec in the way,
// beside the rate at which the same frames can be copied both ways at once.

#include "bench/gpu/benchmarks.h"
#include "bench/gpu/stage_run.h"
#include "bench/gpu/workloads.h"
#include "pipeline/memory_plan.h"
#include "tests/reference/frames.h"

namespace framepipe::bench {
namespace {

using namespace pipeline;

constexpr int kDistinctFrames = 16;
constexpr int kFrames = 960;
constexpr int kPasses = 5;

class PinnedSource final : public decode::FrameSource {
 public:
  explicit PinnedSource(const Batch& frames) : frames_(frames) {}

  decode::DecoderPlan plan() const override { return {"pinned frames"}; }
  std::optional<std::string> damage() const override { return std::nullopt; }

  std::optional<Batch> next() override {
    if (index_ == kFrames) return std::nullopt;
    Batch frame = frames_.slice(index_ % kDistinctFrames, 1);
    frame.frames[0] = {.index = index_, .pts = index_, .duration = 1};
    ++index_;
    return frame;
  }

 private:
  const Batch& frames_;
  int index_ = 0;
};

/// Looks at nothing but the last frame.
class LastFrameSink final : public encode::Sink {
 public:
  explicit LastFrameSink(const FrameFormat& format) : format_(format) {}

  const FrameFormat& format() const override { return format_; }
  std::string encoder_name() const override { return "none"; }
  void open() override {}
  void drain(encode::Ending /*ending*/) override {}

  void write(const Batch& batch) override {
    if (batch.frames.back().index != kFrames - 1) return;
    seconds = clock.seconds();
    luma = reference::read_frame(batch.planes[0], batch.size() - 1);
  }

  Stopwatch clock;
  double seconds = 0;
  reference::Image luma;

 private:
  FrameFormat format_;
};

double two_way_copy_fps(Device& gpu, const Batch& frames) {
  const Batch uploaded = make_batch(gpu, frames.format, frames.size(), MemorySpace::kDevice);
  const Batch resident = make_batch(gpu, frames.format, frames.size(), MemorySpace::kDevice);
  const Batch downloaded = make_batch(gpu, frames.format, frames.size(), MemorySpace::kHost);
  const auto up = gpu.make_stream();
  const auto down = gpu.make_stream();
  std::vector<double> rates;
  for (int pass = 0; pass < kPasses; ++pass) {
    const Stopwatch clock;
    for (int frame = 0; frame < kFrames; frame += frames.size()) {
      up->copy_batch(frames, uploaded);
      down->copy_batch(resident, downloaded);
    }
    up->synchronize();
    down->synchronize();
    rates.push_back(kFrames / clock.seconds());
  }
  return median(rates);
}

double scheduled_fps(Device& gpu, const Chain& chain, const Batch& frames, int streams,
                     const reference::Image& expected) {
  Graph graph(frames.format, gpu);
  graph.add_tap({graph.append(chain).front(), frames.format, MemorySpace::kHost,
                 frames.format.plane_count()});
  Executor executor(std::move(graph));
  Settings settings;
  settings.streams = streams;
  Scheduler scheduler(gpu);
  scheduler.prepare(executor,
                    choose_sizes(executor, settings, {kNoMemoryLimit, kNoMemoryLimit}, kFrames));

  std::vector<double> rates;
  for (int pass = 0; pass < kPasses; ++pass) {
    PinnedSource source(frames);
    LastFrameSink sink(frames.format);
    encode::Sink* const sinks[] = {&sink};
    scheduler.run({.executor = executor, .source = source, .sinks = sinks});
    require_close(sink.luma, expected, 0, "the last frame's");
    rates.push_back(kFrames / sink.seconds);
  }
  return median(rates);
}

/// The chain's result for the last frame, a stage at a time on one stream.
reference::Image last_frame_alone(Device& gpu, const Chain& chain, const Batch& frames) {
  const auto stream = gpu.make_stream();
  Batch frame = make_batch(gpu, frames.format, 1, MemorySpace::kDevice);
  stream->copy_batch(frames.slice((kFrames - 1) % kDistinctFrames, 1), frame);
  for (const StageUse& use : chain) {
    StageRun stage(use, gpu, frame, 1);
    stage.run(*stream);
    stream->synchronize();
    frame = stage.outputs().front();
  }
  return reference::download_frame(*stream, frame.planes[0], 0);
}

}  // namespace

void add_overlap_benchmark(const Rig& rig) {
  add_benchmark("overlap", [&rig](benchmark::State& state) {
    const Batch frames =
        make_batch(rig.gpu, *with_pixel_format({.width = 3840, .height = 2160}, "yuv420p"),
                   kDistinctFrames, MemorySpace::kHost);
    rig.footage.fill(rig.cpu, frames);
    const Chain chain{use_stage("gaussian"), use_stage("equalize")};
    const reference::Image expected = last_frame_alone(rig.gpu, chain, frames);
    const double three_streams = scheduled_fps(rig.gpu, chain, frames, 3, expected);
    state.SetIterationTime(1 / three_streams);
    state.counters["three_streams_fps"] = three_streams;
    state.counters["one_stream_fps"] = scheduled_fps(rig.gpu, chain, frames, 1, expected);
    state.counters["two_way_copy_fps"] = two_way_copy_fps(rig.gpu, frames);
  });
}

}  // namespace framepipe::bench
