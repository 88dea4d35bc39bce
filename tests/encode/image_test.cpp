#include "media/ffmpeg.h"
#include "media/output_tag.h"
#include "tests/encode/sink_fixture.h"

namespace framepipe::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

using Images = SinkTest;

TEST_F(Images, LosslessTypesAreExactAndTagged) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"a.png", "rgb24"}, {"a.png", "rgb48"}, {"a.png", "rgba"},  {"a.png", "gray16"},
      {"a.tif", "rgb24"}, {"a.tif", "rgb48"}, {"a.tif", "gray"},  {"a.ppm", "rgb24"},
      {"a.ppm", "rgb48"}, {"a.pgm", "gray"},  {"a.pgm", "gray16"}};
  for (const auto& [file, name] : cases) {
    recording.format = picture_format(name, 301, 203);
    const auto path = write(file, {}, 1);
    EXPECT_EQ(mean_error(decode_raw(path, name), raw_pattern(recording.format, 1)), 0)
        << file << " " << name;
    EXPECT_LT(read_file(path).find(media::kOutputTag), 100) << file;
  }
}

TEST_F(Images, LimitedBt709VideoShowsTheSameColoursInEveryType) {
  recording.format = picture_format("yuv444p");
  const std::string expected = decode_raw(write("a.mkv", {.codec = "ffv1"}, 1), "rgb24");
  for (const char* file : {"a.jpg", "a.png", "a.tif", "a.ppm"}) {
    EXPECT_LT(mean_error(decode_raw(write(file, {}, 1), "rgb24"), expected), 1.3) << file;
  }
  EXPECT_EQ(probe(folder / "a.tif", "stream=pix_fmt"), "rgb24");
}

TEST_F(Images, JpegQualityIsOnLibjpegsScale) {
  const auto first_steps = [&](int quality) {
    write("{}.jpg", {.quality = quality}, 6);
    const std::string file = read_file(folder / "5.jpg");
    const std::size_t table = file.find("\xff\xdb") + 5;
    return std::vector<int>(file.begin() + table + 1, file.begin() + table + 5);
  };
  EXPECT_THAT(first_steps(50), ElementsAre(11, 12, 14, 12));
  EXPECT_THAT(first_steps(90), ElementsAre(2, 2, 3, 2));
  EXPECT_THAT(first_steps(100), ElementsAre(1, 1, 1, 1));
}

TEST_F(Images, AreUprightAndWarnOfHdr) {
  recording.format = picture_format("yuv420p10");
  recording.format.orientation.quarter_turns = 1;
  recording.format.color.transfer = ColorTags::kHlgTransfer;
  EXPECT_EQ(probe(write("a.png", {}, 1), "stream=width,height,pix_fmt"), "48,64,rgb48be");
  EXPECT_THAT(log.text, HasSubstr("`tonemap`"));
}

TEST_F(Images, AColourProfileThatIsNotWrittenIsNamed) {
  const std::shared_ptr<AVFrame> properties = av::make_frame();
  av_frame_new_side_data(properties.get(), AV_FRAME_DATA_ICC_PROFILE, 128);
  recording.format = picture_format("gray");
  BufferPool pool = device->make_pool(MemorySpace::kHost);
  const Batch batch = allocate_batch(recording.format, {{.duration = 1, .side_data = properties}},
                                     MemorySpace::kHost, pool, 1);
  for (const char* name : {"a.png", "a.tif"}) {
    const auto sink = make(name);
    sink->open();
    deliver(*sink, batch);
    finish(*sink);
    EXPECT_THAT(sink->dropped_streams().at(0).reason, HasSubstr("ICC profile")) << name;
  }
}

TEST_F(Images, ASetIsCompleteOnceItsTableIs) {
  recording.format = picture_format("rgb24");
  const auto sink = make("sub/{}.png");
  sink->open();
  feed(*sink, 7);
  EXPECT_FALSE(files().contains("frames.csv"));
  finish(*sink);
  EXPECT_THAT(read_file(folder / "frames.csv"),
              ::testing::StartsWith("file,frame,time_s,sharpness,latitude,longitude,altitude_m\n"
                                    "sub/0.png,0,0.000000,,,,\nsub/1.png,1,0.033333,,,,\n"));
  EXPECT_EQ(
      mean_error(decode_raw(folder / "sub/%d.png", "rgb24"), raw_pattern(recording.format, 7)), 0);
}

TEST_F(Images, NamesInTheTableStayText) {
  write("=1+1,\"x\"{}.jpg", {}, 1);
  EXPECT_THAT(read_file(folder / "frames.csv"), HasSubstr("\n\"./=1+1,\"\"x\"\"0.jpg\",0,"));
}

}  // namespace
}  // namespace framepipe::test
