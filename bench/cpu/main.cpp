// Times the CPU kernels beside OpenCV on one 3840x2160 plane, and checks what each one computed.
// Rows are named WORK/DEPTHbit/CONTENDER/threads:N. Takes Google Benchmark's flags, such as
// --benchmark_filter=clahe and --benchmark_out=cpu.json.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <opencv2/core/utility.hpp>

#include "bench/cpu/workloads.h"
#include "core/cpu_device.h"
#include "tests/reference/compare.h"
#include "tests/reference/frames.h"

namespace framepipe::bench {
namespace {

/// Copies of the picture are taken in turn, so that, as in a video, no frame is still in the cache.
constexpr int kFrames = 6;

class Runner {
 public:
  bool all_right() const { return all_right_; }

  void measure(benchmark::State& state, const Workload& work, const Contender& contender,
               int threads) {
    stage(work);
    const std::unique_ptr<Device> device = open_cpu_device(threads);
    const std::unique_ptr<Stream> stream = device->make_stream();
    cv::setNumThreads(threads);
    const Step step = contender.prepare(*device, *stream);
    for (const Plane& output : outputs_[0]) stream->clear(output.data, output.frame_stride);

    int frame = 0;
    for ([[maybe_unused]] auto iteration : state) {
      step(inputs_[frame], outputs_[frame]);
      frame = (frame + 1) % kFrames;
    }

    state.SetItemsProcessed(state.iterations());
    for (std::size_t i = 0; i < expected_.size(); ++i) {
      const std::string fault = reference::describe_mismatch(
          reference::read_frame(outputs_[0][i], 0), expected_[i], contender.tolerance);
      if (fault.empty()) continue;
      all_right_ = false;
      state.SkipWithError(fault.c_str());
      return;
    }
  }

 private:
  /// Makes the frames and the reference's results, which a workload's rows share.
  void stage(const Workload& work) {
    if (staged_ == &work) return;
    staged_ = &work;
    const PlaneShape shape = work.plane.shape;
    reference::Random random(1);
    const reference::Image picture =
        reference::make_picture(work.content, shape.width, shape.height, work.plane.depth, random);
    expected_ = work.expect(picture);
    memory_.clear();
    for (int frame = 0; frame < kFrames; ++frame) {
      inputs_[frame] = make_plane(shape);
      reference::write_frame(picture, inputs_[frame], 0);
      outputs_[frame].resize(expected_.size());
      for (Plane& output : outputs_[frame])
        output = make_plane(
            {shape.width, shape.height, work.makes_floats ? SampleType::kF32 : shape.type});
    }
  }

  /// Its pages are touched here, so that no row pays for them.
  Plane make_plane(PlaneShape shape) {
    const std::size_t bytes = stacked_bytes(shape, 1);
    memory_.push_back(allocator_->allocate(MemorySpace::kHost, bytes));
    std::fill_n(memory_.back().get(), bytes, std::byte{});
    return stack_at(memory_.back().get(), shape, 1);
  }

  std::unique_ptr<Device> allocator_ = open_cpu_device(1);
  const Workload* staged_ = nullptr;
  std::vector<Buffer> memory_;
  std::array<Plane, kFrames> inputs_;
  std::array<std::vector<Plane>, kFrames> outputs_;
  std::vector<reference::Image> expected_;
  bool all_right_ = true;
};

void add_row(Runner& runner, const Workload& work, const Contender& contender, int threads) {
  const std::string name =
      fmt::format("{}/{}bit/{}/threads:{}", work.name, work.plane.depth, contender.name, threads);
  benchmark::RegisterBenchmark(
      name.c_str(),
      [&, threads](benchmark::State& state) { runner.measure(state, work, contender, threads); })
      ->Unit(benchmark::kMillisecond)
      ->UseRealTime()
      ->MeasureProcessCPUTime();
}

bool run_all() {
  const std::vector<Workload> shallow = cpu_workloads({{3840, 2160, SampleType::kU8}, 8});
  const std::vector<Workload> deep = cpu_workloads({{3840, 2160, SampleType::kU16}, 10});
  Runner runner;
  for (const std::vector<Workload>* workloads : {&shallow, &deep}) {
    for (const Workload& work : *workloads) {
      for (const Contender& contender : work.contenders) add_row(runner, work, contender, 1);
      add_row(runner, work, work.contenders.front(), 2);
    }
  }
  benchmark::AddCustomContext("opencv", cv::getVersionString());
  benchmark::RunSpecifiedBenchmarks();
  return runner.all_right();
}

}  // namespace
}  // namespace framepipe::bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  const bool all_right = framepipe::bench::run_all();
  benchmark::Shutdown();
  return all_right ? 0 : 1;
}
