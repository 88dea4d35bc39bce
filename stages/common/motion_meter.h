#pragma once

#include <cstddef>
#include <span>

#include "kernels/motion/camera.h"
#include "stages/stage.h"

namespace framepipe::stages {

/// Gives each frame its `FrameInfo::motion`.
class MotionMeter : public Meter {
 public:
  using Model = kernels::CameraTracker::Model;

  explicit MotionMeter(const StageSetup& setup, Model model = Model::kSimilarity)
      : Meter(setup.input(), {.past = 1}), tracker_(setup.input(), model) {}

  std::size_t scratch_bytes(int frames) const override { return tracker_.scratch_bytes(frames); }
  std::size_t result_bytes() const override { return sizeof(kernels::MotionVotes); }
  bool keeps_state() const override { return true; }

  void run(const Work& work) override;
  void read_results(const std::byte* results, std::span<FrameInfo> frames) override;

 private:
  kernels::CameraTracker tracker_;
};

}  // namespace framepipe::stages
