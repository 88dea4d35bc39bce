#include <fmt/core.h>

#include <filesystem>
#include <string>

#include "tests/cli/program.h"

namespace framepipe::test {
namespace {

using testing::Contains;
using testing::EndsWith;
using testing::SizeIs;

class Mapping : public Program {
 protected:
  /// Two seconds due north, at half a metre a frame, with a fix for the first `fixes` frames.
  void make_flight(int fixes = 60) const {
    make_clip("a.mp4", 60);
    std::string cues;
    for (int frame = 0; frame < fixes; ++frame) {
      const int start = frame * 1000 / 30;
      cues += fmt::format(
          "{0}\n00:00:{1:02},{2:03} --> 00:00:{1:02},{2:03}\n[latitude: {3:.7f}] [longitude: 2.25] "
          "[abs_alt: 90.0]\n\n",
          frame + 1, start / 1000, start % 1000, 45 + 0.5 * frame / 111'132);
    }
    write_file(folder / "a.srt", cues);
  }

  void expect_refusal(const Command& arguments, const std::string& words) const {
    const ProcessResult result = framepipe(arguments);
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr(words));
  }
};

TEST_F(Mapping, AnOverrideTakesThePlaceOfThePresetsOwnStep) {
  make_flight();
  succeed({"run", "map", "a.mp4", "--set=select.distance=12", "--set=select.by=first"});
  EXPECT_THAT(files("a_map"), SizeIs(4));
  EXPECT_THAT(read_file(folder / "a_map/a_frames.csv"), HasSubstr("a_000048.jpg,48,"));
  succeed({"run", "map", "a.mp4", "--set=select.every=0.5", "--output-dir=timed"});
  EXPECT_THAT(files("timed"), SizeIs(5));
  succeed({"check", "stills", "a.mp4", "--set=chain.0.overlap=0.7"});
}

TEST_F(Mapping, AConfigMayGiveOnlyOneKindOfStep) {
  write_file(folder / "c.yaml", "chain: [select: {every: 1, overlap: 0.8}]");
  expect_refusal({"check", "c.yaml"}, "c.yaml:1: select: overlap takes the place of every");
  succeed({"check", "c.yaml", "--set=select.overlap=auto"});
}

TEST_F(Mapping, DistanceWithNoPositionsIsRefusedBeforeTheWork) {
  const Command by_distance{"map", "--set=select.distance=5"};
  make_clip("plain.mp4", 3);
  make_clip("dated.mp4", 3, {"-metadata", "creation_time=2025-06-01T12:00:00Z"});
  make_clip("photo.jpg", 1);
  for (const char* input : {"plain.mp4", "dated.mp4", "photo.jpg"})
    expect_refusal(Command{"check"} + by_distance + Command{input}, "distance needs positions");

  make_flight(1);
  make_clip("a.mp4", 120);
  succeed(Command{"check"} + by_distance + Command{"a.mp4"});
  expect_refusal(Command{"check"} + by_distance + Command{"a.mp4", "--start=3"},
                 "distance needs positions");
}

TEST_F(Mapping, ASequenceOfPhotosIsSpacedByTheirOwnPositions) {
  make_flight();
  succeed({"run", "gray", "a.mp4", "-o", "all/{frame}.jpg"});
  const Command by_distance{"run", "map", "--set=select.distance=12", "--set=select.by=first"};
  succeed(by_distance + Command{"all/%06d.jpg", "-o", "few/{frame}.jpg"});
  EXPECT_THAT(files("few"), ElementsAre(EndsWith("000000.jpg"), EndsWith("000024.jpg"),
                                        EndsWith("000048.jpg"), EndsWith(".csv")));

  make_clip("bare%d.jpg", 3);
  expect_refusal(by_distance + Command{"bare%d.jpg", "-o", "none{frame}.jpg"},
                 "distance needs positions");
  EXPECT_THAT(files(), Not(Contains(HasSubstr("none"))));
}

TEST_F(Mapping, SeparatePhotosGetOneHintOfASequence) {
  std::filesystem::create_directory(folder / "photos");
  make_clip("photos/p%d.jpg", 3);
  const std::string hint = "give them as one sequence";
  const std::string log = succeed({"run", "map", "photos", "--output-dir=each", "--jobs=2"}).err;
  EXPECT_THAT(log, HasSubstr(hint));
  EXPECT_EQ(log.find(hint), log.rfind(hint));
  EXPECT_THAT(succeed({"run", "map", "photos/p%d.jpg", "--output-dir=few"}).err,
              Not(HasSubstr(hint)));
  EXPECT_THAT(succeed({"run", "gray", "photos", "--output-dir=gray"}).err, Not(HasSubstr(hint)));
}

TEST_F(Mapping, APreviewNeedsNeitherNeighboursNorAFix) {
  make_clip("a.mp4", 3);
  for (const char* step : {"--set=select.distance=5", "--set=select.overlap=0.8"})
    EXPECT_THAT(succeed({"preview", "map", "a.mp4", step, "--overwrite"}).err,
                Not(HasSubstr("warning")));
}

TEST_F(Mapping, TheCameraKeyIsChecked) {
  expect_refusal({"check", "map", "--set=camera.focal_length_35mm=0"}, "focal_length_35mm must be");
  expect_refusal({"check", "map", "--set=camera.modle=X"}, "model");
  expect_refusal({"check", "map", "--set=camera.make=大疆"}, "make must be at most 128 ASCII");
  expect_refusal({"check", "map", "--set=iso=100"}, "--set camera.iso=100");
}

}  // namespace
}  // namespace framepipe::test
