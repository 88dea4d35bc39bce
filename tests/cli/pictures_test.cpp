#include "tests/cli/program.h"

namespace framepipe::test {
namespace {

TEST_F(Program, TheReportIsSelfContainedAndNamesStayText) {
  make_clip("<img src=x>&.mp4", 6);
  succeed({"run", "blur", "<img src=x>&.mp4", "--batch", "2", "--report", "out/r.html"});
  const std::string page = read_file(folder / "out/r.html");
  for (const char* part :
       {"&#60;img src=x&#62;&#38;.mp4", "Throughput", ">gaussian<", "batch 2: "}) {
    EXPECT_THAT(page, HasSubstr(part));
  }
  for (const char* part : {"<img src=x", "<script", "://"}) EXPECT_THAT(page, Not(HasSubstr(part)));
  EXPECT_EQ(
      shell(R"(grep -o 'base64,[^"]*' out/r.html | tail -1 | cut -d, -f2 | base64 -d > after.jpg)")
          .status,
      0);
  EXPECT_THAT(probe("after.jpg", "stream=width,height"), ElementsAre("96", "64"));
}

TEST_F(Program, APreviewSaysWhatOneFrameCannotShow) {
  make_clip("in.mkv", 2);
  EXPECT_THAT(succeed({"preview", "denoise", "in.mkv"}).err, Not(HasSubstr("warning")));
  EXPECT_THAT(succeed({"preview", "denoise", "in.mkv", "--set", "denoise.frames=2"}).err,
              HasSubstr("does not show what denoise takes from the frames around it"));
}

TEST_F(Program, APreviewShowsTheChosenFrameBeforeAndAfter) {
  make_clip("in.mkv", 4, {"-c:v", "ffv1", "-pix_fmt", "bgr0"});
  for (const char* time : {"0", "0.1"}) succeed({"preview", "blur", "in.mkv", "--at", time});
  // A preview is made on the CPU, and two back ends may differ by a code value.
  succeed({"run", "blur", "in.mkv", "--backend", "cpu", "--start", "0.1", "-o", "after.png"});
  const auto area = [&](const std::string& name, const std::string& filter) {
    return raw_frames(name, {"-vf", filter, "-pix_fmt", "rgb24"});
  };
  EXPECT_TRUE(area("in_blur_preview.png", "crop=96:64:4:15") ==
              area("in.mkv", "trim=start_frame=3"));
  EXPECT_TRUE(area("in_blur_preview.png", "crop=96:64:104:15") == area("after_000003.png", "null"));
  EXPECT_EQ(framepipe({"preview", "blur", "in.mkv", "-o", "after_000003.png"}).status, 2);
}

}  // namespace
}  // namespace framepipe::test
