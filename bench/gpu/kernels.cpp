// Each stage on one plane or on whole frames, through the operator that `framepipe run` uses and in
// batches of the size that it would choose. Four batches of distinct frames make a run, so nothing
// is timed from the cache.

#include <fmt/core.h>

#include <algorithm>

#include "bench/gpu/benchmarks.h"
#include "bench/gpu/stage_run.h"
#include "bench/gpu/workloads.h"
#include "kernels/common/planes.h"
#include "pipeline/memory_plan.h"

namespace framepipe::bench {
namespace {

constexpr int kBatches = 4;
constexpr int kRuns = 7;

struct Size {
  int width;
  int height;
  int depth;
};

// Peers are timed at the first.
constexpr Size kSizes[] = {
    {3840, 2160, 8}, {3840, 2160, 10}, {1920, 1080, 8}, {5312, 2988, 8}, {2703, 1521, 8}};

/// One plane of one frame, in host memory.
struct HostPlane {
  Buffer memory;
  Plane plane;

  Plane without_margin(int margin) const {
    return kernels::region(plane, margin, margin, plane.width - 2 * margin,
                           plane.height - 2 * margin);
  }
};

class KernelBenchmark {
 public:
  KernelBenchmark(const Rig& rig, const Workload& workload, const FrameFormat& format)
      : rig_(rig),
        workload_(workload),
        stream_(rig.gpu.make_stream()),
        batch_(pipeline::frames_for_a_launch(format)),
        input_(make_batch(rig.gpu, format, kBatches * batch_, MemorySpace::kDevice)),
        spare_(make_batch(rig.gpu, format, input_.size(), MemorySpace::kDevice)) {
    (workload.on_sky ? rig.sky : rig.footage).fill(rig.gpu, input_);
  }

  void report(benchmark::State& state, bool with_peer) {
    StageRun stage(workload_.stage, rig_.gpu, input_, batch_);
    std::size_t bytes = frame_bytes(input_.format);
    for (const Batch& output : stage.outputs()) {
      stream_->clear(output.planes[0].data, output.planes[0].frame_stride * output.size());
      bytes += frame_bytes(output.format);
    }
    state.SetIterationTime(microseconds_per_frame([&] { stage.run(*stream_); }) / 1e6);
    state.counters["copy_us"] = microseconds_per_frame([&] { copy_batches(); });
    state.counters["least_copies"] =
        static_cast<double>(bytes) / static_cast<double>(2 * frame_bytes(input_.format));
    check_against_cpu(stage);
    if (with_peer && workload_.peer_ways) report_peers(state, stage);
  }

 private:
  double microseconds_per_frame(const std::function<void()>& work, int runs = kRuns) {
    const auto start = rig_.gpu.make_event();
    const auto end = rig_.gpu.make_event();
    std::vector<double> times;
    work();
    for (int run = 0; run < runs; ++run) {
      copy_batches();  // lets the host get ahead of the GPU, as it is in a real run
      stream_->record(*start);
      work();
      stream_->record(*end);
      end->synchronize();
      times.push_back(1000 * end->milliseconds_since(*start) / input_.size());
    }
    return median(times);
  }

  HostPlane luma_of(const Batch& batch, int frame) {
    const Plane luma = batch.planes[0].frame_range(frame, 1);
    const Buffer memory = rig_.cpu.allocate(MemorySpace::kHost, stacked_bytes(luma.shape(), 1));
    const Plane plane = stack_at(memory.get(), luma.shape(), 1);
    stream_->copy(luma, plane);
    stream_->synchronize();
    return {memory, plane};
  }

  void copy_batches() {
    for (int first = 0; first < input_.size(); first += batch_) {
      for (int plane = 0; plane < input_.format.plane_count(); ++plane) {
        const Plane& from = input_.planes[plane];
        stream_->copy_bytes(from.row<std::byte>(first, 0),
                            spare_.planes[plane].row<std::byte>(first, 0),
                            batch_ * from.frame_stride);
      }
    }
  }

  /// No time passes between these frames, so a smoothed stage holds the first one's estimates.
  int checked_frame(const StageRun& stage) const {
    return stage.keeps_state() ? 0 : input_.size() - 1;
  }

  void check_against_cpu(const StageRun& stage) {
    const int checked = checked_frame(stage);
    const Batch frame = make_batch(rig_.cpu, input_.format, 1, MemorySpace::kHost);
    stream_->copy_batch(input_.slice(checked, 1), frame);
    stream_->synchronize();
    StageRun expected(workload_.stage, rig_.cpu, frame, 1);
    expected.run(*rig_.cpu.make_stream());
    for (std::size_t i = 0; i < stage.outputs().size(); ++i) {
      const Batch& output = stage.outputs()[i];
      const double tolerance =
          output.format.coefficients ? 0.00002 * (1 << output.format.depth) : 1;
      require_close(luma_of(output, checked).plane, expected.outputs()[i].planes[0], tolerance,
                    "the GPU's");
    }
  }

  void report_peers(benchmark::State& state, const StageRun& stage) {
    const PeerSetup setup{rig_.gpu, static_cast<CudaStream&>(*stream_), input_.planes[0],
                          spare_.planes[0]};
    report_peer(state, stage, *make_npp_peer(setup));
    if (rig_.cvcuda) report_peer(state, stage, *make_cvcuda_peer(*rig_.cvcuda, setup));
  }

  /// Each way is timed once and checked. The fastest for each output is then timed as ours is.
  void report_peer(benchmark::State& state, const StageRun& stage, Peer& peer) {
    constexpr double kPeerTolerance = 2;  // NPP truncates, and does so between its two passes too
    const int checked = checked_frame(stage);
    const std::vector<Ways> outputs = workload_.peer_ways(peer);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (outputs[i].empty()) continue;
      const HostPlane ours = luma_of(stage.outputs()[i], checked);
      std::vector<double> trials;
      for (const Way& way : outputs[i]) {
        trials.push_back(microseconds_per_frame(way.run, 1));
        state.counters[fmt::format("trial_us/{}/{}/{}", i, way.peer, way.name)] = trials.back();
        require_close(luma_of(spare_, checked).without_margin(way.margin),
                      ours.without_margin(way.margin), kPeerTolerance,
                      fmt::format("{}'s ({})", way.peer, way.name));
      }
      const Way& fastest = outputs[i][std::ranges::min_element(trials) - trials.begin()];
      state.counters["peer_us/" + fastest.peer] += microseconds_per_frame(fastest.run);
    }
  }

  const Rig& rig_;
  const Workload& workload_;
  std::unique_ptr<Stream> stream_;
  int batch_;
  Batch input_;
  Batch spare_;
};

}  // namespace

void add_kernel_benchmarks(const Rig& rig) {
  for (const Workload& workload : all_workloads()) {
    for (const Size& size : kSizes) {
      FrameFormat format{.width = size.width,
                         .height = size.height,
                         .model = ColorModel::kGray,
                         .depth = size.depth,
                         .color = {.full_range = true}};
      if (workload.color) {
        format = with_pixel_format(format, "yuv420p").value();
        format.depth = size.depth;
        format.color = *workload.color;
      }
      add_benchmark(fmt::format("{}/{}x{}/{}", workload.name, size.width, size.height, size.depth),
                    [&rig, workload, format, with_peer = &size == kSizes](benchmark::State& state) {
                      KernelBenchmark(rig, workload, format).report(state, with_peer);
                    });
    }
  }
}

}  // namespace framepipe::bench
