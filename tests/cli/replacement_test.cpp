// What a run may replace or remove, and what it must leave.

#include <sys/xattr.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>

#include "tests/cli/program.h"

namespace framepipe::test {
namespace {

namespace fs = std::filesystem;
using testing::StartsWith;

class Replacement : public Program {
 protected:
  static constexpr std::string_view kUsersText = "the user's own";

  void SetUp() override {
    make_clip("v.mp4", 12);
    write_file(folder / "v.SRT",
               "1\n00:00:00,000 --> 00:00:00,200\n[latitude: 47] [longitude: 8]\n\n"
               "2\n00:00:00,200 --> 00:00:00,400\n[latitude: 48] [longitude: 9]\n");
    fs::create_directory(folder / "out");
  }

  /// Runs `config` on the clip, into `out`, and returns the log.
  std::string run(const Command& arguments, int status = 0,
                  const std::string& config = "blur") const {
    const ProcessResult result =
        framepipe(Command{"run", config, "v.mp4", "--backend=cpu", "--output-dir=out"} + arguments);
    EXPECT_EQ(result.status, status) << testing::PrintToString(arguments) << "\n" << result.err;
    return result.err;
  }

  void plant(const std::string& name) const { write_file(folder / name, kUsersText); }
  bool is_untouched(const std::string& name) const {
    return read_file(folder / name) == kUsersText;
  }

  /// Changes a file as most editors do: by saving a new one, which still has the output tag.
  std::string edit(const std::string& name) const {
    std::string bytes = read_file(folder / name) + std::string(kUsersText);
    fs::remove(folder / name);
    write_file(folder / name, bytes);
    return bytes;
  }

  bool keeps_attributes() const {
    return setxattr((folder / "v.mp4").c_str(), "user.test", "1", 1, 0) == 0;
  }

