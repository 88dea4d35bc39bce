// Runs the example under "Add a stage" in docs/architecture.md, which the build takes from the
// page.
#include "tests/reference/image.h"
#include "tests/stages/stage_fixture.h"

namespace framepipe::stages {

Stage smear_stage();

}  // namespace framepipe::stages

namespace framepipe::test {
namespace {

class DocumentedStage : public StageTest {
 protected:
  static void SetUpTestSuite() {
    if (stages::find_stage("smear") == nullptr) stages::add_unlisted_stage(stages::smear_stage());
  }
};
FRAMEPIPE_ON_BOTH_BACKENDS(DocumentedStage);

TEST_P(DocumentedStage, BlursAlongRowsOnly) {
  const Clip input = make_clip(format_of("yuv420p", 38, 26));
  const Clip output = run("smear", {{"border", "replicate"}}, input);
  expect_frames(output, input, kRounding, [](const Picture& picture) {
    Picture smeared;
    for (const Image& plane : picture) {
      smeared.push_back(reference::generate(plane.width, plane.height, [&](int x, int y) {
        return (reference::nearest(plane, x - 1, y) + 2 * plane.at(x, y) +
                reference::nearest(plane, x + 1, y)) /
               4;
      }));
    }
    return smeared;
  });
}

}  // namespace
}  // namespace framepipe::test
