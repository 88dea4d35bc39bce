#include "pipeline/preview/snapshots.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "core/log.h"
#include "pipeline/preview/picture.h"
#include "pipeline/preview/sheet.h"
#include "pipeline/worker.h"

namespace framepipe::pipeline {
namespace {

class PictureSink final : public encode::Sink {
 public:
  explicit PictureSink(Batch picture) : picture_(std::move(picture)) {}

  const FrameFormat& format() const override { return picture_.format; }
  std::string encoder_name() const override { return "none"; }
  void open() override {}
  void write(const Batch& batch) override { paste_picture(batch, picture_, 0, 0); }
  void drain(encode::Ending /*ending*/) override {}

 private:
  Batch picture_;
};

/// Prefers the CPU, which finishes one frame in less time than a GPU takes to start.
Settings settings_for_one_frame(Settings settings) {
  if (!settings.backend && settings.decoder != decode::DecoderChoice::kNvdec) {
    settings.backend = Backend::kCpu;
  }
  return settings;
}

/// A lone frame is shown wherever it was taken, even in a gap between fixes.
stages::Positions anywhere() {
  return {.may_exist = [] { return true; }, .of = [](const FrameInfo&) { return GeoPosition{}; }};
}

/// A graph for one frame of an input, and the slots of it to take pictures of.
class SnapshotGraph {
 public:
  SnapshotGraph(const Settings& settings, decode::InputOptions options)
      : decoder_(settings.decoder),
        input_(open_one_frame(std::move(options))),
        workers_(open_workers(settings_for_one_frame(settings))),
        graph_(input_->recording().format, *workers_.front().device,
               input_->recording().frame_rate.value(), anywhere()) {}

  Graph& graph() { return graph_; }
  int subject_count() const { return static_cast<int>(subjects_.size()); }
  void add_subject(std::string label, Graph::Slot slot) {
    subjects_.push_back({std::move(label), slot});
  }

  /// Adds each level after each stage of `chain`, and returns the last.
  std::vector<Graph::Slot> add_stages(const Chain& chain, std::vector<Graph::Slot> levels,
                                      const std::string& prefix) {
    for (const StageUse& use : chain) {
      levels = graph_.append({&use, 1}, levels);
      for (std::size_t i = 0; i < levels.size(); ++i) {
        const std::string level = levels.size() > 1 ? fmt::format(", level {}", i) : "";
        add_subject(fmt::format("{}{}{}", prefix, use.stage->name, level), levels[i]);
      }
    }
    return levels;
  }

  /// Once only.
  std::vector<Snapshot> take_snapshots(int long_side) {
    std::vector<Snapshot> snapshots;
    std::deque<PictureSink> sinks;
    std::vector<encode::Sink*> sink_pointers;
    for (const Subject& subject : subjects_) {
      const Graph::Slot slot = add_picture_steps(subject.slot, long_side);
      const Batch picture = make_picture(graph_.format(slot).width, graph_.format(slot).height, 0);
      graph_.add_tap({slot, picture.format, MemorySpace::kHost, picture.format.plane_count()});
      sink_pointers.push_back(&sinks.emplace_back(picture));
      snapshots.push_back({subject.label, picture});
    }

    Worker& worker = workers_.front();
    Executor executor(std::move(graph_));
    const auto source = input_->decode(*worker.device,
                                       {.decoder = decoder_,
                                        .threads = worker.threads,
                                        .frames_held = Scheduler::frames_held(*worker.device)},
                                       {});
    worker.scheduler->prepare(executor, {});
    if (worker.scheduler->run({executor, *source, sink_pointers}).frames == 0) {
      throw Error(fmt::format("{}: {}", input_->recording().path,
                              source->damage().value_or("there is no frame at that time")));
    }
    return snapshots;
  }

 private:
  struct Subject {
    std::string label;
    Graph::Slot slot;
  };

  static std::unique_ptr<decode::Input> open_one_frame(decode::InputOptions options) {
    options.trim = {.start_seconds = options.trim.start_seconds, .frames = 1};
    return decode::open_input(options);
  }

  /// Draws the slot's frame upright in RGB, with square pixels, and shrinks it if it is too large.
  Graph::Slot add_picture_steps(Graph::Slot slot, int long_side) {
    const FrameFormat stored = graph_.format(slot);
    FrameFormat rgb = picture_format(stored.width, stored.height);
    double width = stored.width * stored.pixel_aspect();
    double height = stored.height;
    if (stored.orientation.swaps_axes()) {
      std::swap(rgb.width, rgb.height);
      std::swap(width, height);
    }
    const double scale = std::min(1.0, long_side / std::max(width, height));
    const stages::Stage& stage = stage_named("resize");
    StageUse resize{&stage, Arguments(stage.parameters), "preview"};
    resize.arguments.set("width", std::max(1.0, std::round(scale * width)));
    resize.arguments.set("height", std::max(1.0, std::round(scale * height)));
    return graph_.append({&resize, 1}, {graph_.convert(slot, rgb)}).front();
  }

  decode::DecoderChoice decoder_;
  std::unique_ptr<decode::Input> input_;
  std::vector<Worker> workers_;
  Graph graph_;
  std::vector<Subject> subjects_;
};

}  // namespace

std::vector<Snapshot> snapshot_stages(const Config& config, const decode::InputOptions& input) {
  constexpr int kLongestPicture = 1920;
  constexpr int kLongestSheet = 3 * kLongestPicture;
  SnapshotGraph scene(config.settings, input);
  scene.add_subject("input", Graph::kInput);
  const std::vector<Graph::Slot> shared = scene.add_stages(config.chain, {Graph::kInput}, "");
  for (std::size_t i = 0; i < config.outputs.size(); ++i) {
    scene.add_stages(config.outputs[i].chain, shared, fmt::format("output {}: ", i));
  }
  const std::vector<Graph::Step>& steps = scene.graph().steps();
  const auto windowed = std::find_if(steps.begin(), steps.end(), [](const Graph::Step& step) {
    return step.meter() == nullptr && !step.op->window().is_empty();
  });
  if (windowed != steps.end()) {
    log::warn(
        "a preview is of one frame, so it does not show what {} takes from the frames around it; "
        "try `run` with --frames",
        scene.graph().stage_names()[windowed->stage]);
  }
  return scene.take_snapshots(
      std::min(kLongestPicture, kLongestSheet / sheet_columns(scene.subject_count())));
}

std::vector<Snapshot> snapshot_ends(const Config& config, const decode::InputOptions& input,
                                    int long_side) {
  SnapshotGraph scene(config.settings, input);
  Graph& graph = scene.graph();
  scene.add_subject("before", Graph::kInput);
  scene.add_subject("after",
                    graph.append(config.outputs.front().chain, graph.append(config.chain)).front());
  return scene.take_snapshots(long_side);
}

}  // namespace framepipe::pipeline