  /// Makes the outputs as they would be on a card, or from an earlier release.
  void remove_attributes() const {
    for (const std::string& name : files("out"))
      removexattr((folder / "out" / name).c_str(), "user.framepipe");
  }
};

TEST_F(Replacement, RecordsNeverReplaceFootage) {
  fs::copy_file(folder / "v.mp4", folder / "first.MP4");
  fs::create_symlink("first.MP4", folder / "link.txt");
  fs::copy_file(folder / "v.mp4", folder / "first.360");
  for (const char* flag : {"--stats", "--report"}) {
    run({flag, "first.360", "--overwrite"}, 2);
    EXPECT_THAT(run({flag, "first.MP4"}, 2), HasSubstr("would replace first.MP4"));
    run({flag, "first.MP4", "--overwrite"}, 2);
    run({flag, "link.txt", "--overwrite"}, 2);
  }
  EXPECT_TRUE(read_file(folder / "first.MP4") == read_file(folder / "v.mp4"));
  EXPECT_THAT(files("out"), IsEmpty());
}

TEST_F(Replacement, RecordsReplaceTheirOwnKindAndEmptyFiles) {
  for (const char* flag : {"--stats", "--report"}) {
    const Command arguments{flag, "records", "--no-output"};
    plant("records");
    EXPECT_THAT(run(arguments, 2), HasSubstr("use --overwrite"));
    EXPECT_TRUE(is_untouched("records"));
    run(arguments + Command{"--overwrite"});
    run(arguments);
    write_file(folder / "records", "");
    run(arguments);
    EXPECT_THAT(read_file(folder / "records"), HasSubstr("v.mp4"));
  }
}

TEST_F(Replacement, ABackupOfRecordsKeepsWhatItHeld) {
  plant("records");
  fs::create_hard_link(folder / "records", folder / "backup");
  fs::create_symlink("records", folder / "latest");
  run({"--stats=latest", "--no-output", "--overwrite"});
  EXPECT_THAT(read_file(folder / "records"), HasSubstr("v.mp4"));
  EXPECT_TRUE(is_untouched("backup"));
}

TEST_F(Replacement, APreviewReplacesOnlyAnEarlierOne) {
  plant("v_blur_preview.png");
  EXPECT_EQ(framepipe({"preview", "blur", "v.mp4"}).status, 2);
  EXPECT_TRUE(is_untouched("v_blur_preview.png"));
  succeed({"preview", "blur", "v.mp4", "--overwrite"});
  succeed({"preview", "blur", "v.mp4", "--set=gaussian.sigma=3"});
}

TEST_F(Replacement, AnImageReplacesNothingUnasked) {
  plant("out/i_000003.jpg");
  EXPECT_THAT(run({"-o", "i.jpg"}, 2), HasSubstr("i_000003.jpg already exists"));
  run({"-o", "i.jpg", "--skip-existing"}, 2);
  EXPECT_THAT(files("out"), ElementsAre("i_000003.jpg"));
  EXPECT_TRUE(is_untouched("out/i_000003.jpg"));
  run({"-o", "i.jpg", "--overwrite"});
  EXPECT_THAT(probe("out/i_000003.jpg", "stream=width"), ElementsAre("96"));
}

TEST_F(Replacement, ASetIsReplacedWhole) {
  run({"-o", "i.jpg"});
  run({"-o", "i.jpg", "--overwrite", "--frames=2"});
  EXPECT_THAT(files("out"), ElementsAre("i_000000.jpg", "i_000001.jpg", "i_frames.csv"));
  remove_attributes();
  run({"-o", "i.jpg", "--overwrite", "--frames=1"});
  EXPECT_THAT(files("out"), ElementsAre("i_000000.jpg", "i_frames.csv"));
  remove_attributes();
  run({"-o", "i.png", "--overwrite", "--frames=1"});
  EXPECT_THAT(files("out"), ElementsAre("i_000000.png", "i_frames.csv"));
}

TEST_F(Replacement, AUsersImagesAmongASetStayAndAreNamed) {
  run({"-o", "i.jpg", "--frames=3"});
  plant("out/i_000002.jpg");
  plant("out/i_000009.jpg");
  EXPECT_THAT(run({"-o", "i.jpg", "--overwrite", "--frames=1"}),
              HasSubstr("i_000002.jpg and 1 more"));
  EXPECT_THAT(files("out"),
              ElementsAre("i_000000.jpg", "i_000002.jpg", "i_000009.jpg", "i_frames.csv"));
}

TEST_F(Replacement, AnEditedImageIsTheUsers) {
  if (!keeps_attributes()) GTEST_SKIP() << "the file system has no extended attributes";
  run({"-o", "i.jpg", "--frames=4"});
  const std::string edited = edit("out/i_000002.jpg");
  fs::rename(folder / "out/i_frames.csv", folder / "out/i_frames.partial.csv");
  EXPECT_THAT(run({"-o", "i.jpg", "--frames=2"}), HasSubstr("i_000002.jpg: named as"));
  EXPECT_THAT(files("out"),
              ElementsAre("i_000000.jpg", "i_000001.jpg", "i_000002.jpg", "i_frames.csv"));
  EXPECT_TRUE(read_file(folder / "out/i_000002.jpg") == edited);

  edit("out/i_000001.jpg");
  edit("out/i_frames.csv");
  EXPECT_THAT(run({"-o", "i.jpg", "--overwrite", "--frames=1"}),
              HasSubstr("i_000001.jpg and 1 more"));
}

TEST_F(Replacement, AKilledRunsImagesStayOnceAllAreEdited) {
  if (!keeps_attributes()) GTEST_SKIP() << "the file system has no extended attributes";
  run({"-o", "i.jpg", "--frames=2"});
  const fs::path table = folder / "out/i_frames.partial.csv";
  fs::rename(folder / "out/i_frames.csv", table);
  // A file that was only begun has just the first of a stamp's three words.
  std::array<std::uint32_t, 3> stamp{};
  getxattr(table.c_str(), "user.framepipe", stamp.data(), sizeof stamp);
  setxattr(table.c_str(), "user.framepipe", stamp.data(), sizeof stamp[0], 0);
  edit("out/i_000000.jpg");
  const std::string edited = edit("out/i_000001.jpg");
  EXPECT_THAT(run({"-o", "i.jpg", "--frames=1"}, 2), HasSubstr("i_000000.jpg already exists"));
  EXPECT_TRUE(read_file(folder / "out/i_000001.jpg") == edited);
}

TEST_F(Replacement, ATableCannotHaveOtherFilesRemoved) {
  run({"-o", "other.jpg", "--frames=2"});
  write_file(folder / "out/i_frames.csv", "file,frame\nother_000001.jpg,1\n../v.SRT,2\n");
  run({"-o", "i.jpg", "--overwrite", "--frames=1"});
  EXPECT_TRUE(fs::exists(folder / "out/other_000001.jpg"));
  EXPECT_TRUE(fs::exists(folder / "v.SRT"));
}

TEST_F(Replacement, FurtherLevelsGoWithTheirPyramid) {
  if (!keeps_attributes()) GTEST_SKIP() << "the file system has no extended attributes";
  run({"-o", "p.mp4"}, 0, "pyramid");
  plant("out/p_5.mp4");
  EXPECT_THAT(run({"-o", "p.mp4", "--overwrite", "--set=pyramid.sigmas=[1,2]"}, 0, "pyramid"),
              HasSubstr("p_5.mp4: named as the levels"));
  EXPECT_THAT(files("out"), ElementsAre("p_0.SRT", "p_0.mp4", "p_1.SRT", "p_1.mp4", "p_5.mp4"));
}

TEST_F(Replacement, LevelsThatAreNamedBySigmaGoToo) {
  if (!keeps_attributes()) GTEST_SKIP() << "the file system has no extended attributes";
  run({"-o", "p_{sigma}.y4m", "--set=pyramid.sigmas=[1,2.5,3]"}, 0, "pyramid");
  run({"-o", "p_{sigma}.y4m", "--set=pyramid.sigmas=[1,3]", "--overwrite"}, 0, "pyramid");
  EXPECT_THAT(files("out"), ElementsAre("p_1.y4m", "p_3.y4m"));
}

TEST_F(Replacement, LevelsOfAPyramidThatIsNotReplacedAreNamed) {
  run({"-o", "p.y4m", "--set=pyramid.sigmas=[1,2]"}, 0, "pyramid");
  EXPECT_THAT(run({"-o", "p.y4m", "--set=pyramid.sigmas=[1]", "--overwrite"}, 0, "pyramid"),
              HasSubstr("p_1.y4m: named as the levels"));
  EXPECT_THAT(files("out"), ElementsAre("p.y4m", "p_0.y4m", "p_1.y4m"));
}

TEST_F(Replacement, AnEarlierSidecarDoesNotPassForTheNewVideos) {
  if (!keeps_attributes()) GTEST_SKIP() << "the file system has no extended attributes";
  run({"-o", "o.mp4"});
  fs::remove(folder / "v.SRT");
  run({"-o", "o.mp4", "--overwrite"});
  EXPECT_THAT(files("out"), ElementsAre("o.mp4"));
  plant("out/o.SRT");
  EXPECT_THAT(run({"-o", "o.mp4", "--overwrite"}), HasSubstr("o.SRT was not made with"));
  EXPECT_TRUE(is_untouched("out/o.SRT"));
}

TEST_F(Replacement, ARunIsNotRefusedByItsOwnSidecar) {
  const Command arguments{"-o", "o.mp4", "--start=0.3", "--skip-existing"};
  run(arguments);
  const std::string cut = read_file(folder / "out/o.SRT");
  EXPECT_THAT(cut, StartsWith("1\n00:00:00,000 --> 00:00:00,100\n[latitude: 48]"));
  for (int round = 0; round < 2; ++round) {
    fs::remove(folder / "out/o.mp4");
    run(arguments);
    EXPECT_EQ(frame_count("out/o.mp4"), 3);
    EXPECT_EQ(read_file(folder / "out/o.SRT"), cut);
    remove_attributes();
  }
}

TEST_F(Replacement, ASidecarWhoseTimesTheUserCorrectedStays) {
  const std::string corrected = "1\n00:00:00,050 --> 00:00:00,150\n[latitude: 48] [longitude: 9]\n";
  write_file(folder / "out/o.SRT", corrected);
  run({"-o", "o.mp4"}, 2);
  EXPECT_THAT(run({"-o", "o.mp4", "--start=0.3"}, 1), HasSubstr("o.SRT already exists"));
  EXPECT_EQ(read_file(folder / "out/o.SRT"), corrected);
}

TEST_F(Replacement, UnfinishedWorkGoesWithItsSidecar) {
  run({"-o", "o.mp4", "--frames=3"});
  fs::rename(folder / "out/o.mp4", folder / "out/o.partial.mp4");
  fs::rename(folder / "out/o.SRT", folder / "out/o.partial.SRT");
  run({"-o", "o.mp4"});
  EXPECT_THAT(files("out"), ElementsAre("o.SRT", "o.mp4"));
  EXPECT_EQ(frame_count("out/o.mp4"), 12);
}

TEST_F(Replacement, AUsersFileWithThePartialNameStays) {
  fs::copy_file(folder / "v.mp4", folder / "out/o.partial.mp4");
  EXPECT_THAT(run({"-o", "o.mp4", "--overwrite"}), HasSubstr("o.partial.mp4 stays"));
  EXPECT_THAT(files("out"), ElementsAre("o.SRT", "o.mp4", "o.partial.mp4"));
  EXPECT_TRUE(read_file(folder / "out/o.partial.mp4") == read_file(folder / "v.mp4"));
}

TEST_F(Replacement, AnotherProgramsVideoWithThePartialNameStays) {
  if (!keeps_attributes()) GTEST_SKIP() << "the file system has no extended attributes";
  using namespace std::string_literals;
  run({"-o", "edit.partial.mp4"});
  edit("out/edit.partial.mp4");
  write_file(folder / "out/growing.partial.mp4", "\0\0\0\10free\0\0\0\0mdat frames"s);
  for (const std::string stem : {"edit", "growing"}) {
    const std::string bytes = read_file(folder / "out" / (stem + ".partial.mp4"));
    EXPECT_THAT(run({"-o", stem + ".mp4"}), HasSubstr(".partial.mp4 stays"));
    EXPECT_TRUE(read_file(folder / "out" / (stem + ".partial.mp4")) == bytes);
  }
}

}  // namespace
}  // namespace framepipe::test
