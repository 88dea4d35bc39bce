// The key `drop`, and the preset `share`.

#include <filesystem>
#include <string>
#include <vector>

#include "tests/cli/program.h"

namespace framepipe::test {
namespace {

class Sharing : public Program {
 protected:
  static constexpr const char* kLatitude = "47.1234";

  void SetUp() override {
    if (shell("command -v exiftool").status != 0) GTEST_SKIP() << "no exiftool";
  }

  /// With the position in every place that FFmpeg and ExifTool can put one.
  void make_flight(const std::string& name, const Command& options = {}) const {
    const std::string place = std::string("+") + kLatitude + "+008.5678/";
    const std::string sidecar = (folder / name).replace_extension(".SRT");
    write_file(sidecar,
               "1\n00:00:00,000 --> 00:00:00,300\n[latitude: 47.1234] [longitude: 8.5678]\n");
    write_file(folder / "chapters",
               ";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/10\nSTART=0\nEND=2\ntitle=" + place);
    make_clip(
        name, 9,
        Command{"-f", "lavfi", "-i", "sine=d=0.3", "-i", sidecar, "-i", folder / "chapters"} +
            Command{"-map", "0", "-map", "1", "-map", "2", "-map_chapters", "3"} +
            Command{"-metadata", "location=" + place, "-metadata", "comment=" + place} +
            Command{"-metadata:s:a", "title=" + place, "-metadata:s:v", "title=" + place} +
            Command{"-metadata", "creation_time=2024-05-06T07:08:09Z"} +
            Command{"-bsf:v", "h264_metadata=sei_user_data=086f3693-b7b3-4f2c-9653-21492feee5b8+" +
                                  std::string(kLatitude)} +
            options);
    std::filesystem::remove(folder / "chapters");
  }

  std::string exiftool(const Command& arguments) const {
    return run_process(Command{"exiftool", "-q", "-m", "-n"} + arguments, {folder.path()}).out;
  }

  std::string positions_in(const std::string& name) const {
    return exiftool({"-ee", "-a", "-*gps*", "-*latitude*", "-*longitude*", "-*location*", name});
  }

  void expect_no_position(const std::string& name) const {
    EXPECT_EQ(positions_in(name), "") << name;
    EXPECT_EQ(read_file(folder / name).find(kLatitude), std::string::npos) << name;
  }

