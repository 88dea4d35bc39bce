#include <cmath>
#include <optional>

#include "kernels/sharpness/sharpness.h"
#include "stages/stage.h"

namespace framepipe {
namespace {

/// An interval's best frame is known only once the next interval starts, so the best so far is
/// held back, in a copy on the device.
class SelectOperator final : public Operator {
 public:
  explicit SelectOperator(const StageSetup& setup)
      : Operator({{setup.input()}}),
        every_(setup.arguments.number("every")),
        keeps_first_(setup.arguments.text("by") == "first"),
        meter_(setup.input(), setup.device),
        held_is_free_(setup.device.make_event()) {
    BufferPool pool = setup.device.make_pool(setup.device.space());
    held_ = allocate_batch(setup.input(), {FrameInfo{}}, setup.device.space(), pool, 1);
  }

  std::size_t scratch_bytes(int frames) const override { return meter_.scratch_bytes(frames); }
  bool selects_frames() const override { return true; }

  void run(const Work& work) override {
    Batch input = work.inputs.front();
    Batch& output = work.outputs.front();
    if (!start_seconds_) start_seconds_ = input.frames.front().seconds;
    if (keeps_first_ && interval_ == interval_of(input.frames.back())) {
      output = output.slice(0, 0);
      return;
    }
    const std::vector<double> scores = meter_.measure(work.stream, input, work.scratch);
    work.stream.wait(*held_is_free_);

    int kept = 0;
    std::optional<int> leader;  // empty while the held frame leads
    const auto best = [&] { return leader ? input.slice(*leader, 1) : held_; };
    for (int frame = 0; frame < input.size(); ++frame) {
      input.frames[frame].sharpness = scores[frame];
      const std::int64_t interval = interval_of(input.frames[frame]);
      const bool starts_interval = !interval_ || interval > *interval_;
      if (starts_interval) {
        if (interval_) copy_frame(work.stream, best(), output, kept++);
        interval_ = interval;
      }
      if (starts_interval || (!keeps_first_ && scores[frame] > best_score_)) {
        leader = frame;
        best_score_ = scores[frame];
      }
    }
    if (leader) copy_frame(work.stream, best(), held_, 0);
    work.stream.record(*held_is_free_);
    output = output.slice(0, kept);
  }

  void flush(const Work& work) override {
    Batch& output = work.outputs.front();
    if (!interval_) {
      output = output.slice(0, 0);
      return;
    }
    work.stream.wait(*held_is_free_);
    copy_frame(work.stream, held_, output, 0);
    interval_.reset();
  }

 private:
  std::int64_t interval_of(const FrameInfo& frame) const {
    // A frame on a boundary starts the next interval, though its time is rounded down.
    constexpr double kSlackSeconds = 1e-6;
    return std::llround(std::floor((frame.seconds - *start_seconds_ + kSlackSeconds) / every_));
  }

  static void copy_frame(Stream& stream, const Batch& frame, Batch& target, int position) {
    stream.copy_batch(frame, target.slice(position, 1));
    target.frames[position] = frame.frames.front();
  }

  double every_;
  bool keeps_first_;
  SharpnessMeter meter_;
  Batch held_;
  std::unique_ptr<Event> held_is_free_;  ///< the last stream to use `held_` is done with it
  std::optional<double> start_seconds_;
  std::optional<std::int64_t> interval_;  ///< the held frame's; empty if none is held
  double best_score_ = 0;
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
          .create = create_operator<SelectOperator>};
}

}  // namespace framepipe
