#pragma once

#include <string>

#include "stages/stage.h"

/// A stage that shows every frame of its window, and so any that is wrong or out of place.
///
/// Row r of the first plane is taken from the frame `r - past` frames away, and is zero if the clip
/// has no such frame. All other samples are the frame's own. It only copies, so it runs on any
/// device.
namespace framepipe::test {

class SlitScan final : public stages::Operator {
 public:
  explicit SlitScan(const stages::StageSetup& setup)
      : stages::Operator({{setup.input(), stages::planes_from(1, setup.input())}},
                         {setup.arguments.integer("past"), setup.arguments.integer("future")}) {}

  void run(const stages::Work& work) override {
    const Plane& target = work.outputs.front().planes[0];
    for (int frame = 0; frame < target.frames; ++frame) {
      for (int y = 0; y < target.height; ++y) {
        const int offset = y - window().past;
        auto* row = target.row<std::byte>(frame, y);
        if (const Batch* source = work.window.find(frame, offset <= window().future ? offset : 0)) {
          work.stream.copy_bytes(source->planes[0].row<std::byte>(0, y), row, target.row_bytes());
        } else {
          work.stream.clear(row, target.row_bytes());
        }
      }
    }
  }
};

inline stages::Stage slit_scan_stage() {
  return {.name = "slit_scan",
          .parameters = {{.name = "past", .type = ValueType::kInteger, .default_value = 3.0},
                         {.name = "future", .type = ValueType::kInteger, .default_value = 20.0}},
          .create = stages::create_operator<SlitScan>};
}

/// What the stage makes of `clip`, whose frames and rows lie end to end.
inline std::string slit_scanned(const std::string& clip, int frame_bytes, int row_bytes,
                                stages::WindowSize window = {3, 20}) {
  std::string result = clip;
  const int frames = static_cast<int>(clip.size()) / frame_bytes;
  for (int frame = 0; frame < frames; ++frame) {
    for (int y = 0; y <= window.past + window.future; ++y) {
      const int source = frame + y - window.past;
      result.replace(frame * frame_bytes + y * row_bytes, row_bytes,
                     source >= 0 && source < frames
                         ? clip.substr(source * frame_bytes + y * row_bytes, row_bytes)
                         : std::string(row_bytes, '\0'));
    }
  }
  return result;
}

}  // namespace framepipe::test
