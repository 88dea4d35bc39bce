#include "encode/image/xmp.h"

extern "C" {
#include <libavutil/spherical.h>
#include <libavutil/stereo3d.h>
}

#include <gmock/gmock.h>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "encode/image/panorama.h"
#include "media/ffmpeg.h"

namespace framepipe::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class Xmp : public ::testing::Test {
 protected:
  template <typename Structure>
  void set_side_data(AVPacketSideDataType type, const Structure& value) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(&value);
    recording.video.side_data[type].assign(bytes, bytes + sizeof value);
  }

  std::optional<media::Framing> panorama(const AVSphericalMapping& mapping) {
    dropped.clear();
    set_side_data(AV_PKT_DATA_SPHERICAL, mapping);
    return encode::panorama_of(recording, whole, dropped);
  }

  const FrameFormat format{.width = 64, .height = 32};
  const encode::Reframing whole{format, media::Framing{}, format};
  const encode::Reframing halved{format, media::Framing{}, {.width = 32, .height = 16}};
  const encode::Reframing cropped{
      format, media::Framing{0.25, 0.5, 0.5, 0.5}, {.width = 32, .height = 16}};
  media::Recording recording;
  std::vector<media::UnreadPart> dropped;
};

TEST_F(Xmp, ATileOfASphereLiesWithinItsBounds) {
  EXPECT_EQ(panorama({.projection = AV_SPHERICAL_EQUIRECTANGULAR_TILE,
                      .bound_left = 1U << 30U,
                      .bound_top = 1U << 29U,
                      .bound_right = 1U << 30U}),
            (media::Framing{0.25, 0.125, 0.5, 0.875}));
  EXPECT_TRUE(dropped.empty());
}

TEST_F(Xmp, WhatGPanoCannotSayIsNamed) {
  EXPECT_EQ(panorama({.projection = AV_SPHERICAL_EQUIRECTANGULAR, .pitch = 5 << 16}),
            media::Framing{});
  EXPECT_EQ(dropped.at(0).what, "the sphere's rotation");
  EXPECT_FALSE(panorama({.projection = AV_SPHERICAL_CUBEMAP}));
  EXPECT_THAT(dropped.at(0).reason, HasSubstr("only as equirectangular"));
  set_side_data(AV_PKT_DATA_STEREO3D, AVStereo3D{.type = AV_STEREO3D_TOPBOTTOM});
  EXPECT_FALSE(panorama({.projection = AV_SPHERICAL_EQUIRECTANGULAR}));
  EXPECT_THAT(dropped.at(0).reason, HasSubstr("one eye"));
}

TEST_F(Xmp, APacketKeepsItsBytesUnlessAValueChanges) {
  const std::string packet =
      "<rdf:RDF>\n <rdf:Description\n  tiff:Orientation='1' a:Note='\"R&amp;D\"'/></rdf:RDF>";
  EXPECT_EQ(encode::updated_xmp(packet, halved, dropped), packet);

  const auto updated = encode::XmpPacket::parse(encode::updated_xmp(
      "<rdf:RDF><rdf:Description tiff:ImageWidth='64' a:Note='\"R&amp;D\"'/></rdf:RDF>", halved,
      dropped));
  EXPECT_EQ(updated.value().number("tiff:ImageWidth"), 32);
  EXPECT_EQ(updated.value().find("a:Note"), "\"R&D\"");
  EXPECT_TRUE(dropped.empty());
}

TEST_F(Xmp, ADamagedPacketIsKeptOnlyWhileThePictureIsAsItWas) {
  const std::string packet = "<rdf:RDF><rdf:Description drone-dji:CalibratedFocalLength='70'>";
  EXPECT_EQ(encode::updated_xmp(packet, whole, dropped), packet);
  EXPECT_TRUE(dropped.empty());
  EXPECT_EQ(encode::updated_xmp(packet, halved, dropped), "");
  EXPECT_EQ(dropped.at(0).what, "the XMP");
}

TEST_F(Xmp, GPanoFollowsUnderAnyPrefixAndInANestedDescription) {
  const std::string google = "'http://ns.google.com/photos/1.0/panorama/'";
  for (const auto& [description, expected] : {
           std::pair<std::string, const char*>{
               "<rdf:Description xmlns:p=" + google + " p:ProjectionType='equirectangular'/>",
               "<p:CroppedAreaLeftPixels>16<"},
           {"<rdf:Description><ProjectionType xmlns=" + google +
                ">equirectangular</ProjectionType></rdf:Description>",
            "panorama/\">16</CroppedAreaLeftPixels>"},
           {"<rdf:Description><rdf:Description GPano:ProjectionType='equirectangular'/>"
            "</rdf:Description>",
            "<GPano:CroppedAreaLeftPixels>16<"},
       }) {
    const std::string text =
        encode::updated_xmp("<rdf:RDF>" + description + "</rdf:RDF>", cropped, dropped);
    EXPECT_THAT(text, HasSubstr(expected));
    EXPECT_EQ(encode::XmpPacket::parse(text).value().number("GPano:FullPanoWidthPixels"), 64);
  }
  EXPECT_TRUE(dropped.empty());
}

