#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <string>
#include <tuple>
#include <utility>

#include "core/bytes.h"
#include "tests/cli/program.h"

namespace framepipe::test {
namespace {

/// Makes images of 96x64 clips and photos, and reads their tags with ExifTool.
class CameraTags : public Program {
 protected:
  void SetUp() override {
    if (shell("command -v exiftool").status != 0) GTEST_SKIP() << "no exiftool";
  }

  void set_tags(const std::string& name, const Command& tags) const {
    const Command command{"exiftool", "-n", "-overwrite_original", folder / name};
    ASSERT_EQ(run_process(command + tags).status, 0);
  }

  void make_flight(const std::string& cue, const Command& options = {}) const {
    make_clip("a.mp4", 1, options);
    write_file(folder / "a.srt", "1\n00:00:00,000 --> 00:00:01,000\n" + cue + "\n");
  }

  void make_sphere(const Command& more = {}) const {
    make_clip("a.mp4", 1);
    set_tags("a.mp4", Command{"-XMP-GSpherical:Spherical=true", "-XMP-GSpherical:Stitched=true",
                              "-XMP-GSpherical:StitchingSoftware=none",
                              "-XMP-GSpherical:ProjectionType=equirectangular"} +
                          more);
  }

  void make_photo(const Command& tags, const std::string& name = "a.jpg") const {
    make_clip(name, 1);
    set_tags(name, tags);
  }

  /// The values of `tags` in the images that `chain` makes, with `-` for one that is not there.
  std::string tags_after(const std::string& input, const std::string& chain, const Command& tags,
                         const std::string& type = ".jpg") {
    std::filesystem::remove_all(folder / "out");
    write_file(folder / "c.yaml", fmt::format("chain: [{}]\ncamera: {{{}}}", chain, camera));
    warnings = succeed({"run", "c.yaml", input, "-o", "out/o" + type, "-q", "--backend=cpu"}).err;
    const Command command{"exiftool", "-n",         "-T",       "-ext",
                          type,       "-fileOrder", "filename", folder / "out"};
    std::string values = run_process(command + tags).out;
    std::replace(values.begin(), values.end(), '\t', ' ');
    return values.substr(0, values.rfind('\n'));
  }

