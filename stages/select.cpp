#include <cmath>
#include <cstdint>
#include <optional>

#include "kernels/sharpness/sharpness.h"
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

class SharpnessMeter final : public Meter {
 public:
  explicit SharpnessMeter(const StageSetup& setup)
      : Meter(setup.input()),
        kernel_(setup.input()),
        intervals_(setup.arguments),
        keeps_first_(keeps_first(setup.arguments)) {}

  std::size_t scratch_bytes(int frames) const override { return kernel_.scratch_bytes(frames); }
  std::size_t result_bytes() const override { return kernel_.sums_bytes(); }
  bool keeps_state() const override { return true; }

  /// Outputs list the sharpness of every frame that is kept, even if it was not chosen for that.
  bool measures(std::span<const FrameInfo> frames) override {
    bool starts_interval = false;
    for (const FrameInfo& frame : frames) starts_interval |= intervals_.advance_to(frame);
    return starts_interval || !keeps_first_;
  }

  void run(const Work& work) override {
    kernel_.run(work.stream, work.inputs.front(), work.side_results, work.scratch);
  }

  void read_result(const std::byte* result, FrameInfo& frame) override {
    frame.sharpness = kernel_.score(result);
  }

 private:
  kernels::SharpnessKernel kernel_;
  Intervals intervals_;
  bool keeps_first_;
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

}  // namespace

Stage select_stage() {
  return {.name = "select",
          .summary = "Keeps one frame of each interval: the sharpest, or the first",
          .parameters = {{.name = "every",
                          .type = ValueType::kTime,
                          .default_value = 1.0,
                          .min = 0.001,
                          .max = 86400,
                          .unit = "seconds",
                          .help = "the length of an interval, counted from the first frame"},
                         {.name = "by",
                          .type = ValueType::kChoice,
                          .default_value = std::string("sharpness"),
                          .choices = {"sharpness", "first"},
                          .help = "which frame of an interval is kept"}},
          .levels = LevelRole::kPrecedes,
          .create = create_operator<IntervalSelector>,
          .create_meter = create_operator<SharpnessMeter>};
}

}  // namespace framepipe::stages