  std::vector<std::string> kinds_of_streams(const std::string& name) const {
    return lines_of(
        ffprobe({"-show_entries", "stream=codec_type", "-of", "default=nw=1:nk=1", folder / name}));
  }
};

TEST_F(Sharing, ShareGivesOneMp4ThatPlaysAnywhere) {
  make_flight("a.mkv", {"-s", "32x1200", "-pix_fmt", "yuv422p10", "-c:a", "pcm_s16le"});
  EXPECT_EQ(succeed({"run", "share", "a.mkv", "--output-dir", "out", "-q"}).err, "");
  ASSERT_THAT(files("out"), ElementsAre("a_share.mp4"));
  EXPECT_THAT(probe("out/a_share.mp4", "stream=codec_name,height,pix_fmt"),
              ElementsAre("h264", "1080", "yuv420p"));
  EXPECT_THAT(probe("out/a_share.mp4", "stream=codec_name", "a"), ElementsAre("aac"));
  EXPECT_EQ(shell("ffmpeg -v error -i - -f null - < <(cat out/a_share.mp4)").err, "");
  const std::string bytes = read_file(folder / "out/a_share.mp4");
  EXPECT_LT(bytes.find("moov"), bytes.find("mdat"));
  expect_no_position("out/a_share.mp4");
  EXPECT_THAT(framepipe({"run", "share", "out"}).err, HasSubstr("nothing to process"));
}

TEST_F(Sharing, NoVideoKeepsAPosition) {
  make_flight("a.mp4", {"-c:s", "mov_text", "-timecode", "01:02:03:04"});
  exiftool({"-overwrite_original", "-XMP:GPSLatitude=47.1234", "-Keys:GPSCoordinates=47.1234 8",
            "a.mp4"});
  write_file(
      folder / "all.yaml",
      "outputs: [{path: o.mp4, drop: location}, {path: o.mov, drop: [location]},"
      " {path: o.mkv, drop: [location]}, {path: o.ts, drop: [location]}, {path: ../kept.mp4}]");
  const ProcessResult result =
      succeed({"run", "all.yaml", "a.mp4", "--output-dir", "out", "--stats", "-"});
  EXPECT_THAT(positions_in("kept.mp4"), HasSubstr(kLatitude));
  EXPECT_THAT(files(), testing::Contains("kept.SRT"));
  ASSERT_THAT(files("out"), ElementsAre("o.mkv", "o.mov", "o.mp4", "o.ts"));
  for (const std::string& name : files("out")) expect_no_position("out/" + name);
  EXPECT_THAT(probe("out/o.mp4", "stream_tags=timecode:format_tags=creation_time"),
              ElementsAre("01:02:03:04", "2024-05-06T07:08:09.000000Z"));
  for (const char* loss :
       {"subtitle (mov_text)", "the sidecar a.SRT", "the chapters", "the frames' SEI user data"})
    EXPECT_THAT(result.out, HasSubstr(loss + std::string(": the output's `drop` asks for it")));
}

TEST_F(Sharing, AnEarlierCopyOfTheSidecarDoesNotStayUnnoticed) {
  make_flight("a.mkv");
  succeed({"run", "gray", "a.mkv", "-o", "out/o.mp4"});
  succeed({"run", "share", "a.mkv", "-o", "out/o.mp4", "--overwrite"});
  EXPECT_THAT(files("out"), ElementsAre("o.mp4"));
  std::filesystem::copy(folder / "a.SRT", folder / "out/p.SRT");
  EXPECT_THAT(succeed({"run", "share", "a.mkv", "-o", "out/p.mp4"}).err,
              HasSubstr("p.SRT was not made with out/p.mp4, but will pass for its sidecar"));
  EXPECT_THAT(succeed({"run", "share", "a.mkv", "-o", "a.mp4"}).err,
              HasSubstr("a.SRT was not made with a.mp4, but will pass for its sidecar"));
}

TEST_F(Sharing, ShareWarnsIfItKeepsTheLocation) {
  make_clip("a.mkv", 1);
  EXPECT_THAT(succeed({"run", "share", "a.mkv", "--set", "outputs.0.drop=audio"}).err,
              HasSubstr("this output will keep its location"));
  EXPECT_THAT(succeed({"run", "share", "a.mkv", "--overwrite"}).err,
              testing::ContainsRegex("dropped +location"));
}

TEST_F(Sharing, NoStillKeepsAPosition) {
  make_flight("a.mkv");
  EXPECT_EQ(succeed({"run", "share", "a.mkv", "-o", "out/a.jpg", "--frames", "1", "-q"}).err, "");
  ASSERT_THAT(files("out"), ElementsAre("a_000000.jpg", "a_frames.csv"));
  expect_no_position("out/a_000000.jpg");
  EXPECT_THAT(read_file(folder / "out/a_frames.csv"), testing::EndsWith(",0.000000,,,,\n"));
}

TEST_F(Sharing, APhotoKeepsItsCameraAndSphereButNoPosition) {
  make_clip("p_1.jpg", 1);
  exiftool({"-overwrite_original", "-GPSLatitude=47.1234", "-GPSLongitude=8.5",
            "-XMP:GPSLatitude=47.1234", "-UserComment=47.1234", "-ImageDescription=47.1234",
            "-Comment=47.1234", "-Make=Maker", "-ISO=400", "-FNumber=2.8",
            "-XMP-GPano:ProjectionType=equirectangular", "p_1.jpg"});
  ASSERT_THAT(positions_in("p_1.jpg"), HasSubstr(kLatitude));
  for (const char* input : {"p_1.jpg", "p_%d.jpg"}) {
    write_file(
        folder / "a.yaml",
        "outputs: [{path: '{stem}.jpg', drop: location}, {path: '{stem}_b.png', drop: location}]");
    succeed({"run", "a.yaml", input, "--output-dir", "out"});
  }
  ASSERT_EQ(files("out").size(), 6);
  for (const std::string& name : files("out")) {
    if (name.ends_with(".csv")) {
      EXPECT_THAT(read_file(folder / "out" / name), testing::EndsWith(",,,\n"));
      continue;
    }
    expect_no_position("out/" + name);
    EXPECT_EQ(exiftool({"-T", "-Make", "-ISO", "-FNumber", "-ProjectionType", "out/" + name}),
              "Maker\t400\t2.8\tequirectangular\n");
  }
}

TEST_F(Sharing, EachOtherKindGoesAlone) {
  make_flight("a.mkv");
  write_file(
      folder / "a.yaml",
      "outputs: [{path: mute.mkv, drop: [audio]}, {path: plain.mkv, drop: 'subtitles, sidecar'},"
      " {path: bare.mkv, drop: [data]}]");
  EXPECT_EQ(succeed({"run", "a.yaml", "a.mkv", "--output-dir", "out", "-q"}).err, "");
  EXPECT_THAT(files("out"),
              ElementsAre("bare.SRT", "bare.mkv", "mute.SRT", "mute.mkv", "plain.mkv"));
  EXPECT_THAT(kinds_of_streams("out/mute.mkv"), ElementsAre("video", "subtitle"));
  EXPECT_THAT(kinds_of_streams("out/plain.mkv"), ElementsAre("video", "audio"));
  const auto video_of = [&](const char* name) {
    return ffmpeg({"-i", folder / "out" / name, "-map", "0:v", "-c", "copy", "-f", "data", "-"});
  };
  EXPECT_NE(video_of("plain.mkv").find(kLatitude), std::string::npos);
  EXPECT_EQ(video_of("bare.mkv").find(kLatitude), std::string::npos);
  EXPECT_THAT(framepipe({"check", "share", "--set", "outputs.0.drop=gps"}).err,
              HasSubstr("the nearest is 'location'"));
}

TEST_F(Sharing, FaststartMovesOnlyTheIndex) {
  make_flight("a.mp4", {"-c:s", "mov_text", "-s", "640x480", "-vf", "noise=alls=60:allf=t",
                        "-preset", "ultrafast"});
  exiftool({"-overwrite_original", "-XMP:GPSLatitude=47.1234", "a.mp4"});
  write_file(folder / "a.yaml",
             "outputs: [{path: back.mov, codec: mjpeg, quality: 100}, {path: front.mov, codec: "
             "mjpeg, quality: 100, faststart: true}]");
  succeed({"run", "a.yaml", "a.mp4"});
  const std::string front = read_file(folder / "front.mov");
  EXPECT_GT(front.size(), 2 << 20);  // so that it is moved in several blocks
  EXPECT_EQ(front.size(), std::filesystem::file_size(folder / "back.mov"));
  EXPECT_LT(front.find("moov"), front.find("mdat"));
  const auto packets = [&](const char* name) {
    return ffmpeg({"-i", folder / name, "-map", "0:v", "-map", "0:a", "-map", "0:s", "-c", "copy",
                   "-f", "framemd5", "-"});
  };
  EXPECT_EQ(packets("front.mov"), packets("back.mov"));
  EXPECT_THAT(exiftool({"-XMP:GPSLatitude", "front.mov"}), HasSubstr(kLatitude));
}

TEST_F(Sharing, RealTelemetryIsLeftBehind) {
  for (const char* name : {"telemetry/djmd_header.mp4", "telemetry/camm.mp4",
                           "telemetry/parrot.mp4", "awkward/gps.mp4"}) {
    const auto input = sample_media(name);
    if (!input) GTEST_SKIP() << "no sample footage";
    succeed({"run", "share", *input, "--frames", "5", "-o", "o.mp4", "--overwrite"});
    EXPECT_EQ(positions_in("o.mp4"), "") << name;
    EXPECT_THAT(probe("o.mp4", "stream=index", "d"), IsEmpty()) << name;
  }
}

}  // namespace
}  // namespace framepipe::test