  std::string camera;  ///< the keys of the config's
  std::string warnings;
};

constexpr const char* kCue =
    "[iso: 100] [shutter: 1/500.0] [fnum: 1.7] [focal_len: 24.00] [latitude: 53.5] [longitude: "
    "6.5] "
    "[rel_alt: 30.500 abs_alt: 9.0] [gb_yaw: -90.0 gb_pitch: -60.0 gb_roll: 0.0]";
constexpr const char* kCentre = "crop: {x: 24, y: 16, width: 48, height: 32}";
constexpr const char* kStretch = "resize: {width: 64, height: 64}";
const Command kFocal{"-EXIF:FocalLengthIn35mmFormat"};
const Command kPanorama{"-XMP-GPano:ProjectionType",
                        "-XMP-GPano:CroppedAreaLeftPixels",
                        "-XMP-GPano:CroppedAreaTopPixels",
                        "-XMP-GPano:CroppedAreaImageWidthPixels",
                        "-XMP-GPano:CroppedAreaImageHeightPixels",
                        "-XMP-GPano:FullPanoWidthPixels",
                        "-XMP-GPano:FullPanoHeightPixels"};

TEST_F(CameraTags, AStillHasTheSettingsAndThePoseOfItsCue) {
  make_flight(kCue, {"-metadata", "model=Mini", "-movflags", "use_metadata_tags"});
  const Command tags =
      kFocal + Command{"-FNumber",           "-ExposureTime", "-ISO",   "-Make",    "-Model",
                       "-XMP-drone-dji:all", "-Yaw",          "-Pitch", "-Validate"};
  for (const char* type : {".jpg", ".png"}) {
    EXPECT_EQ(tags_after("a.mp4", "", tags, type),
              "24 1.7 0.002 100 DJI Mini +30.500 -90.00 -60.00 +0.00 270.00 30.00 0 0 0");
    EXPECT_EQ(warnings, "");
  }
  EXPECT_EQ(
      tags_after("a.mp4", "", {"-ISO", "-RelativeAltitude", "-Yaw", "-Pitch", "-GimbalPitchDegree"},
                 ".tif"),
      "- +30.500 270.00 30.00 -");
  EXPECT_THAT(warnings, HasSubstr("dropped the camera's settings"));
  tags_after("a.mp4", "", kFocal, ".ppm");
  EXPECT_THAT(warnings, HasSubstr("dropped the camera's height and angles"));
}

TEST_F(CameraTags, ASubtitleTrackGivesTheSettingsThoughItHasNoPosition) {
  write_file(folder / "cues.srt",
             "1\n00:00:00,000 --> 00:00:01,000\n[iso : 200] [fnum : 280] [focal_len : 280]\n");
  make_clip("plain.mp4", 1);
  ffmpeg({"-i", folder / "plain.mp4", "-i", folder / "cues.srt", "-c:v", "copy", "-c:s", "mov_text",
          folder / "a.mp4"});
  EXPECT_EQ(tags_after("a.mp4", "", kFocal + Command{"-FNumber", "-ISO"}), "28 2.8 200");
}

constexpr const char* kGiven =
    "make: Acme, model: Kite 2, focal_length_35mm: 30, f_number: 4, exposure_time: 0.004, iso: 400";
const Command kGivenTags =
    Command{"-Make", "-Model"} + kFocal + Command{"-FNumber", "-ExposureTime", "-ISO"};

TEST_F(CameraTags, TheConfigGivesWhatTheVideoDoesNot) {
  make_flight("GPS (6.5, 53.5, 19)");
  EXPECT_EQ(tags_after("a.mp4", "", kFocal), "-");
  EXPECT_THAT(warnings, HasSubstr("no focal length is known"));
  camera = kGiven;
  EXPECT_EQ(tags_after("a.mp4", "", kGivenTags), "Acme Kite 2 30 4 0.004 400");
  EXPECT_EQ(warnings, "");
  EXPECT_EQ(tags_after("a.mp4", kCentre, kFocal), "60");

  make_flight(kCue);
  EXPECT_EQ(tags_after("a.mp4", "", kGivenTags), "DJI Kite 2 24 1.7 0.002 100");
  EXPECT_THAT(warnings, HasSubstr("camera.focal_length_35mm is not used"));
}

TEST_F(CameraTags, TheConfigsFocalLengthFollowsADigitalZoom) {
  make_flight(
      "[fnum: 2.8] [focal_len: 48.00] [dzoom_ratio: 2.00] [latitude: 53.5] [longitude: 6.5]");
  camera = "model: Mini, focal_length_35mm: 24";
  EXPECT_EQ(tags_after("a.mp4", "", kFocal + Command{"-DigitalZoomRatio"}), "48 2");
  EXPECT_EQ(warnings, "");
  for (const auto& [zoom, expected] : {std::pair{"2", "48"}, {"0", "24"}}) {
    make_photo({std::string("-DigitalZoomRatio=") + zoom});
    EXPECT_EQ(tags_after("a.jpg", "", kFocal), expected);
  }
}

TEST_F(CameraTags, TheConfigSettlesADoubtOnlyInAWayThatTheTelemetryAllows) {
  const auto focal_length = [&](const std::string& cue, int given) {
    make_flight("[iso: 100] [latitude: 53.5] [longitude: 6.5] " + cue);
    camera = fmt::format("model: Mini, focal_length_35mm: {}", given);
    return tags_after("a.mp4", "", kFocal);
  };
  const std::string zoomed = "[focal_len: 162.00] [dzoom_ratio: 20000, delta:0]";
  const std::string mixed = "[fnum: 2.8] [focal_len: 240]";
  for (const std::string& cue : {zoomed, mixed}) {
    EXPECT_EQ(focal_length(cue, 30), "-") << cue;
    EXPECT_THAT(warnings, HasSubstr("camera.focal_length_35mm is not used")) << cue;
  }
  for (const auto& [cue, given, expected] : {std::tuple{zoomed, 162, "324"},
                                             {zoomed, 81, "162"},
                                             {mixed, 24, "24"},
                                             {mixed, 240, "240"},
                                             {"[focal_len: 4.50]", 24, "24"}}) {
    EXPECT_EQ(focal_length(cue, given), expected) << cue;
    EXPECT_EQ(warnings, "") << cue;
  }
  EXPECT_EQ(focal_length("[focal_len : 240] [dzoom_ratio: 200]", 24), "24");
  EXPECT_THAT(warnings, HasSubstr("digital zoom cannot be read"));
}

TEST_F(CameraTags, AnUnknownModelIsAWarningIfTheStillsHavePositions) {
  make_flight(kCue);
  EXPECT_EQ(tags_after("a.mp4", "", {"-Make", "-Model"}), "DJI -");
  EXPECT_THAT(warnings, HasSubstr("make or model is not known"));
  make_clip("bare.mp4", 1);
  EXPECT_THAT(succeed({"run", "map", "bare.mp4"}).err, HasSubstr("make or model is not known"));
  EXPECT_EQ(succeed({"run", "map", "bare.mp4", "-q", "--overwrite"}).err, "");
}

TEST_F(CameraTags, AFullExifIsKeptWithoutTheConfigsTags) {
  const std::size_t largest = 0xffff;
  const auto segment_bytes = [&](std::size_t letters) {
    make_photo({"-GPSAltitude=12", "-ImageDescription=" + std::string(letters, 'x')});
    const std::string jpeg = read_file(folder / "a.jpg");
    return big_endian(jpeg.substr(jpeg.find("Exif") - 2, 2));
  };
  ASSERT_EQ(segment_bytes(largest - segment_bytes(101) + 80), largest - 21);
  camera = kGiven;
  EXPECT_EQ(tags_after("a.jpg", "", {"-GPSAltitude", "-Model"}), "12 -");
  EXPECT_THAT(warnings, HasSubstr("dropped the tags that the config's camera gives"));
  EXPECT_THAT(warnings, Not(HasSubstr("dropped the EXIF")));
  EXPECT_EQ(tags_after("a.jpg", "", {"-GPSAltitude", "-Model"}, ".png"), "12 Kite 2");
}

TEST_F(CameraTags, AnImageWithNoExifNamesTheConfigsTags) {
  camera = "model: Mini";
  for (const char* input : {"a.png", "a.mp4"}) {
    make_clip(input, 1);
    for (const char* type : {".tif", ".ppm"}) {
      EXPECT_EQ(tags_after(input, "", {"-Model"}, type), "-");
      EXPECT_THAT(warnings, HasSubstr("dropped the tags that the config's camera gives")) << input;
    }
  }
}

TEST_F(CameraTags, TheConfigGivesWhatAPhotoDoesNot) {
  camera = kGiven;
  make_clip("bare.png", 1);
  EXPECT_EQ(tags_after("bare.png", kCentre, kGivenTags), "Acme Kite 2 60 4 0.004 400");
  for (const std::string order : {"-ExifByteOrder=II", "-ExifByteOrder=MM"}) {
    make_photo({order, "-Make=Maker", "-ISO=50", "-FocalLengthIn35mmFormat=0", "-GPSAltitude=12"});
    EXPECT_EQ(tags_after("a.jpg", kCentre, kGivenTags + Command{"-GPSAltitude"}),
              "Maker Kite 2 60 4 0.004 50 12");
    make_photo({order, "-Artist=Somebody"});
    EXPECT_EQ(tags_after("a.jpg", "", kGivenTags + Command{"-Artist"}),
              "Acme Kite 2 30 4 0.004 400 Somebody");
  }
}

TEST_F(CameraTags, TheFocalLengthFollowsTheFieldOfView) {
  make_flight(kCue);
  make_photo({"-FocalLengthIn35mmFormat=24"});
  for (const char* input : {"a.mp4", "a.jpg"}) {
    for (const auto& [chain, expected] : {
             std::pair<std::string, const char*>{"resize: {width: 50}", "24"},
             {"dwt, idwt", "24"},
             {kCentre, "48"},
             {"stabilize: {zoom: 2}", "48"},
             {fmt::format("{0}, resize: {{width: 96}}, {0}", kCentre), "96"},
             {"crop: {x: 24, width: 48}", "35"},  // the diagonal shrinks from 115.4 to 80
             {std::string(kStretch) + ", resize: {width: 48, height: 32}", "24"},
         }) {
      EXPECT_EQ(tags_after(input, chain, kFocal), expected) << input << ": " << chain;
      EXPECT_THAT(warnings, Not(testing::ContainsRegex("focal|centre"))) << chain;
    }
    EXPECT_EQ(tags_after(input, "crop: {width: 48, height: 32}", kFocal), "48");
    EXPECT_THAT(warnings, HasSubstr("off centre"));
    for (const char* chain : {kStretch, "dwt", "dwt, mosaic", "pyramid, mosaic"}) {
      EXPECT_EQ(tags_after(input, chain, kFocal), "-") << input << ": " << chain;
      EXPECT_THAT(warnings, HasSubstr("dropped the focal length")) << chain;
    }
  }
}

TEST_F(CameraTags, ADoubtfulFocalLengthIsNamed) {
  make_flight(
      "[iso: 100] [focal_len: 48.00] [dzoom_ratio: 2.00] [latitude: 53.5] [longitude: 6.5]");
  EXPECT_EQ(tags_after("a.mp4", "", kFocal + Command{"-DigitalZoomRatio"}), "- 2");
  EXPECT_THAT(warnings, HasSubstr("dropped the focal length"));
}

TEST_F(CameraTags, APhotosOtherFocalTagsFollowOrGo) {
  const Command tags{"-FocalLength", "-FocalPlaneXResolution#", "-FocalPlaneYResolution#", "-ISO",
                     "-LensModel"};
  for (const std::string order : {"II", "MM"}) {
    make_photo({"-ExifByteOrder=" + order, "-FocalLength=4.5", "-FocalPlaneXResolution=100",
                "-FocalPlaneYResolution=200", "-ISO=50", "-LensModel=Wide"});
    EXPECT_EQ(tags_after("a.jpg", kCentre, tags), "4.5 100 200 50 Wide");
    EXPECT_EQ(tags_after("a.jpg", "resize: {width: 48}", tags), "4.5 50 100 50 Wide");
    EXPECT_EQ(tags_after("a.jpg", kStretch, tags + Command{"-Warning"}), "- - - 50 Wide -");
    set_tags("a.jpg", {"-Orientation=6"});
    EXPECT_EQ(tags_after("a.jpg", "", tags), "4.5 200 100 50 Wide");
  }
  make_photo({"-FocalLength=4.5"});
  EXPECT_EQ(tags_after("a.jpg", "resize: {width: 48}", {"-FocalLength"}), "4.5");
  EXPECT_EQ(tags_after("a.jpg", kCentre, {"-FocalLength"}), "-") << "the sensor's size is unknown";
  EXPECT_THAT(warnings, HasSubstr("dropped the focal length"));
}

TEST_F(CameraTags, ACropIsMeasuredInThePictureAsItIsShown) {
  make_photo({"-FocalLengthIn35mmFormat=24", "-Orientation=6"});
  EXPECT_EQ(tags_after("a.jpg", "crop: {y: 24, height: 48}", kFocal), "35");
  EXPECT_EQ(warnings, "");
}

TEST_F(CameraTags, EachPhotoOfASequenceIsJudgedByItsOwnShape) {
  make_photo({"-FocalLengthIn35mmFormat=24"}, "p1.jpg");
  make_clip("p2.jpg", 1, {"-vf", "scale=64:64,setsar=1"});
  make_clip("p3.jpg", 1, {"-s", "192x128"});
  for (const char* name : {"p2.jpg", "p3.jpg"}) set_tags(name, {"-FocalLengthIn35mmFormat=30"});
  EXPECT_EQ(tags_after("p%d.jpg", kCentre, kFocal), "48\n-\n60");
}

TEST_F(CameraTags, APhotosCalibrationFollowsOrIsNamed) {
  make_photo({"-XMP-drone-dji:CalibratedFocalLength=70",
              "-XMP-drone-dji:CalibratedOpticalCenterX=49",
              "-XMP-drone-dji:CalibratedOpticalCenterY=31", "-XMP-drone-dji:DewarpData=1,2",
              "-XMP-drone-dji:GimbalYawDegree=5", "-XMP-exif:FocalLengthIn35mmFormat=24"});
  const Command tags{"-CalibratedFocalLength",    "-CalibratedOpticalCenterX",
                     "-CalibratedOpticalCenterY", "-DewarpData",
                     "-GimbalYawDegree",          "-XMP:FocalLengthIn35mmFormat"};
  EXPECT_EQ(tags_after("a.jpg", "", tags), "70 49 31 1,2 5 24");
  EXPECT_EQ(tags_after("a.jpg", std::string(kCentre) + ", resize: {width: 96}", tags),
            "140.000000 50.000000 30.000000 - 5 48");
  EXPECT_THAT(warnings, HasSubstr("dropped the XMP's drone-dji:DewarpData"));
}

TEST_F(CameraTags, AStillOfA360VideoIsPlacedOnItsSphere) {
  make_sphere();
  for (const char* type : {".jpg", ".png", ".tif"}) {
    EXPECT_EQ(tags_after("a.mp4", "", kPanorama, type), "equirectangular 0 0 96 64 96 64") << type;
    EXPECT_THAT(warnings, Not(HasSubstr("dropped"))) << type;
  }
  const std::string with_xmp = raw_frames("out/o_000000.tif");
  EXPECT_EQ(tags_after("a.mp4", "crop: {x: 40, y: 8, height: 32}, resize: {width: 28}", kPanorama),
            "equirectangular 20 4 28 16 48 32");
  for (const auto& [chain, type] : {std::pair{"", ".ppm"}, {"pyramid, mosaic", ".jpg"}}) {
    EXPECT_EQ(tags_after("a.mp4", chain, kPanorama, type), "- - - - - - -");
    EXPECT_THAT(warnings, HasSubstr("dropped the spherical projection"));
  }

  make_clip("flat.mp4", 1);
  EXPECT_EQ(tags_after("flat.mp4", "", {"-ProjectionType"}, ".tif"), "-");
  EXPECT_EQ(raw_frames("out/o_000000.tif"), with_xmp);
}

TEST_F(CameraTags, AVideoMayCoverOnlyAPartOfItsSphere) {
  make_sphere(
      {"-XMP-GSpherical:CroppedAreaLeftPixels=48", "-XMP-GSpherical:CroppedAreaTopPixels=16",
       "-XMP-GSpherical:CroppedAreaImageWidthPixels=96",
       "-XMP-GSpherical:CroppedAreaImageHeightPixels=64", "-XMP-GSpherical:FullPanoWidthPixels=192",
       "-XMP-GSpherical:FullPanoHeightPixels=96"});
  EXPECT_EQ(tags_after("a.mp4", kCentre, kPanorama), "equirectangular 72 32 48 32 192 96");
}

TEST_F(CameraTags, APhotosOwnSphereFollows) {
  make_photo({"-XMP-GPano:ProjectionType=equirectangular"});
  EXPECT_EQ(tags_after("a.jpg", kCentre, kPanorama), "equirectangular 24 16 48 32 96 64");
  std::filesystem::copy(folder / "out/o.jpg", folder / "b.jpg");
  EXPECT_EQ(tags_after("b.jpg", "crop: {x: 8}, resize: {width: 20}", kPanorama),
            "equirectangular 16 8 20 16 48 32");
  EXPECT_EQ(tags_after("b.jpg", "dwt", kPanorama), "- - - - - - -");
  EXPECT_THAT(warnings, HasSubstr("dropped the spherical projection"));
}

TEST_F(CameraTags, APhotoThatIsTurnedUprightLosesItsSphere) {
  for (const char* orientation : {"-Orientation=6", "-Orientation=3", "-Orientation=2"}) {
    make_photo({"-XMP-GPano:ProjectionType=equirectangular", orientation});
    EXPECT_EQ(tags_after("a.jpg", "", kPanorama), "- - - - - - -") << orientation;
    EXPECT_THAT(warnings, HasSubstr("dropped the spherical projection: the picture is turned"));
  }
}

TEST_F(CameraTags, TheXmpsFocalLengthGoesAsTheExifsDoes) {
  const Command tags{"-EXIF:FocalLength", "-XMP:FocalLength"};
  make_photo({"-EXIF:FocalLength=4.5", "-XMP-exif:FocalLength=4.5",
              "-XMP-exif:FocalPlaneXResolution=100", "-XMP-exif:FocalPlaneYResolution=100"});
  EXPECT_EQ(tags_after("a.jpg", "resize: {width: 48}", tags), "4.5 4.5");
  EXPECT_EQ(tags_after("a.jpg", kCentre, tags), "- -");
  EXPECT_THAT(warnings, HasSubstr("dropped the XMP's exif:FocalLength"));
  set_tags("a.jpg", {"-EXIF:FocalLengthIn35mmFormat=24", "-XMP-exif:FocalLengthIn35mmFormat=24"});
  EXPECT_EQ(tags_after("a.jpg", kCentre, tags), "4.5 4.5");
}

TEST_F(CameraTags, ACropOfA360PhotoHasNoFocalLength) {
  make_photo({"-XMP-GPano:ProjectionType=equirectangular", "-EXIF:FocalLengthIn35mmFormat=24",
              "-XMP-exif:FocalLengthIn35mmFormat=24"});
  const Command tags = kFocal + Command{"-XMP:FocalLengthIn35mmFormat", "-CroppedAreaLeftPixels"};
  EXPECT_EQ(tags_after("a.jpg", "resize: {width: 48}", tags), "24 24 0");
  EXPECT_EQ(tags_after("a.jpg", kCentre, tags), "- - 24");
  EXPECT_THAT(warnings, HasSubstr("dropped the focal length: it does not describe a 360 picture"));
}

TEST_F(CameraTags, ACroppedOrTiledVideoIsNoLongerASphere) {
  const auto projection_after = [&](const std::string& input, const std::string& chain,
                                    const std::string& output) {
    write_file(folder / "v.yaml", fmt::format("chain: [{}]", chain));
    const std::string log =
        succeed({"run", "v.yaml", input, "-o", output, "-q", "--overwrite", "--backend=cpu"}).err;
    const bool is_named = log.find("dropped the spherical projection") != std::string::npos;
    return tags_after(output, "", {"-XMP-GPano:ProjectionType"}) + (is_named ? " named" : "");
  };
  // The first standard's box, and by way of Matroska the second's.
  make_sphere();
  EXPECT_EQ(projection_after("a.mp4", "", "b.mkv"), "equirectangular");
  EXPECT_EQ(projection_after("b.mkv", "", "c.mp4"), "equirectangular");
  for (const auto& [input, output] :
       {std::pair{"a.mp4", "v.mp4"}, {"c.mp4", "v.mov"}, {"b.mkv", "v.mkv"}}) {
    EXPECT_EQ(projection_after(input, "resize: {width: 48}", output), "equirectangular") << input;
    for (const char* chain : {kCentre, "pyramid, mosaic"})
      EXPECT_EQ(projection_after(input, chain, output), "- named") << input << ": " << chain;
  }
}

TEST_F(CameraTags, ACroppedVideoIsNoLongerStereo) {
  make_flight(kCue);
  ffmpeg({"-i", folder / "a.mp4", "-c", "copy", "-metadata:s:v", "stereo_mode=left_right",
          folder / "b.mkv"});
  const auto layout_after = [&](const std::string& input, const std::string& chain,
                                const std::string& output) {
    write_file(folder / "v.yaml", fmt::format("chain: [{}]", chain));
    const std::string log =
        succeed({"run", "v.yaml", input, "-o", output, "-q", "--overwrite"}).err;
    return ffprobe({"-show_streams", folder / output}) + log;
  };
  EXPECT_THAT(layout_after("b.mkv", "", "c.mp4"), HasSubstr("side by side"));
  for (const auto& [input, output] : {std::pair{"b.mkv", "v.mkv"}, {"c.mp4", "v.mp4"}}) {
    EXPECT_THAT(layout_after(input, "resize: {width: 48}", output), HasSubstr("side by side"));
    const std::string cropped = layout_after(input, kCentre, output);
    EXPECT_THAT(cropped, Not(HasSubstr("side by side"))) << input;
    EXPECT_THAT(cropped, HasSubstr("dropped the stereo layout")) << input;
  }
}

TEST_F(CameraTags, ACroppedVideoWarnsOfTheFocalLengthInItsCues) {
  make_flight(kCue);
  make_clip("bare.mp4", 1);
  ffmpeg({"-i", folder / "a.mp4", "-i", folder / "a.srt", "-c:v", "copy", "-c:s", "mov_text",
          folder / "track.mp4"});
  const auto log_of = [&](const std::string& input, const std::string& chain) {
    write_file(folder / "v.yaml", fmt::format("chain: [{}]", chain));
    return succeed({"run", "v.yaml", input, "-o", "v/" + input, "-q", "--overwrite"}).err;
  };
  EXPECT_THAT(log_of("a.mp4", kCentre), HasSubstr("focal length in the sidecar"));
  EXPECT_THAT(log_of("track.mp4", "pyramid, mosaic"), HasSubstr("focal length in the subtitles"));
  EXPECT_THAT(log_of("a.mp4", "resize: {width: 48}"), Not(HasSubstr("focal")));
  EXPECT_THAT(log_of("bare.mp4", kCentre), Not(HasSubstr("focal")));
}

}  // namespace
}  // namespace framepipe::test
