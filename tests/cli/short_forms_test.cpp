// Commands with no YAML file, and what a run or a refusal tells the user.

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "tests/cli/program.h"

namespace framepipe::test {
namespace {

using ShortForms = Program;

TEST_F(ShortForms, AStageIsAConfigAndMoreCanBeAdded) {
  make_clip("clip.y4m", 2);
  succeed({"run", "denoise", "clip.y4m", "--add", "resize: {height: 48}", "-o", "o.mp4"});
  EXPECT_THAT(probe("o.mp4", "stream=width,height"), ElementsAre("72", "48"));

  write_file(folder / "whole.yaml", "chain: [{box: {radius: 2}}, gray, {resize: {width: 32}}]");
  succeed({"run", "whole.yaml", "clip.y4m", "-o", "whole.npy"});
  succeed({"run", "Box", "clip.y4m", "--set", "resize.width=32", "--add", "gray", "--add", "resize",
           "--set", "box.radius=2", "-o", "{config}.npy"});
  EXPECT_TRUE(read_file(folder / "box.npy") == read_file(folder / "whole.npy"));
}

TEST_F(ShortForms, AFileComesBeforeAPresetAndAPresetBeforeAStage) {
  make_clip("clip.y4m", 1);
  EXPECT_THAT(succeed({"check", "dwt", "--set", "dwt.levels=2"}).out, HasSubstr("1 stage"));
  write_file(folder / "gray", "chain: [equalize, box]");
  EXPECT_THAT(succeed({"check", "gray"}).out, HasSubstr("2 stages"));
  EXPECT_THAT(succeed({"check", "gray", "--add", "lut", "--set", "chain=[box, box, box]"}).out,
              HasSubstr("4 stages"));
}

TEST_F(ShortForms, AHintWorksWhenItIsFollowed) {
  make_clip("clip.y4m", 1);
  write_file(folder / "it's, a.cube", "LUT_1D_SIZE 2\n0 0 0\n1 1 1\n");
  const std::vector<std::vector<std::string>> cases{
      {"enhance", "crf=23", "--set outputs.0.crf=23"},
      {"enhance", "output.crf=23", "--set outputs.0.crf=23"},
      {"enhance", "outputs.options.tune=film", "--set outputs.0.options.tune=film"},
      {"deliver", "quality=80", "--set outputs.2.quality=80"},
      {"enhance", "quality=80", "--set outputs.0.crf=23"},
      {"share", "drop=audio", "--set outputs.0.drop=location,audio"},
      {"share", "sound=off", "--set outputs.0.drop=location,audio"},
      {"deliver", "drop=[location]",
       "--set outputs.0.drop=location --set outputs.1.drop=location --set outputs.2.drop=location"},
      {"enhance", "scale=48", "--add 'resize: {width: 48}'"},
      {"enhance", "blur.radius=2", "--add 'gaussian: {sigma: 2}'"},
      {"enhance", "clip=3", "--set clahe.clip=3"},
      {"enhance", "sharpen.amount=1", "--set unsharp.amount=1"},
      {"enhance", "resize.height=240", "--add 'resize: {height: 240}'"},
      {"enhance", "scale.height=240", "--add 'resize: {height: 240}'"},
      {"blur", "lut.file=it's, a.cube", R"(--add 'lut: {file: "it'\''s, a.cube"}')"}};
  for (const std::vector<std::string>& each : cases) {
    const ProcessResult refusal = framepipe({"run", each[0], "clip.y4m", "--set", each[1]});
    EXPECT_EQ(refusal.status, 2);
    EXPECT_THAT(refusal.err, testing::EndsWith("; write " + each[2] + "\n"));
    const ProcessResult result = shell("framepipe check " + each[0] + " clip.y4m " + each[2]);
    EXPECT_EQ(result.status, 0) << result.err;
  }
}

TEST_F(ShortForms, OnlyANearNameIsSuggested) {
  const auto refusal = [&](const std::string& stage) {
    return framepipe({"check", "gray", "--add", stage}).err;
  };
  EXPECT_THAT(refusal("blur"),
              HasSubstr("--add blur: unknown stage 'blur'; the nearest is 'gaussian'"));
  EXPECT_THAT(refusal("scale: {height: 9}"), HasSubstr("the nearest is 'resize'"));
  EXPECT_THAT(refusal("resize: {h: 9}"), HasSubstr("the nearest is 'height'"));
  EXPECT_THAT(refusal("gauss"), HasSubstr("the nearest is 'gaussian'"));
  EXPECT_THAT(refusal("resize: {height:9}"), HasSubstr("write 'height: ', with the space"));
  EXPECT_THAT(refusal("resize.h=9"), HasSubstr("write --add 'resize: {height: 9}'"));
  EXPECT_THAT(refusal("rotate"), HasSubstr("unknown stage 'rotate' (allowed: gaussian, "));
  EXPECT_THAT(framepipe({"check", "scale"}).err, HasSubstr("the nearest is 'resize'"));
  write_file(folder / "a.yaml", "crf: 23");
  EXPECT_THAT(framepipe({"check", "a.yaml"}).err, HasSubstr("`outputs: [{crf: 23}]`"));
}

class WhatARunSays : public Program {
 protected:
  void SetUp() override { make_clip("clip.mp4", 15, {"-f", "lavfi", "-i", "sine=d=0.5"}); }

  nlohmann::json summary() const {
    return nlohmann::json::parse(lines_of(read_file(folder / "stats.jsonl")).back());
  }
};

TEST_F(WhatARunSays, EachOutputsSizeAndBitRate) {
  write_file(folder / "a.yaml", "outputs: [{path: a.mp4}, {path: '-'}, {path: s/a.jpg}]");
  const ProcessResult result = succeed({"run", "a.yaml", "clip.mp4", "--stats", "stats.jsonl"});
  const nlohmann::json outputs = summary()["outputs"];
  const std::uintmax_t video_bytes = std::filesystem::file_size(folder / "a.mp4");
  EXPECT_EQ(outputs[0]["bytes"], video_bytes);
  EXPECT_EQ(outputs[0]["bit_rate"], 16 * video_bytes);
  EXPECT_EQ(outputs[1]["bytes"], result.out.size());
  EXPECT_THAT(result.err, HasSubstr("-: 15 frames, y4m, 138 kB at 2.21 Mbit/s"));
  std::uintmax_t set_bytes = 0;
  for (const std::string& name : files("s"))
    set_bytes += std::filesystem::file_size(folder / "s" / name);
  EXPECT_EQ(outputs[2]["bytes"], set_bytes);
  EXPECT_FALSE(outputs[2].contains("bit_rate"));
}

TEST_F(WhatARunSays, AWarningOnceForAllLevels) {
  const std::string said =
      succeed({"run", "pyramid", "clip.mp4", "-o", "a.y4m", "-q", "--stats", "stats.jsonl"}).err;
  EXPECT_EQ(said, "warning: a_0.y4m and 4 more: dropped audio (aac): y4m holds only video\n");
  EXPECT_EQ(summary()["dropped_streams"].size(), 5);
}

TEST_F(WhatARunSays, NothingOfSoundInAStill) {
  EXPECT_EQ(succeed({"run", "stills", "clip.mp4", "-q", "--stats", "stats.jsonl"}).err, "");
  EXPECT_EQ(summary()["dropped_streams"][0]["kind"], "audio");
}

}  // namespace
}  // namespace framepipe::test
