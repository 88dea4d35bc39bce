#include <fmt/core.h>
#include <gmock/gmock.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/bytes.h"
#include "decode/telemetry/camera_name.h"
#include "decode/telemetry/srt.h"

namespace framepipe::test {
namespace {

using decode::telemetry::find_camera_name;
using media::CameraName;
using media::CameraState;
using media::GimbalAngles;

/// Cues of a second each.
decode::telemetry::FlightLog log_of_cues(const std::vector<std::string>& texts) {
  std::string file;
  for (std::size_t cue = 0; cue < texts.size(); ++cue) {
    file += fmt::format("{}\n00:00:{:02},000 --> 00:00:{:02},000\n{}\n\n", cue + 1, cue, cue + 1,
                        texts[cue]);
  }
  return decode::telemetry::parse_srt(file);
}

CameraState camera_in(const std::string& text) { return log_of_cues({text}).at(0).camera; }

TEST(CameraText, ReadsEachFormOfExposure) {
  for (const std::string text :
       {"[iso : 200] [shutter : 1/80.0] [fnum : 280] [ev : 0]",
        "<font size=\"28\">FrameCnt: 1\n[iso: 200] [shutter: 1/80.0] [fnum: 2.8]</font>",
        "F/2.8, SS 80, ISO 200, EV -1.7, GPS (1.5, 2.5, 17), H.S n/a",
        "ISO:200 Shutter:80 EV: Fnum:2.8", "ISO:200 Shutter:80 EV:-1/3 Fnum:F2.8",
        "ISO:200 TV:80 EV: 0 IR:F2.8", "ISO:200 SHUTTER:80 EV:0.0 F-NUM:2.8"}) {
    const decode::telemetry::Payload cue{0, 1, text};
    for (const CameraState& camera :
         {camera_in(text), decode::telemetry::parse_subtitles({&cue, 1}).at(0).camera}) {
      EXPECT_EQ(camera.iso, 200) << text;
      EXPECT_EQ(camera.exposure_seconds, 0.0125F) << text;
      EXPECT_EQ(camera.f_number, 2.8F) << text;
      EXPECT_FALSE(camera.focal_length_35mm || camera.relative_altitude_m) << text;
    }
  }
  EXPECT_EQ(camera_in("F/11, SS 80").f_number, 11);
  EXPECT_EQ(camera_in("[iso : 100] [fnum : 1100]").f_number, 11);
}

TEST(CameraText, ReadsTheFocalLengthInEitherUnit) {
  EXPECT_EQ(camera_in("[focal_len : 224] [dzoom_ratio: 10000, delta:0],").focal_length_35mm, 22.4F);
  EXPECT_EQ(camera_in("[focal_len: 166.00] [dzoom_ratio: 1.00],").focal_length_35mm, 166);
  EXPECT_EQ(camera_in("[fnum : 280] [focal_len : 240]").focal_length_35mm, 24);
  EXPECT_EQ(camera_in("[fnum: 2.8] [focal_len: 240.00]").focal_length_35mm, 240);
  EXPECT_TRUE(camera_in("[focal_len: 24.00]").is_dji);
  EXPECT_FALSE(camera_in("ISO:200 SHUTTER:80").is_dji);
}

TEST(CameraText, LeavesOutWhatIsInDoubt) {
  const std::string sound = "[latitude: 1] [longitude: 2] [iso: 100] ";
  for (const char* field :
       {"[fnum: 17]", "[fnum: 2,8]", "[fnum: 0]", "[fnum: 280.0]", "[fnum: 28", "[shutter: 2.0]",
        "[shutter: 1/0]", "[shutter: 1/5", "BAROMETER:97.4", "[gb_yaw: 10.0 gb_pitch: -90.0]",
        "[gb_yaw: 10 gb_pitch: -900 gb_roll: 0]", "G.PRY (-24,4°, 0,0°, 110,4°)",
        "G.PRY (-24.4°, 0.0°, 11", "F.PRY (2.7°, -7.0°, 110.1°)", "H.S 5.0m/s"}) {
    EXPECT_EQ(camera_in(sound + field).iso, 100) << field;
    CameraState camera = camera_in(sound + field);
    camera.is_dji = false;
    EXPECT_EQ(camera, CameraState{.iso = 100}) << field;
  }
  for (const char* field : {"[focal_len: 24]", "[focal_len: 4.50]", "[focal_len: 0]",
                            "[focal_len : 240", "[focal_len : 240] [dzoom_ratio: 200]",
                            "[fnum: 2.8] [focal_len: 240]", "[focal_len: 166]\n[fnum: 4.0]"}) {
    EXPECT_FALSE(camera_in(sound + field).focal_length_35mm) << field;
    EXPECT_TRUE(camera_in(sound + field).has_doubtful_focal_length) << field;
  }
  EXPECT_EQ(camera_in("Our works meet ISO 9001 in full."), CameraState{});
}

TEST(CameraText, CountsADigitalZoomOnce) {
  const auto zoomed = [](const std::string& before, const std::string& after) {
    return log_of_cues({before, after}).at(1).camera;
  };
  const std::string wide = "[focal_len : 240] [dzoom_ratio: 10000, delta:0]";
  EXPECT_EQ(zoomed(wide, "[focal_len : 240] [dzoom_ratio: 20000, delta:0]").focal_length_35mm, 48);
  EXPECT_EQ(zoomed(wide, "[focal_len: 48.00] [dzoom_ratio: 2.00]").focal_length_35mm, 48);

  const std::string tele = "[focal_len: 70.00] [dzoom_ratio: 2.00]";
  for (const CameraState& camera : {zoomed(wide, tele), zoomed(tele, tele)}) {
    EXPECT_FALSE(camera.focal_length_35mm);
    EXPECT_TRUE(camera.has_doubtful_focal_length);
    EXPECT_EQ(camera.digital_zoom, 2);
  }
}

TEST(CameraText, ReadsTheHeightAndTheGimbal) {
  for (const char* text :
       {"[rel_alt: 85.500 abs_alt: 20.0] [gb_yaw: 110.5 gb_pitch: -24.5 gb_roll: 1.0]",
        "HOME (1.5, 2.5, -57.98m), D 698.70m, H 85.50m, H.S 3.00m/s, F.PRY (2.7°, -7.0°, 10.1°), "
        "G.PRY (-24.5°, 1.0°, 110.5°)"}) {
    EXPECT_EQ(camera_in(text).relative_altitude_m, 85.5F) << text;
    EXPECT_EQ(camera_in(text).gimbal, (GimbalAngles{110.5F, -24.5F, 1})) << text;
  }
  EXPECT_EQ(camera_in("GPS(36.5,-6.5,0.0M) BAROMETER:8.5M").relative_altitude_m, 8.5F);
}

TEST(CameraLog, HoldsSettingsAndInterpolatesThePose) {
  const auto log =
      log_of_cues({"[iso: 100] [rel_alt: 10.0] [gb_yaw: 170.0 gb_pitch: -80.0 gb_roll: 0.0]",
                   "[iso: 400] [rel_alt: 20.0] [gb_yaw: -150.0 gb_pitch: -90.0 gb_roll: 0.0]",
                   "[iso: 800] [rel_alt: 20.0] [gb_yaw: 30.0 gb_pitch: -90.0 gb_roll: 180.0]"});
  EXPECT_EQ(log.at(0.5).camera.iso, 100);
  EXPECT_EQ(log.at(0.9995).camera.iso, 400) << "a cue's time is rounded";
  EXPECT_EQ(log.at(0.5).camera.relative_altitude_m, 15);
  EXPECT_EQ(log.at(0.5).camera.gimbal, (GimbalAngles{-170, -85, 0}));
  EXPECT_EQ(log.at(1.25).camera.gimbal, (GimbalAngles{-150, -90, 0})) << "the angles flip";
  EXPECT_EQ(log.at(4.5).camera, CameraState{});
}

TEST(CameraNames, ComeFromTheTags) {
  const auto name_in = [](const media::Tags& tags) { return find_camera_name({.tags = tags}); };
  EXPECT_EQ(name_in({{"com.apple.quicktime.make", "Pear"}, {"com.apple.quicktime.model", "P 4"}}),
            (CameraName{"Pear", "P 4"}));
  EXPECT_EQ(name_in({{"MAKE", "Kite "}, {"MODEL", "K\x01K"}}), (CameraName{"Kite", ""}));
  EXPECT_EQ(name_in({{"encoder", "DJI Mini4 Pro"}}), (CameraName{"DJI", "Mini4 Pro"}));
  EXPECT_EQ(name_in({{"encoder", "Lavf59.27.100"}}), CameraName{});
}

TEST(CameraNames, ComeFromDjisModelBox) {
  const auto name_in = [](std::string model, const media::Tags& tags) {
    model.resize(30, '\0');
    const auto boxes =
        std::make_shared<media::MovieBoxes>(media::MovieBoxes{.user_data = {{"\251mdl", model}}});
    return find_camera_name({.tags = tags, .boxes = boxes});
  };
  for (const media::Tags& tags : {media::Tags{}, {{"make", "DJI"}}, {{"encoder", "DJI"}}})
    EXPECT_EQ(name_in("FC220", tags), (CameraName{"DJI", "FC220"}));
  EXPECT_EQ(name_in("FC220", {{"make", "Kite"}}), (CameraName{"Kite", ""}));
  EXPECT_EQ(name_in("", {}), CameraName{});
  EXPECT_EQ(name_in("K\x01K", {}), CameraName{});
}

TEST(CameraNames, ComeFromTheTelemetrysHeader) {
  const auto record = [](const std::string& key, char type, const std::string& data) {
    return key + type + '\1' + to_big_endian(data.size(), 2) + data;
  };
  const std::string model = record("FMWR", 'c', "1.00") + record("MINF", 'c', {"HERO7\0\0\0", 8});
  for (const std::string& device : {model, record("STRM", 0, model)}) {
    const auto boxes = std::make_shared<media::MovieBoxes>(
        media::MovieBoxes{.user_data = {{"GPMF", record("DEVC", 0, device)}}});
    EXPECT_EQ(find_camera_name({.boxes = boxes}), (CameraName{"GoPro", "HERO7"}));
  }

  const auto field = [](int number, const std::string& body) {
    return to_big_endian(number << 3 | 2, 1) + to_big_endian(body.size(), 1) + body;
  };
  const auto name_in = [](const std::string& sample) {
    const auto boxes =
        std::make_shared<media::TrackBoxes>(media::TrackBoxes{.first_sample = sample});
    return find_camera_name({.other_tracks = {{.boxes = boxes}}});
  };
  const std::string sample = field(1, field(1, field(1, "dvtm_x.proto") + field(10, "Air 3")));
  EXPECT_EQ(name_in(sample), (CameraName{"DJI", "Air 3"}));
  EXPECT_EQ(name_in(sample.substr(0, sample.size() - 1)), CameraName{});
}

}  // namespace
}  // namespace framepipe::test