TEST_F(Xmp, WhatDescribesAnotherThingIsLeftAlone) {
  const std::string packet =
      "<rdf:RDF xmlns:p='http://ns.google.com/photos/1.0/panorama/'>"
      "<rdf:Description xmlns:p='urn:maps' p:ProjectionType='conic'><xmpMM:DerivedFrom>"
      "<rdf:Description GPano:ProjectionType='equirectangular'/>"
      "</xmpMM:DerivedFrom></rdf:Description></rdf:RDF>";
  EXPECT_EQ(encode::updated_xmp(packet, cropped, dropped), packet);
  EXPECT_TRUE(dropped.empty());
}

TEST_F(Xmp, AnAreaWithNoProjectionIsNamed) {
  const std::string packet =
      "<rdf:RDF><rdf:Description GPano:CroppedAreaLeftPixels='0' GPano:CroppedAreaTopPixels='0' "
      "GPano:CroppedAreaImageWidthPixels='64' GPano:CroppedAreaImageHeightPixels='32' "
      "GPano:FullPanoWidthPixels='64' GPano:FullPanoHeightPixels='32'/></rdf:RDF>";
  EXPECT_EQ(encode::updated_xmp(packet, whole, dropped), packet);
  EXPECT_THAT(encode::updated_xmp(packet, cropped, dropped), Not(HasSubstr("GPano")));
  EXPECT_EQ(dropped.at(0).what, "the spherical projection");
}

TEST_F(Xmp, OnlyDjisMakesGetDjisAngles) {
  const auto angles_of = [&](const char* make, media::GimbalAngles gimbal) {
    const std::string text =
        encode::xmp_of_frame({.make = make}, {.gimbal = gimbal}, std::nullopt, whole);
    const encode::XmpPacket xmp = encode::XmpPacket::parse(text).value();
    std::string values;
    for (const char* name : {"Camera:Yaw", "Camera:Pitch", "Camera:Roll",
                             "drone-dji:GimbalPitchDegree", "drone-dji:GimbalRollDegree"}) {
      values.append(values.empty() ? "" : " ").append(xmp.find(name).value_or("-"));
    }
    return values;
  };
  for (const char* make : {"DJI", "dji", "Hasselblad"})
    EXPECT_EQ(angles_of(make, {40, -60, 0}), "40.00 30.00 0.00 -60.00 +0.00") << make;
  for (const char* make : {"Parrot", "Autel Robotics", ""})
    EXPECT_EQ(angles_of(make, {40, -60, 0}), "40.00 30.00 0.00 - -") << make;

  EXPECT_EQ(angles_of("Parrot", {40, 0, 0}), "40.00 90.00 0.00 - -");
  EXPECT_EQ(angles_of("Parrot", {40, 20, 0}), "40.00 110.00 0.00 - -");
  // Straight down, a roll only turns the picture. Just past that, yaw and roll flip together.
  EXPECT_EQ(angles_of("Parrot", {40, -90, 10}), "50.00 0.00 0.00 - -");
  EXPECT_EQ(angles_of("Parrot", {-140, -88, 180}), "40.00 -2.00 0.00 - -");
  // The picture's top is level and to the east, and the lens looks north of straight down.
  EXPECT_EQ(angles_of("Parrot", {0, -60, 90}), "90.00 0.00 30.00 - -");
}

TEST_F(Xmp, TheCamerasYawIsBelow360) {
  for (const auto& [yaw, expected] :
       {std::pair{-0.001F, "0.00"}, {359.999F, "0.00"}, {-0.01F, "359.99"}, {-360.0F, "0.00"}}) {
    const std::string text = encode::xmp_of_frame(
        {.make = "DJI"}, {.gimbal = media::GimbalAngles{yaw, 0, 0}}, std::nullopt, whole);
    EXPECT_EQ(encode::XmpPacket::parse(text).value().find("Camera:Yaw"), expected) << yaw;
  }
}

}  // namespace
}  // namespace framepipe::test
