// A caller's array, or damaged raw video, can hold samples past the greatest value of its depth.
#include <algorithm>
#include <map>

#include "tests/stages/stage_fixture.h"
#include "tests/support/files.h"

namespace framepipe::test {
namespace {

using namespace stages;

/// Stages that may pass such a sample on, or a mean of several.
bool passes_samples_on(std::string_view stage) {
  return stage == "box" || stage == "crop" || stage == "select";
}

class Overflow : public StageTest {
 protected:
  Overflow() {
    std::string lattice;
    for (int i = 0; i < 8; ++i) lattice += i % 3 == 0 ? "0 1 0.5\n" : "1 0.25 0\n";
    write_file(folder_ / "look.cube", "LUT_1D_SIZE 2\nLUT_3D_SIZE 2\n0 0 0\n1 1 1\n" + lattice);
  }

  /// Between them they take each of a stage's paths. A stage that is not listed runs as it comes.
  std::vector<Settings> settings_for(const std::string& stage) {
    const std::map<std::string, std::vector<Settings>> listed{
        {"gaussian", {{}, {{"sigma", 12.0}}}},
        {"pyramid", {{{"octaves", 2.0}}, {{"difference", true}}}},
        {"convolve", {{{"kernel", "emboss"}}, {{"kernel", "sobel_x"}}}},
        {"denoise", {{}, {{"frames", 1.0}}}},
        {"box", {{}, {{"radius", 255.0}}}},
        {"adjust", {{{"exposure", 1.0}}, {{"white_balance", "auto"}, {"brighten", 1.0}}}},
        {"lut", {{{"file", (folder_ / "look.cube").string()}}}},
        {"format", {{{"pixel_format", "yuv422p"}}, {{"pixel_format", "rgb48"}}}},
        {"crop", {{{"x", 2.0}}}},
        {"resize", {{{"width", 40.0}}}},
        {"select", {{{"every", 0.01}}}}};
    return listed.contains(stage) ? listed.at(stage) : std::vector<Settings>(1);
  }

  /// Three frames, of which the middle one is 16-bit noise.
  Clip spoiled_clip(const std::string& pixel_format) {
    Clip clip = make_clip(format_of(pixel_format, 70, 38), 3);
    for (Image& image : clip.frames[1]) {
      image = make_picture(Content::kNoise, image.width, image.height, 16, random());
      image.values.back() = 65535;
    }
    return clip;
  }

  /// A frame's tables and histograms lie just after those of the frame before, so a stray index
  /// shows as a result that depends on the batch. Sanitizers see those that leave the buffer.
  void expect_contained(const std::string& stage, const Settings& settings, const Clip& input) {
    const auto op = create(stage, settings, {input.format});
    const std::vector<Clip> together = run_levels(stage, settings, input);
    const std::vector<Clip> apart = run_levels(stage, settings, input, 1);
    for (std::size_t level = 0; level < together.size(); ++level) {
      const Clip& result = together[level];
      expect_frames(result, apart[level], 0, std::identity());
      if (result.format.coefficients || passes_samples_on(stage)) continue;
      for (int plane = 0; plane < result.format.plane_count(); ++plane) {
        if (op->outputs()[level].shared_planes[plane]) continue;
        const std::vector<double>& values = result.frames[1][plane].values;
        EXPECT_LE(*std::max_element(values.begin(), values.end()), result.format.max_value())
            << "level " << level << ", plane " << plane;
      }
    }
  }

 private:
  TempFolder folder_;
};
FRAMEPIPE_ON_BOTH_BACKENDS(Overflow);

TEST_P(Overflow, StaysWithinItsFrameInEveryStage) {
  for (const char* name : {"gray9", "yuv420p10", "gbrp10", "yuv444p12", "gray15"}) {
    Clip samples = spoiled_clip(name);
    samples.format.color.transfer = ColorTags::kHlgTransfer;  // or tonemap would do nothing
    for (const Stage& stage : all_stages()) {
      SCOPED_TRACE(testing::Message() << stage.name << " on " << name);
      const Clip input = stage.input == StageInput::kWavelet ? run("dwt", {}, samples) : samples;
      for (const Settings& settings : settings_for(std::string(stage.name)))
        expect_contained(std::string(stage.name), settings, input);
    }
  }
}

TEST_P(Overflow, CountsAsTheGreatestValueInHistograms) {
  const Clip input = spoiled_clip("gray10");
  Clip clamped = input;
  clamped.frames[1][0] = saturated(input.frames[1][0], input.format.max_value());
  for (const char* stage : {"equalize", "clahe"}) {
    SCOPED_TRACE(stage);
    expect_frames(run(stage, {}, input), run(stage, {}, clamped), 0, std::identity());
    expect_contained(stage, {{"smooth", 1.0}}, input);
  }
}

}  // namespace
}  // namespace framepipe::test
