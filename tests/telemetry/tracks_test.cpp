#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include "core/bytes.h"
#include "decode/telemetry/camm.h"
#include "decode/telemetry/djmd.h"
#include "decode/telemetry/klv.h"
#include "decode/telemetry/parrot.h"
#include "tests/telemetry/fixtures.h"

namespace framepipe::test {
namespace {

using namespace decode::telemetry;
using namespace std::string_literals;

/// One a second.
std::vector<Payload> track_of(const std::vector<std::string>& samples) {
  std::vector<Payload> track;
  track.reserve(samples.size());
  for (const std::string& sample : samples)
    track.push_back({static_cast<double>(track.size()), 1, sample});
  return track;
}

template <typename T>
std::string little(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string varint(std::uint64_t value) {
  const auto low = static_cast<char>(value % 128);
  return value < 128 ? std::string(1, low) : static_cast<char>(low | 128) + varint(value / 128);
}

std::string field(int number, int value) { return varint(8 * number) + varint(value); }
std::string field(int number, double value) { return varint(8 * number + 1) + little(value); }
std::string field(int number, float value) { return varint(8 * number + 5) + little(value); }
std::string field(int number, const std::string& bytes) {
  return varint(8 * number + 2) + varint(bytes.size()) + bytes;
}

std::string dji_header(const std::string& product) {
  return field(1, field(1, field(1, "dvtm_" + product + ".proto")));
}

std::string dji_gps(double latitude, double longitude, double unit = std::numbers::pi / 180) {
  return field(1, field(2, latitude * unit) + field(3, longitude * unit)) + field(2, -12'500);
}

std::string dji_frame(const std::string& gps, int device = 3, int place = 4) {
  return field(3, field(device, field(place, gps)));
}

TEST(Djmd, FindsThePositionInEachPlaceWithNoHeader) {
  for (const auto& [device, place] : {std::pair(3, 4), {4, 4}, {4, 2}}) {
    const FlightLog log = parse_djmd(track_of({dji_frame(dji_gps(-33.5, 151.25), device, place)}));
    EXPECT_TRUE(is_at(log.at(0), -33.5, 151.25, -12.5)) << device << place;
  }
}

TEST(Djmd, TellsDegreesFromRadians) {
  const auto read = [](const std::string& sample) { return parse_djmd(track_of({sample})).at(0); };
  const std::string marked = field(1, field(1, 1) + field(2, 0.5) + field(3, 1.5));
  EXPECT_TRUE(is_at(read(dji_frame(marked)), 0.5, 1.5));
  EXPECT_TRUE(is_at(read(dji_header("Mavic4") + dji_frame(dji_gps(0.5, 1.5, 1))), 0.5, 1.5, -12.5));
  EXPECT_TRUE(is_at(read(dji_frame(dji_gps(45.5, 1.5, 1))), 45.5, 1.5, -12.5));
  EXPECT_FALSE(read(dji_header("Air3") + dji_frame(dji_gps(45.5, 1.5, 1))).position);
}

TEST(Djmd, HasNoPositionFromAnInvalidFixToTheNextGoodOne) {
  const std::string invalid = dji_frame(dji_gps(60, 60) + field(3, 1));
  const FlightLog log =
      parse_djmd(track_of({dji_frame(""), dji_frame(dji_gps(10, 20)), dji_frame(dji_gps(11, 21)),
                           invalid, dji_frame(dji_gps(15, 25) + field(3, 2)), invalid}));
  for (const double seconds : {0.0, 0.9, 3.0, 3.9, 5.0})
    EXPECT_FALSE(log.at(seconds).position) << seconds;
  EXPECT_TRUE(is_at(log.at(1.5), 10.5, 20.5, -12.5));
  EXPECT_TRUE(is_at(log.at(2.9), 11, 21, -12.5));
  EXPECT_TRUE(is_at(log.at(3.9995), 15, 25, -12.5));
}

TEST(Djmd, GivesTheCameraOfAKnownProduct) {
  const std::string frame =
      field(3, field(2, field(7, field(1, 200.0F)) + field(10, field(1, varint(1) + varint(500))) +
                            field(11, field(1, varint(17) + varint(10)))) +
                   field(3, field(4, dji_gps(1, 2)) + field(5, field(1, 30'500.0F))) +
                   field(4, field(3, field(1, -900) + field(3, 1234))));
  media::CameraState expected{.relative_altitude_m = 30.5F, .is_dji = true};
  EXPECT_EQ(parse_djmd(track_of({dji_header("next") + frame})).at(0).camera, expected);
  expected.iso = 200;
  expected.exposure_seconds = 0.002F;
  expected.f_number = 1.7F;
  expected.gimbal = {.yaw = 123.4F, .pitch = -90};
  EXPECT_EQ(parse_djmd(track_of({dji_header("Mini4_Pro"), frame})).at(1).camera, expected);
}

std::string klv_item(int tag, std::uint64_t value, int size) {
  return to_big_endian(tag, 1) + to_big_endian(size, 1) + to_big_endian(value, size);
}

std::string klv_place(double latitude, double longitude) {
  return klv_item(13, std::llround(latitude / 90 * INT32_MAX), 4) +
         klv_item(14, std::llround(longitude / 180 * INT32_MAX), 4);
}

std::string local_set(const std::string& items) {
  const std::string set = "\x06\x0E\x2B\x34\x02\x0B\x01\x01\x0E\x01\x03\x01\x01\0\0\0\x82"s +
                          to_big_endian(items.size() + 4, 2) + items + "\x01\x02";
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < set.size(); i += 2)
    sum += 256 * byte_at(set, i) + byte_at(set, i + 1);
  return set + to_big_endian(sum, 2);
}

TEST(Klv, ReadsTheSensorAndNotThePlaceThatItLooksAt) {
  const std::string items = klv_item(2, 1'659'879'640'000'000, 8) + "\x81\x07\x01x"s +
                            klv_item(23, 1000, 4) + klv_place(-45, 100) + klv_item(15, 0, 2) +
                            klv_item(16, 21845, 2) + klv_item(17, 21845, 2);
  const media::Fix fix = parse_klv(track_of({"\0\1\xDF\0\0"s + local_set(items)})).at(0);
  EXPECT_TRUE(is_at(fix, -45, 100, -900));
  EXPECT_NEAR(fix.unix_seconds.value(), kTakeOff, 1e-3);
  EXPECT_NEAR(fix.camera.focal_length_35mm.value(), 26.5, 0.05);  // for 60 by 60 degrees
}

TEST(Klv, TakesAHeightAboveTheEllipsoidIfThereIsNoOther) {
  const auto read = [](const std::string& height) {
    return parse_klv(track_of({local_set(klv_place(1, 2) + height)})).at(0);
  };
  EXPECT_TRUE(is_at(read(klv_item(75, 65535, 2)), 1, 2, 19'000));
  EXPECT_TRUE(is_at(read(klv_item(104, 128 * 1000 + 64, 3)), 1, 2, 100.5));
  EXPECT_TRUE(is_at(read(klv_item(104, 0xD00000, 3)), 1, 2));
}

TEST(Klv, KeepsWhatAFeedDoesNotRepeat) {
  const FlightLog log =
      parse_klv(track_of({local_set(klv_place(10, 20) + klv_item(15, 0, 2)),
                          local_set(klv_item(5, 0, 2)), local_set(klv_place(12, 0).substr(0, 6))}));
  EXPECT_TRUE(is_at(log.at(1), 11, 20, -900));
}

TEST(Klv, GivesNoPlaceThatIsMarkedOrDamaged) {
  const std::string good = local_set(klv_place(10, 20));
  std::string flipped = good;
  flipped[22] ^= 0x10;
  const FlightLog log = parse_klv(track_of(
      {good, flipped, good.substr(0, 25), good, local_set(klv_item(13, 0x80000000, 4)), good}));
  EXPECT_TRUE(is_at(log.at(1), 10, 20));
  EXPECT_FALSE(log.at(4).position);
  EXPECT_THAT(log.problems(), testing::ElementsAre("at 1.000 s: a KLV set fails its checksum",
                                                   "at 2.000 s: a KLV set is cut short"));
}

TEST(Klv, ReadsTheOlderSet) {
  const auto item = [](const std::string& name, std::uint64_t value, int size) {
    return "\x06\x0E\x2B\x34\x01\x01\x01\x03\x07\x01\x02\x01\x02"s + name + '\0' +
           to_big_endian(size, 1) + to_big_endian(value, size);
  };
  const std::string items = item("\x04\x02", std::bit_cast<std::uint64_t>(38.25), 8) +
                            item("\x06\x02", std::bit_cast<std::uint64_t>(-77.5), 8) +
                            item("\x02\0"s, std::bit_cast<std::uint32_t>(1054.5F), 4);
  const std::string set = "\x06\x0E\x2B\x34\x02\x01\x01\x01\x0E\x01\x01\x02\x01\x01\0\0"s +
                          to_big_endian(items.size(), 1) + items;
  EXPECT_TRUE(is_at(parse_klv(track_of({set})).at(0), 38.25, -77.5, 1054.5));
}

std::string parrot_place(double latitude, double longitude, int bits) {
  return to_big_endian(std::llround(std::ldexp(latitude, bits)), 4) +
         to_big_endian(std::llround(std::ldexp(longitude, bits)), 4) + "\xFF\xFE\x80\x0E";
}

TEST(Parrot, IsKnownByItsType) {
  const std::string type = "application/octet-stream;type=com.parrot.videometadata";
  EXPECT_EQ(parrot_layout(type + "1"), ParrotLayout::kVersion1);
  EXPECT_EQ(parrot_layout(type + "3"), ParrotLayout::kVersion2Or3);
  EXPECT_EQ(parrot_layout(type + "proto"), ParrotLayout::kProtobuf);
  EXPECT_EQ(parrot_layout(type), std::nullopt);
  EXPECT_EQ(parrot_layout("application/meta"), std::nullopt);
}

TEST(Parrot, ReadsEachRecord) {
  const std::string first = std::string(32, 0) + parrot_place(-8.5, 2.25, 20) + std::string(16, 0);
  EXPECT_TRUE(
      is_at(parse_parrot(track_of({first}), ParrotLayout::kVersion1).at(0), -8.5, 2.25, -1.5));

  const auto record = [](const std::string& id, double latitude) {
    return id + std::string(6, 0) + parrot_place(latitude, 2.25, 22) + std::string(52, 0);
  };
  std::string third = record("P3", -8.5);
  // It looks straight down with its top to the east, for 2 ms at ISO 100, over 60 by 60 degrees.
  third.replace(44, 20, "\x20\0\x20\0\xE0\0\x20\0\x02\0\0\x64\0\0\0\0\x3C\0\x3C\0"s);
  const FlightLog log =
      parse_parrot(track_of({record("P2", -8.5), record("P2", 500), third, third.substr(0, 30)}),
                   ParrotLayout::kVersion2Or3);
  EXPECT_TRUE(is_at(log.at(0), -8.5, 2.25, -1.5));
  EXPECT_FALSE(log.at(1).position);
  EXPECT_TRUE(is_at(log.at(2), -8.5, 2.25, -1.5));
  const media::CameraState camera = log.at(2).camera;
  EXPECT_EQ(camera.gimbal, (media::GimbalAngles{.yaw = 90, .pitch = -90}));
  EXPECT_EQ(camera.exposure_seconds, 0.002F);
  EXPECT_EQ(camera.iso, 100);
  EXPECT_NEAR(camera.focal_length_35mm.value(), 26.5, 0.05);
  EXPECT_THAT(log.problems(), testing::ElementsAre("at 3.000 s: a sample is cut short"));
}

TEST(Parrot, ReadsProtobuf) {
  const std::string location = field(1, 48.5) + field(2, -2.5) + field(3, 170.0) + field(7, 120.0);
  // Turned by 40 degrees, then tilted down by 30 and rolled by 10.
  const std::string view =
      field(1, 0.896504F) + field(2, 0.167294F) + field(3, -0.213492F) + field(4, 0.350306F);
  const FlightLog log = parse_parrot(
      track_of({field(1, field(2, location) + field(13, 30.5)) + field(2, field(3, view)),
                field(1, ""s)}),
      ParrotLayout::kProtobuf);
  EXPECT_TRUE(is_at(log.at(0), 48.5, -2.5, 120));
  EXPECT_EQ(log.at(0).camera.relative_altitude_m, 30.5F);
  const media::GimbalAngles angles = log.at(0).camera.gimbal.value();
  EXPECT_NEAR(angles.yaw, 40, 0.01);
  EXPECT_NEAR(angles.pitch, -30, 0.01);
  EXPECT_NEAR(angles.roll, 10, 0.01);
  EXPECT_FALSE(log.at(1).position);
}

TEST(Parrot, TakesNoTimeOfUnknownAccuracy) {
  const auto time_with = [](const std::string& accuracy) {
    const std::string time = varint(std::uint64_t{8} * 10) + varint(1'700'000'000'000'000);
    return parse_parrot(track_of({field(2, time + accuracy)}), ParrotLayout::kProtobuf)
        .at(0)
        .unix_seconds;
  };
  EXPECT_NEAR(time_with(field(11, 500)).value(), 1.7e9, 1e-3);
  EXPECT_FALSE(time_with(field(11, 0)));
  EXPECT_FALSE(time_with(""));
}

TEST(Camm, ReadsBothKindsOfPositionAmongOtherPackets) {
  const auto gps = [](int dimensions) {
    return "\0\0\6\0"s + little(1e9) + little(dimensions) + little(-8.5) + little(2.25) +
           little(30.5F) + std::string(24, 0);
  };
  const std::string gyro = "\0\0\2\0"s + std::string(12, 0);
  const FlightLog log = parse_camm(track_of({"\0\0\5\0"s + little(1.0) + little(2.0) + little(3.0),
                                             gyro + gps(3), gps(2), gps(0), gps(3).substr(0, 20)}));
  EXPECT_TRUE(is_at(log.at(0), 1, 2, 3));
  EXPECT_TRUE(is_at(log.at(1), -8.5, 2.25, 30.5));
  EXPECT_TRUE(is_at(log.at(2), -8.5, 2.25));
  EXPECT_FALSE(log.at(3).position);
  EXPECT_EQ(log.problem_count(), 1);
}

}  // namespace
}  // namespace framepipe::test
