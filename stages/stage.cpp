#include "stages/stage.h"

#include <deque>
#include <utility>
#include <vector>

// Each line names a function, NAME_stage(), that stages/NAME.cpp defines.
// clang-format off
#define FRAMEPIPE_STAGES(STAGE) \
  STAGE(gaussian)               \
  STAGE(pyramid)                \
  STAGE(equalize)               \
  STAGE(clahe)                  \
  STAGE(convolve)               \
  STAGE(box)                    \
  STAGE(dwt)                    \
  STAGE(idwt)                   \
  STAGE(denoise)                \
  STAGE(unsharp)                \
  STAGE(dehaze)                 \
  STAGE(adjust)                 \
  STAGE(tonemap)                \
  STAGE(lut)                    \
  STAGE(format)                 \
  STAGE(gray)                   \
  STAGE(crop)                   \
  STAGE(resize)                 \
  STAGE(stabilize)              \
  STAGE(mosaic)                 \
  STAGE(select)
// clang-format on

#define FRAMEPIPE_DECLARE_STAGE(name) Stage name##_stage();
#define FRAMEPIPE_LIST_STAGE(name) name##_stage(),

namespace framepipe::stages {
namespace {

std::deque<Stage>& unlisted_stages() {
  static std::deque<Stage> stages;
  return stages;
}

}  // namespace

FRAMEPIPE_STAGES(FRAMEPIPE_DECLARE_STAGE)

std::span<const Stage> all_stages() {
  static const std::vector<Stage> stages{FRAMEPIPE_STAGES(FRAMEPIPE_LIST_STAGE)};
  return stages;
}

void add_unlisted_stage(Stage stage) { unlisted_stages().push_back(std::move(stage)); }

const Stage* find_stage(std::string_view name) {
  for (const Stage& stage : all_stages()) {
    if (stage.name == name) return &stage;
  }
  for (const Stage& stage : unlisted_stages()) {
    if (stage.name == name) return &stage;
  }
  return nullptr;
}

}  // namespace framepipe::stages
