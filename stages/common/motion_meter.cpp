#include "stages/common/motion_meter.h"

namespace framepipe::stages {

void MotionMeter::run(const Work& work) {
  const auto [frames, first] = work.window.around(work.outputs.front().size());
  tracker_.gather(work.stream, frames, first,
                  reinterpret_cast<kernels::MotionVotes*>(work.side_results), work.scratch);
}

void MotionMeter::read_results(const std::byte* results, std::span<FrameInfo> frames) {
  const auto* votes = reinterpret_cast<const kernels::MotionVotes*>(results);
  for (FrameInfo& frame : frames) frame.motion = tracker_.fit(*votes++);
}

}  // namespace framepipe::stages
