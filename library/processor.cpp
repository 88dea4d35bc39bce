#include "framepipe/processor.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "kernels/convert/samples.h"
#include "library/foreign_streams.h"
#include "library/public_types.h"

namespace framepipe {
namespace {

pipeline::Worker open_worker_for(const ArrayFormat& input, pipeline::Settings settings) {
  settings.backend = input.gpu ? Backend::kCuda : Backend::kCpu;
  settings.devices = {input.gpu.value_or(0)};
  return std::move(pipeline::open_workers(settings).front());
}

double checked_fps(double fps) {
  library::check_timing({}, fps);
  return fps;
}

FrameFormat with_layout(FrameFormat format, Layout layout) {
  if (format.model == ColorModel::kRgb) format.layout = layout;
  return format;
}

}  // namespace

/// One lane, driven from the caller's thread: with no codecs to overlap, it needs no scheduler.
class Processor::State {
 public:
  State(const ConfigSource& source, const ArrayFormat& input, double fps)
      : config_(library::read_config_without_outputs(source)),
        input_(input),
        given_format_(library::frame_format_of(input)),
        fps_(checked_fps(fps)),
        worker_(open_worker_for(input, config_.settings)),
        lane_(*worker_.device),
        idle_(worker_.device->make_event()),
        executor_(build_graph()) {
    for (const pipeline::Graph::Tap& tap : executor_->graph().taps()) {
      outputs_.push_back(
          library::array_format_of(with_layout(tap.format, Layout::kPlanar), input.gpu));
    }
    most_frames_held_ = executor_->graph().timing(result_slot()).frames_held;
    config_.settings.streams = 1;
    largest_batch_ =
        pipeline::choose_sizes(*executor_, config_.settings, worker_.room, std::nullopt).batch;
  }

  ~State() {
    try {
      idle_->synchronize();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // The caller's own stream reports a GPU that has failed.
    }
  }

  const ArrayFormat& input() const { return input_; }
  int most_frames_held() const { return most_frames_held_; }
  const std::vector<ArrayFormat>& outputs() const { return outputs_; }
  bool makes_levels() const { return !config_.outputs.front().level_sigmas.empty(); }

  int process(const ArrayView& input, std::span<const ArrayView> outputs,
              const ProcessOptions& options) {
    const Plane source = library::plane_of(input, input_, "the input");
    return deliver_to(outputs, input.frames, options, [&](const auto& deliver) {
      if (!executor_) {
        idle_->synchronize();
        executor_.emplace(build_graph());
      }
      make_room(input.frames);
      for (int first = 0; first < input.frames && !options.stop.stop_requested();
           first += capacity_) {
        lane_.start_batch();
        Batch batch = gather(source.frame_range(first, std::min(capacity_, input.frames - first)));
        deliver(executor_->run(lane_, std::move(batch), capacity_));
      }
    });
  }

  int finish(std::span<const ArrayView> outputs, const ProcessOptions& options) {
    if (next_index_ == 0) return 0;
    const int due = executor_->frames_due(result_slot());
    const int written = deliver_to(outputs, due, options, [&](const auto& deliver) {
      while (executor_->needs_flush()) {
        lane_.start_batch();
        deliver(executor_->flush(lane_, capacity_));
      }
    });
    next_index_ = 0;
    if (executor_->keeps_state()) {
      idle_->synchronize();
      executor_.reset();
    }
    return written;
  }

 private:
  pipeline::Graph build_graph() const {
    Device& device = *worker_.device;
    pipeline::Graph graph(with_layout(given_format_, Layout::kPlanar), device, fps_);
    for (const pipeline::Graph::Slot level : graph.append(config_.chain)) {
      graph.add_tap({level, with_layout(graph.format(level), Layout::kPacked), device.space(), 1});
    }
    return graph;
  }

  /// The first level's, with which the others keep in step.
  pipeline::Graph::Slot result_slot() const { return executor_->graph().taps().front().slot; }

  /// Grows the lane's buffers, and only so far as the calls need.
  void make_room(int frames) {
    const int wanted = std::min(frames, largest_batch_);
    if (wanted <= capacity_) return;
    idle_->synchronize();
    lane_.reserve(executor_->footprint(wanted));
    capacity_ = wanted;
  }

