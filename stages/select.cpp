#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "kernels/sharpness/sharpness.h"
#include "stages/common/motion_meter.h"
#include "stages/common/spaced_selector.h"
#include "stages/stage.h"

namespace framepipe::stages {
namespace {

/// Cuts a clip into intervals of equal length, counted from its first frame.
class Intervals {
 public:
  explicit Intervals(const Arguments& arguments) : seconds_(arguments.number("every")) {}

  double seconds() const { return seconds_; }

  /// Takes the next frame. True if it is the first of an interval.
  bool advance_to(const FrameInfo& frame) {
    // A frame on a boundary starts the next interval, though its time is rounded down.
    constexpr double kSlackSeconds = 1e-6;
    if (!start_) start_ = frame.seconds;
    const std::int64_t interval =
        std::llround(std::floor((frame.seconds - *start_ + kSlackSeconds) / seconds_));
    if (interval <= current_) return false;
    current_ = interval;
    return true;
  }

 private:
  double seconds_;
  std::optional<double> start_;
  std::int64_t current_ = -1;
};

bool keeps_first(const Arguments& arguments) { return arguments.text("by") == "first"; }

void read_sharpness(const kernels::SharpnessKernel& kernel, const std::byte* sums,
                    std::span<FrameInfo> frames) {
  for (FrameInfo& frame : frames) {
    frame.sharpness = kernel.score(sums);
    sums += kernel.sums_bytes();
  }
}

class SharpnessMeter final : public Meter {
 public:
  explicit SharpnessMeter(const StageSetup& setup)
      : Meter(setup.input()),
        kernel_(setup.input()),
        intervals_(setup.arguments),
        measures_all_(!keeps_first(setup.arguments) || setup.arguments.has("distance")) {}

  std::size_t scratch_bytes(int frames) const override { return kernel_.scratch_bytes(frames); }
  std::size_t result_bytes() const override { return kernel_.sums_bytes(); }
  bool keeps_state() const override { return true; }

  /// Outputs list the sharpness of every frame that is kept, even if it was not chosen for that.
  bool measures(std::span<const FrameInfo> frames) override {
    bool starts_interval = false;
    for (const FrameInfo& frame : frames) starts_interval |= intervals_.advance_to(frame);
    return starts_interval || measures_all_;
  }

  void run(const Work& work) override {
    kernel_.run(work.stream, work.inputs.front(), work.side_results, work.scratch);
  }

  void read_results(const std::byte* results, std::span<FrameInfo> frames) override {
    read_sharpness(kernel_, results, frames);
  }

 private:
  kernels::SharpnessKernel kernel_;
  Intervals intervals_;
  bool measures_all_;
};

/// One meter for both, since a batch pauses on a GPU once for each meter. Its results are the
/// motion of all the frames, and then their sharpness.
class MotionAndSharpnessMeter final : public MotionMeter {
 public:
  explicit MotionAndSharpnessMeter(const StageSetup& setup)
      : MotionMeter(setup, Model::kWithPerspective), kernel_(setup.input()) {}

  std::size_t scratch_bytes(int frames) const override {
    return std::max(MotionMeter::scratch_bytes(frames), kernel_.scratch_bytes(frames));
  }

  std::size_t result_bytes() const override {
    return MotionMeter::result_bytes() + kernel_.sums_bytes();
  }

  void run(const Work& work) override {
    MotionMeter::run(work);
    const Batch& batch = work.outputs.front();  // its planes are the input's own
    kernel_.run(work.stream, batch, work.side_results + sums_offset(batch.frames), work.scratch);
  }

  void read_results(const std::byte* results, std::span<FrameInfo> frames) override {
    MotionMeter::read_results(results, frames);
    read_sharpness(kernel_, results + sums_offset(frames), frames);
  }

 private:
  std::size_t sums_offset(std::span<const FrameInfo> frames) const {
    return frames.size() * MotionMeter::result_bytes();
  }

  kernels::SharpnessKernel kernel_;
};

class IntervalSelector final : public Selector {
 public:
  explicit IntervalSelector(const StageSetup& setup)
      : Selector(setup.input()),
        intervals_(setup.arguments),
        keeps_first_(keeps_first(setup.arguments)) {}

  double group_seconds() const override { return intervals_.seconds(); }

  Verdict judge(const FrameInfo& frame) override {
    const bool starts_interval = intervals_.advance_to(frame);
    if (!starts_interval && (keeps_first_ || frame.sharpness <= best_)) return Verdict::kDrop;
    best_ = frame.sharpness;
    return starts_interval ? Verdict::kNewGroup : Verdict::kBest;
  }

 private:
  Intervals intervals_;
  bool keeps_first_;
  std::optional<double> best_;
};

std::unique_ptr<Operator> create_select_meter(const StageSetup& setup) {
  if (setup.arguments.has("overlap")) return std::make_unique<MotionAndSharpnessMeter>(setup);
  return std::make_unique<SharpnessMeter>(setup);
}

std::unique_ptr<Operator> create_selector(const StageSetup& setup) {
  const Arguments& arguments = setup.arguments;
  const Preference preference = keeps_first(arguments) ? Preference::kFirst : Preference::kSharpest;
  if (arguments.has("overlap"))
    return select_by_overlap(setup, arguments.number("overlap"), preference);
  if (arguments.has("distance"))
    return select_by_distance(setup, arguments.number("distance"), preference);
  return std::make_unique<IntervalSelector>(setup);
}

}  // namespace

Stage select_stage() {
  return {.name = "select",
          .summary = "Keeps the sharpest or the first frame, at steps of time, distance or overlap",
          .parameters = {{.name = "every",
                          .type = ValueType::kTime,
                          .default_value = 1.0,
                          .min = 0.001,
                          .max = 86400,
                          .unit = "seconds",
                          .help = "the length of an interval, counted from the first frame"},
                         {.name = "distance",
                          .min = 0.01,
                          .max = 100'000,
                          .unit = "metres",
                          .help = "in place of every: from one kept frame's position to the next"},
                         {.name = "overlap",
                          .min = 0.05,
                          .max = 0.99,
                          .help = "in place of every: the share of the picture that one kept frame "
                                  "has in common with the next"},
                         {.name = "by",
                          .type = ValueType::kChoice,
                          .default_value = std::string("sharpness"),
                          .choices = {"sharpness", "first"},
                          .help = "which frame is kept at each step"}},
          .alternatives = {"every", "distance", "overlap"},
          .levels = LevelRole::kPrecedes,
          .create = create_selector,
          .create_meter = create_select_meter};
}

}  // namespace framepipe::stages
