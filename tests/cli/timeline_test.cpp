#include "tests/cli/program.h"

namespace framepipe::test {
namespace {

using JoinedStreams = Program;

TEST_F(JoinedStreams, HaveOneLengthAndOneSetOfTimesInEveryCommand) {
  write_file(folder / "none.yaml", "chain: []\n");
  make_clip("early.ts", 30, {"-c:v", "libx264"});
  make_clip("late.ts", 30, {"-c:v", "libx264", "-vf", "negate", "-output_ts_offset", "600"});
  const std::string early = read_file(folder / "early.ts");
  write_file(folder / "in.ts", early + read_file(folder / "late.ts") + early);

  EXPECT_THAT(succeed({"check", "none.yaml", "in.ts", "-o", "a.mp4"}).out,
              HasSubstr("about 90 frames"));
  succeed({"run", "none.yaml", "in.ts", "-o", "a.mp4"});
  EXPECT_THAT(probe("a.mp4", "format=duration"), ElementsAre("3.000000"));

  succeed({"run", "none.yaml", "in.ts", "-o", "all/{frame}.pgm"});
  succeed(
      {"run", "none.yaml", "in.ts", "-o", "part/{frame}.pgm", "--start", "1.5", "--duration", "1"});
  const std::vector<std::string> rows = lines_of(read_file(folder / "all/frames.csv"));
  std::vector<std::string> wanted{rows.at(0)};
  wanted.insert(wanted.end(), rows.begin() + 46, rows.begin() + 76);
  EXPECT_EQ(lines_of(read_file(folder / "part/frames.csv")), wanted);
  EXPECT_THAT(wanted[1], HasSubstr("000045.pgm,45,1.500000"));
  EXPECT_TRUE(read_file(folder / "part/000045.pgm") == read_file(folder / "all/000045.pgm"));

  succeed({"preview", "none.yaml", "in.ts", "--at", "1.5", "-o", "joined.png"});
  succeed({"preview", "none.yaml", "late.ts", "--at", "0.5", "-o", "alone.png"});
  EXPECT_TRUE(raw_frames("joined.png") == raw_frames("alone.png"));
}

using SparseVideo = Program;

TEST_F(SparseVideo, LeavesNoSoundPilingUp) {
  const auto peak_kib_for = [&](const std::string& seconds, const std::string& output) {
    ffmpeg({"-f", "lavfi", "-i", "testsrc2=size=32x32:rate=1", "-f", "lavfi", "-i",
            "sine=sample_rate=192000:samples_per_frame=16384", "-t", seconds, "-preset",
            "ultrafast", "-ac", "2", "-c:a", "pcm_s32le", folder / "in.mov"});
    return succeed({"run", "stills", "in.mov", "-o", output, "--overwrite", "--backend=cpu",
                    "--threads=1", "--batch=1", "--set", "select.every=10"})
        .peak_resident_kib;
  };
  // The longer has 61 MB more sound, all of which is read before the encoder gives a packet.
  const long short_peak = peak_kib_for("40", "out.mov");
  const long long_peak = peak_kib_for("80", "out.mov");
  if (FRAMEPIPE_SANITIZED == 0) {
    EXPECT_LT(long_peak, short_peak + 20'000);
  }
  EXPECT_EQ(frame_count("out.mov"), 8);
  const auto sound = [&](const char* name) {
    return ffmpeg(
        {"-i", folder / name, "-vn", "-c", "copy", "-f", "hash", "-hash", "adler32", "-"});
  };
  EXPECT_EQ(sound("out.mov"), sound("in.mov"));
  EXPECT_THAT(files(), ElementsAre("in.mov", "out.mov"));
}

}  // namespace
}  // namespace framepipe::test
