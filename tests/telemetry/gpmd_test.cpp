#include "decode/telemetry/gpmd.h"

#include <gmock/gmock.h>

#include "tests/telemetry/fixtures.h"

namespace framepipe::test {
namespace {

using decode::telemetry::FlightLog;
using decode::telemetry::Payload;

std::string integers(int bytes, std::initializer_list<std::int64_t> values) {
  std::string data;
  for (const std::int64_t value : values) {
    for (int byte = bytes - 1; byte >= 0; --byte) data += static_cast<char>(value >> (8 * byte));
  }
  return data;
}

std::string record(const std::string& key, char type, int sample_bytes, const std::string& data) {
  return key + type + integers(1, {sample_bytes}) + integers(2, {std::ssize(data) / sample_bytes}) +
         data + std::string((4 - data.size() % 4) % 4, '\0');
}

std::string device(std::initializer_list<std::string> streams) {
  std::string records = record("DVNM", 'c', 1, "Camera");
  for (const std::string& stream : streams) records += record("STRM", '\0', 1, stream);
  return record("DEVC", '\0', 1, records);
}

/// Two samples, at `latitude` and a degree north of it.
std::string gps5(std::int64_t latitude, int fix = 3, int dilution = 150) {
  return record("GPSF", 'L', 4, integers(4, {fix})) + record("GPSU", 'U', 16, "220807134040.250") +
         record("GPSP", 'S', 2, integers(2, {dilution})) +
         record("SCAL", 'l', 4, integers(4, {10'000'000, 10'000'000, 1000, 1000, 100})) +
         record("GPS5", 'l', 20,
                integers(4, {latitude * 10'000'000, -1'205'000'000, 30'500, 0, 0,
                             (latitude + 1) * 10'000'000, -1'205'000'000, 31'500, 0, 0}));
}

std::string gps9(int fix) {
  return record("TYPE", 'c', 1, "lllllllSS") +
         record("SCAL", 'l', 4,
                integers(4, {10'000'000, 10'000'000, 1000, 1000, 100, 1, 1000, 100, 1})) +
         record("GPS9", '?', 32,
                integers(4, {-335'000'000, 1'512'500'000, -4000, 0, 0, 8254, 49'240'500}) +
                    integers(2, {120, fix}));
}

/// Packets of a second each.
FlightLog parse_packets(std::initializer_list<std::string> packets) {
  std::vector<Payload> payloads;
  for (const std::string& packet : packets) payloads.push_back({1.0 * payloads.size(), 1, packet});
  return decode::telemetry::parse_gpmd(payloads);
}

TEST(Gpmd, SpreadsGps5SamplesOverTheirPacket) {
  const FlightLog log = parse_packets({device({gps5(40)}), device({gps5(42)})});
  EXPECT_THAT(log.problems(), testing::IsEmpty());
  EXPECT_TRUE(is_at(log.at(0), 40, -120.5, 30.5));
  EXPECT_TRUE(is_at(log.at(1.25), 42.5, -120.5, 31));
  EXPECT_EQ(log.at(0.5).unix_seconds, kTakeOff + 0.75);
  EXPECT_TRUE(log.at(0).clock_is_utc);
}

TEST(Gpmd, HeedsTheQualityOfAFix) {
  for (const std::string& stream : {gps5(40, 0), gps9(0)}) {
    EXPECT_FALSE(parse_packets({device({stream})}).has_positions());
    EXPECT_FALSE(parse_packets({device({stream})}).has_clock());
  }
  EXPECT_FALSE(parse_packets({device({gps5(40, 3, 9999)})}).has_positions());
  EXPECT_TRUE(is_at(parse_packets({device({gps5(40, 2)})}).at(0), 40, -120.5));
}

TEST(Gpmd, PrefersGps9) {
  const FlightLog log = parse_packets({device({gps5(40), gps9(3)})});
  EXPECT_TRUE(is_at(log.at(0.5), -33.5, 151.25, -4));
  EXPECT_EQ(log.at(0).unix_seconds, kTakeOff + 0.5);
}

TEST(Gpmd, ReadsTheKarmasAutopilot) {
  const std::string raw = record("SCAL", 's', 2, integers(2, {1})) +
                          record("GPRI", 'B', 10, integers(1, {0, 0, 0, 0, 0, 0, 0, 0, 3, 9}));
  const std::string times = record("SCAL", 'l', 4, integers(4, {1'000'000, 1000})) +
                            record("SYST", 'J', 16, integers(8, {50'000'000, 1'659'879'640'000}));
  const std::string place = record("SCAL", 'l', 4, integers(4, {1000, 100, 100, 1000})) +
                            record("GLPI", 'l', 16, integers(4, {52'000, 1050, -2025, 7000}));
  const FlightLog log = parse_packets({device({raw, times, place})});
  EXPECT_TRUE(is_at(log.at(0), 10.5, -20.25, 7));
  EXPECT_EQ(log.at(0).unix_seconds, kTakeOff + 2);
  EXPECT_FALSE(parse_packets({device({times, place})}).has_positions());
}

TEST(Gpmd, LosesOnlyADamagedPacketAndSaysWhereItIs) {
  const std::string samples = record("GPS5", 'l', 20, integers(4, {1, 1, 1, 1, 1}));
  const std::pair<std::string, std::string> cases[] = {
      {device({gps5(70)}).substr(0, 60), "the record 'DEVC' is cut short"},
      {device({samples}), "the record 'GPS5' lacks fields or their scales"},
      {device({record("SCAL", 'l', 4, integers(4, {0})) + samples}), "a position is not on Earth"},
      {device({record("GPS9", '?', 4, "abcd")}), "the record 'GPS9' does not match its type"}};
  for (const auto& one : cases) {
    const FlightLog log = parse_packets({device({gps5(40)}), one.first, device({gps5(44)})});
    EXPECT_THAT(log.problems(), testing::ElementsAre("at 1.000 s: " + one.second));
    EXPECT_TRUE(is_at(log.at(1.25), 42.5, -120.5, 31));
  }
}

}  // namespace
}  // namespace framepipe::test