  Batch gather(const Plane& source) {
    std::vector<FrameInfo> frames(source.frames);
    for (FrameInfo& frame : frames) {
      const std::int64_t index = next_index_++;
      frame = {index, index, 1, static_cast<double>(index) / fps_};
    }
    const MemorySpace space = worker_.device->space();
    Batch batch = allocate_batch(executor_->graph().format(pipeline::Graph::kInput), frames, space,
                                 lane_.pools().work, capacity_);
    kernels::gather_frames(lane_.stream(), {given_format_, space, {source}, {}, std::move(frames)},
                           batch);
    return batch;
  }

  /// Runs `work` in the order of the caller's stream. It hands its deliveries to the function that
  /// it is given, which copies them to `outputs`. Returns the frames that each got.
  template <typename Work>
  int deliver_to(std::span<const ArrayView> outputs, int least_room, const ProcessOptions& options,
                 const Work& work) {
    const std::vector<Plane> targets = planes_of(outputs);
    check_room(targets, least_room);
    Stream& stream = lane_.stream();
    int written = 0;
    library::wait_for_stream(stream, options.stream);
    try {
      work([&](const std::vector<pipeline::Delivery>& deliveries) {
        const int count = deliveries.front().batch.size();
        check_room(targets, written + count);
        for (std::size_t i = 0; count > 0 && i < targets.size(); ++i) {
          stream.copy(deliveries[i].batch.planes[0], targets[i].frame_range(written, count));
        }
        written += count;
      });
    } catch (...) {
      stream.synchronize();  // the caller may now free what is still being written
      throw;
    }
    stream.record(*idle_);
    library::hold_back_stream(options.stream, stream);
    return written;
  }

  std::vector<Plane> planes_of(std::span<const ArrayView> outputs) const {
    if (outputs.size() != outputs_.size()) {
      throw UsageError(fmt::format("the chain needs {}, and got {}",
                                   text::counted(std::ssize(outputs_), "output"), outputs.size()));
    }
    std::vector<Plane> planes;
    planes.reserve(outputs.size());
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      planes.push_back(library::plane_of(outputs[i], outputs_[i], "an output"));
    }
    return planes;
  }

  static void check_room(std::span<const Plane> targets, int frames) {
    for (const Plane& target : targets) {
      if (target.frames >= frames) continue;
      throw UsageError(fmt::format("an output has room for {}, and needs {}",
                                   text::counted(target.frames, "frame"), frames));
    }
  }

  pipeline::Config config_;
  ArrayFormat input_;
  FrameFormat given_format_;
  double fps_;
  pipeline::Worker worker_;
  pipeline::Lane lane_;
  std::unique_ptr<Event> idle_;  ///< after all that is queued
  std::optional<pipeline::Executor>
      executor_;  ///< made anew for each clip, if the chain keeps state
  std::vector<ArrayFormat> outputs_;
  int most_frames_held_ = 0;
  int largest_batch_ = 0;
  int capacity_ = 0;
  std::int64_t next_index_ = 0;
};

Processor::Processor(const ConfigSource& config, const ArrayFormat& input, double fps)
    : state_(std::make_unique<State>(config, input, fps)) {}
Processor::Processor(Processor&&) noexcept = default;
Processor& Processor::operator=(Processor&&) noexcept = default;
Processor::~Processor() = default;

const ArrayFormat& Processor::input() const { return state_->input(); }

int Processor::most_frames_held() const { return state_->most_frames_held(); }

const std::vector<ArrayFormat>& Processor::outputs() const { return state_->outputs(); }

bool Processor::makes_levels() const { return state_->makes_levels(); }

int Processor::process(const ArrayView& input, std::span<const ArrayView> outputs,
                       const ProcessOptions& options) {
  return state_->process(input, outputs, options);
}

int Processor::finish(std::span<const ArrayView> outputs, const ProcessOptions& options) {
  return state_->finish(outputs, options);
}

}  // namespace framepipe
