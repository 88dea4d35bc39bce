#include "encode/image/exif.h"
#include "decode/input.h"
#include "tests/encode/sink_fixture.h"

namespace framepipe::test {
namespace {

using namespace encode;

using ::testing::HasSubstr;

class Exif : public SinkTest {
 protected:
  void SetUp() override {
    if (run_process({"sh", "-c", "command -v exiftool"}).status != 0) GTEST_SKIP() << "no exiftool";
  }

  std::string exiftool(const std::string& file, Command arguments) {
    arguments.insert(arguments.begin(), {"exiftool", "-n", "-T", folder / file});
    return run_process(arguments).out;
  }
};

TEST_F(Exif, AVideosImagesCarryTheirFixes) {
  recording.locate = [](double seconds) -> media::Fix {
    if (seconds == 0) return {media::Position{-34.507922, -58.501745, -12.25}, 1700000000.25, true};
    if (seconds < 0.05) return {media::Position{45.507181, 13.50386}, 1700000001, false};
    return {};
  };
  const auto sink = make("{}.jpg");
  sink->open();
  feed(*sink, 3);
  finish(*sink);

  const Command tags{"-Composite:GPSLatitude", "-Composite:GPSLongitude",
                     "-Composite:GPSAltitude", "-SubSecDateTimeOriginal",
                     "-GPSDateTime",           "-Validate"};
  EXPECT_EQ(exiftool("0.jpg", tags),
            "-34.507922\t-58.501745\t-12.25\t2023:11:14 22:13:20.250+00:00\t"
            "2023:11:14 22:13:20.25Z\t0 0 0\n");
  EXPECT_EQ(exiftool("1.jpg", tags), "45.507181\t13.50386\t-\t2023:11:14 22:13:21.000\t-\t0 0 0\n");
  EXPECT_EQ(exiftool("2.jpg", tags), "-\t-\t-\t-\t-\t0 0 0\n");
  EXPECT_THAT(read_file(folder / "frames.csv"),
              HasSubstr("0.jpg,0,0.000000,,-34.5079220,-58.5017450,-12.250\n"
                        "1.jpg,1,0.033333,,45.5071810,13.5038600,\n2.jpg,2,0.066667,,,,\n"));
  EXPECT_EQ(sink->frames_without_position(), 1);
  EXPECT_THAT(log.text, HasSubstr("1 of 3 images have no position"));
}

TEST_F(Exif, APhotoKeepsItsOwnButForOrientationSizeAndThumbnail) {
  const std::string thumbnail = write("thumbnail.jpg", {}, 1);
  for (const std::string order : {"II", "MM"}) {
    const std::string photo = write("photo.jpg", {}, 1);
    run_process({"exiftool", "-n", "-ExifByteOrder=" + order, "-Orientation=6", "-Make=Kite",
                 "-XMP-tiff:Orientation=6", "-XMP-drone-dji:GimbalYawDegree=-140",
                 "-GPSLatitude=12.5", "-ExifImageWidth=4000", "-ExifImageHeight=3000",
                 "-ThumbnailImage<=" + thumbnail, photo});
    recording.photo = decode::open_input({.path = photo})->recording().photo;
    recording.is_photo = true;
    recording.format.orientation.quarter_turns = 1;
    for (const char* file : {"a.jpg", "a.png"}) {
      write(file, {}, 1);
      EXPECT_EQ(exiftool(file, {"-EXIF:Orientation", "-XMP:Orientation", "-GimbalYawDegree",
                                "-Make", "-GPSLatitude", "-ExifImageWidth", "-ExifImageHeight",
                                "-ThumbnailLength"}),
                "1\t1\t-140\tKite\t12.5\t48\t64\t-\n")
          << file << order;
    }
    recording.photo = {};
    recording.is_photo = false;
  }
}

TEST_F(Exif, XmpIsKeptFromAPngAndNamedWhereItDoesNotFit) {
  recording.is_photo = true;
  recording.photo.xmp = "<x>" + std::string(1 << 16, ' ') + "</x>";
  EXPECT_EQ(decode::open_input({.path = write("a.png", {}, 1)})->recording().photo.xmp,
            recording.photo.xmp);
  for (const char* name : {"a.jpg", "a.ppm", "a.mp4", "a.y4m"})
    EXPECT_THAT(make(name)->dropped_streams().at(0).reason, HasSubstr("XMP")) << name;
}

TEST(UpdatedExif, NeverLeavesItsBytesWhateverIsWrongWithThem) {
  const FrameFormat format = picture_format("rgb24");
  const std::vector<std::uint8_t> whole = exif_of_frame({},
                                                        {.position = media::Position{1, 2, 3},
                                                         .unix_seconds = 4,
                                                         .camera = {.focal_length_35mm = 24}},
                                                        format);
  std::vector<media::UnreadPart> dropped;
  const Reframing same(format, media::Framing{}, format);
  const Reframing tiled(format, std::nullopt, format);
  EXPECT_EQ(updated_exif(whole, same, dropped), whole);
  EXPECT_THAT(updated_exif(std::span(whole).first(20), same, dropped), ::testing::IsEmpty());
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::vector<std::uint8_t> damaged = whole;
    damaged[at] = 0xff;
    EXPECT_THAT(updated_exif(damaged, tiled, dropped).size(), ::testing::AnyOf(0, whole.size()));
  }
}

}  // namespace
}  // namespace framepipe::test
