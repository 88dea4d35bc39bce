#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "kernels/stabilize/path.h"
#include "kernels/stabilize/warp.h"
#include "stages/common/motion_meter.h"
#include "stages/stage.h"

namespace framepipe::stages {
namespace {

/// The path looks this many of its time constants ahead, so that the frame which comes into view
/// hardly stirs it.
constexpr double kTimeConstantsAhead = 3;

OperatorOutput zoomed_in(const FrameFormat& format, double zoom) {
  Region whole{.width = format.width, .height = format.height};
  if (format.orientation.swaps_axes()) std::swap(whole.width, whole.height);
  const auto margin = [&](int side) {
    return static_cast<int>(std::lround(side * (1 - 1 / zoom) / 2));
  };
  const int x = std::min(margin(whole.width), (whole.width - 1) / 2);
  const int y = std::min(margin(whole.height), (whole.height - 1) / 2);
  return {.format = format,
          .region = Region{x, y, whole.width - 2 * x, whole.height - 2 * y},
          .steers_view = true};
}

class StabilizeOperator final : public Operator {
 public:
  explicit StabilizeOperator(const StageSetup& setup)
      : StabilizeOperator(setup, setup.arguments.number("zoom"),
                          setup.arguments.number("smooth") * setup.frame_rate) {}

  bool keeps_state() const override { return true; }

  void run(const Work& work) override {
    const Batch& output = work.outputs.front();
    for (int frame = 0; frame < output.size(); ++frame) {
      const kernels::SteadyView view = path_.next(steps_from(work.window, frame));
      warper_.run(work.stream, work.window.nearest(frame, 0), output.slice(frame, 1), view);
      last_seconds_ = output.frames[frame].seconds;
    }
  }

 private:
  StabilizeOperator(const StageSetup& setup, double zoom, double frames_ahead)
      : Operator({zoomed_in(setup.input(), zoom)},
                 {.future = std::max(static_cast<int>(std::lround(frames_ahead)), 1)}),
        frame_rate_(setup.frame_rate),
        path_(setup.input(), zoom, frames_ahead / kTimeConstantsAhead),
        warper_(setup.input(), zoom, setup.device) {}

  std::vector<kernels::PathStep> steps_from(const FrameWindow& frames, int frame) const {
    std::vector<kernels::PathStep> steps;
    double seconds = last_seconds_;
    for (int offset = 0; offset <= window().future; ++offset) {
      const Batch* found = frames.find(frame, offset);
      if (found == nullptr) break;
      const FrameInfo& info = found->frames.front();
      // A gap is a dropped frame, but a small unevenness is only the container's coarse clock.
      const double duration = (info.seconds - std::exchange(seconds, info.seconds)) * frame_rate_;
      steps.push_back({info.motion.value(), std::max(std::round(duration), 1.0)});
    }
    return steps;
  }

  double frame_rate_;
  double last_seconds_ = 0;
  kernels::SteadyPath path_;
  kernels::Warper warper_;
};

}  // namespace

Stage stabilize_stage() {
  return {.name = "stabilize",
          .summary = "Takes the shake out of the camera's motion, and keeps its pans and turns",
          .parameters = {{.name = "smooth",
                          .type = ValueType::kTime,
                          .default_value = 1.0,
                          .min = 0.1,
                          .max = 10,
                          .unit = "seconds",
                          .help = "how far it looks ahead; longer takes out slower sway too"},
                         {.name = "zoom",
                          .default_value = 1.14,
                          .min = 1.01,
                          .max = 2,
                          .help = "how much it magnifies, which is its room to move"}},
          .levels = LevelRole::kPrecedes,
          .create = create_operator<StabilizeOperator>,
          .create_meter = create_operator<MotionMeter>};
}

}  // namespace framepipe::stages
