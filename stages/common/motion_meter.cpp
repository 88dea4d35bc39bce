#include "stages/common/motion_meter.h"

#include "kernels/motion/camera.h"

namespace framepipe::stages {
namespace {

class MotionMeter final : public Meter {
 public:
  explicit MotionMeter(const FrameFormat& format) : Meter(format, {.past = 1}), tracker_(format) {}

  std::size_t scratch_bytes(int frames) const override { return tracker_.scratch_bytes(frames); }
  std::size_t result_bytes() const override { return sizeof(kernels::MotionVotes); }
  bool keeps_state() const override { return true; }

  void run(const Work& work) override {
    const auto [frames, first] = work.window.around(work.outputs.front().size());
    tracker_.gather(work.stream, frames, first,
                    reinterpret_cast<kernels::MotionVotes*>(work.side_results), work.scratch);
  }

  void read_result(const std::byte* result, FrameInfo& frame) override {
    frame.motion = tracker_.fit(*reinterpret_cast<const kernels::MotionVotes*>(result));
  }

 private:
  kernels::CameraTracker tracker_;
};

}  // namespace

std::unique_ptr<Operator> create_motion_meter(const StageSetup& setup) {
  return std::make_unique<MotionMeter>(setup.input());
}

}  // namespace framepipe::stages
