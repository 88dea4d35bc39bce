#include "tests/support/files.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "pipeline/run.h"

namespace framepipe::test {
namespace {

using namespace pipeline;

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> names_for(std::string_view yaml, const InputName& input) {
  std::vector<std::string> names;
  for (const Target& target :
       name_targets(parse_config(yaml, {"look.yaml"}), input, input.looks_like_photo(), "out")) {
    names.push_back(target.path);
    if (target.image_path) names.push_back(target.image_path(42));
  }
  return names;
}

TEST(Targets, DefaultToMp4OrAPhotosOwnType) {
  EXPECT_THAT(names_for("chain:", {"card/a.b.MOV"}), ElementsAre("out/a.b_look.mp4"));
  EXPECT_THAT(names_for("chain:", {"card/x/a.JPG", "x"}), ElementsAre("out/x/a_look.JPG"));
  EXPECT_THAT(names_for("chain:", {"a.bmp"}), ElementsAre("out/a_look.png"));
  EXPECT_THAT(names_for("chain:", {"frame_%04d.png"}), ElementsAre("out/frame_look.mp4"));
  EXPECT_THAT(names_for("chain:", {"shots/%d.png"}), ElementsAre("out/shots_look.mp4"));
  EXPECT_THAT(names_for("chain:", {"-"}), ElementsAre("out/stdin_look.mp4"));
}

TEST(Targets, GainTheLevelAndThenTheFrame) {
  const std::string levels = "chain: [{pyramid: {sigmas: [1.5, 3]}}]\n";
  EXPECT_THAT(names_for(levels + "outputs: [{path: a.png}]", {"v.mp4"}),
              ElementsAre("out/a_0_frames.csv", "out/a_0_000042.png", "out/a_1_frames.csv",
                          "out/a_1_000042.png"));
  EXPECT_THAT(names_for(levels + "outputs: [{path: a.png}]", {"p.png"}),
              ElementsAre("out/a_0.png", "out/a_1.png"));
  EXPECT_THAT(names_for(levels + "outputs: [{path: '/s{sigma}.npy'}]", {"v.mp4"}),
              ElementsAre("/s1.5.npy", "/s3.npy"));
}

TEST(Targets, BracesInANameAreOnlyText) {
  EXPECT_THAT(names_for("outputs: [{path: '{{a}} {1} {stem}.mp4'}]", {"{config}.mp4"}),
              ElementsAre("out/{a} {1} {config}.mp4"));
}

class Claims : public testing::Test {
 protected:
  fs::path touch(const fs::path& name) {
    fs::create_directories((folder / name).parent_path());
    write_file(folder / name, "content");
    return folder / name;
  }

  std::string refusal(const std::string& outputs, const std::vector<std::string>& inputs,
                      ExistingOutputs existing = ExistingOutputs::kOverwrite) {
    try {
      const framepipe::pipeline::Run run(
          parse_config("outputs: " + outputs, {"look.yaml"}),
          {.inputs = inputs, .output_folder = folder.path(), .existing = existing});
    } catch (const UsageError& error) {
      return error.what();
    }
    return "accepted";
  }

  TempFolder folder;
};

TEST_F(Claims, AnInputIsKnownByAnyName) {
  const fs::path input = touch("a.mp4");
  fs::create_symlink(input, folder / "soft.mp4");
  fs::create_hard_link(input, folder / "hard.mp4");
  fs::create_directory_symlink(folder.path(), folder / "here");
  for (const std::string name :
       {"a.mp4", "soft.mp4", "hard.mp4", "here/a.mp4", "new/../soft.mp4"}) {
    EXPECT_THAT(refusal("[{path: " + name + "}]", {input}), HasSubstr("is the input")) << name;
  }
}

TEST_F(Claims, ImagesMayNotReplaceTheSequenceThatIsRead) {
  touch("f_000007.png");
  const std::string sequence = folder / "f_%06d.png";
  EXPECT_THAT(refusal("[{path: f.png}]", {sequence}), HasSubstr("is the input"));
  EXPECT_EQ(refusal("[{path: f.jpg}]", {sequence}), "accepted");

  touch("g_0000071.png");
  EXPECT_THAT(refusal("[{path: 'g_{frame}1.png'}]", {folder / "g_%06d1.png"}),
              HasSubstr("is the input"));

  touch("50%_000001.png");
  EXPECT_THAT(refusal("[{path: '50%.png'}]", {folder / "50%%_%06d.png"}),
              HasSubstr("is the input"));
}

TEST_F(Claims, NothingIsWrittenTwice) {
  const std::vector<std::string> cards{touch("one/DJI_0001.MP4"), touch("two/DJI_0001.MP4")};
  EXPECT_THAT(refusal("[]", cards), HasSubstr("would both be written to"));
  EXPECT_THAT(refusal("[{path: x.mp4}, {path: ./x.mp4}]", {cards[0]}), HasSubstr("two outputs"));
  EXPECT_EQ(refusal("[]", {folder.path()}), "accepted");
}

TEST_F(Claims, TheCsvDecidesWhetherImagesExist) {
  const fs::path input = touch("a.mp4");
  touch("x_000000.jpg");
  EXPECT_EQ(refusal("[{path: x.jpg}]", {input}, ExistingOutputs::kRefuse), "accepted");
  touch("x_frames.csv");
  EXPECT_THAT(refusal("[{path: x.jpg}]", {input}, ExistingOutputs::kRefuse),
              HasSubstr("already exists"));
}

TEST_F(Claims, ASearchFindsOnlyFootage) {
  for (const char* name : {"b/2.MOV", "a.MP4", "a.LRF", "a.LRV", "a.SRT", "._a.MP4", ".trash/3.mp4",
                           "a_blur.partial.mp4", "b/1.jpg"}) {
    touch(name);
  }
  std::vector<std::string> found;
  for (const InputName& input : find_inputs(std::vector<std::string>{folder / ""})) {
    found.push_back(input.subfolder / fs::path(input.path).filename());
  }
  EXPECT_THAT(found, ElementsAre("a.MP4", "b/1.jpg", "b/2.MOV"));
}

}  // namespace
}  // namespace framepipe::test
