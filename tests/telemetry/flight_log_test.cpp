#include "decode/telemetry/flight_log.h"

#include "tests/telemetry/fixtures.h"

namespace framepipe::test {
namespace {

using decode::telemetry::FlightLog;

TEST(FlightLog, InterpolatesBetweenFixesInAnyOrder) {
  FlightLog log;
  log.add_position(3, {12, 24});
  log.add_position(1, {10, 20, 100});
  log.add_position(2, {11, 22, 120});
  EXPECT_TRUE(is_at(log.at(1), 10, 20, 100));
  EXPECT_TRUE(is_at(log.at(1.25), 10.25, 20.5, 105));
  EXPECT_TRUE(is_at(log.at(2.25), 11.25, 22.5, 120));
  EXPECT_TRUE(is_at(log.at(2.75), 11.75, 23.5));
}

TEST(FlightLog, CrossesTheAntimeridian) {
  FlightLog log;
  log.add_position(0, {-17, 179.9});
  log.add_position(1, {-17, -179.7});
  log.add_position(2, {-17, 179.9});
  EXPECT_TRUE(is_at(log.at(0.125), -17, 179.95));
  EXPECT_TRUE(is_at(log.at(0.5), -17, -179.9));
  EXPECT_TRUE(is_at(log.at(1.875), -17, 179.95));
}

TEST(FlightLog, HasNoPositionMoreThanTwoSecondsFromAFix) {
  FlightLog log;
  EXPECT_FALSE(log.at(0).position);
  log.add_position(3, {10, 20});
  log.add_position(8, {0, 0});
  log.add_position(13, {20, 20});
  for (const double seconds : {0.9, 5.1, 8.0, 10.9, 15.1})
    EXPECT_FALSE(log.at(seconds).position) << seconds;
  EXPECT_TRUE(is_at(log.at(1), 10, 20));
  EXPECT_TRUE(is_at(log.at(5), 12, 20));
  EXPECT_TRUE(is_at(log.at(15), 20, 20));
}

TEST(FlightLog, BridgesADropoutButHoldsNoFixIntoOne) {
  FlightLog log;
  for (const double seconds : {0.5, 1.5, 2.5}) log.add_no_fix(seconds);
  log.add_position(1, {10, 20});
  log.add_position(2, {12, 20});
  for (const double seconds : {0.0, 0.9, 2.5}) EXPECT_FALSE(log.at(seconds).position) << seconds;
  EXPECT_TRUE(is_at(log.at(1), 10, 20));
  EXPECT_TRUE(is_at(log.at(1.5), 11, 20));
  EXPECT_TRUE(is_at(log.at(2.4), 12, 20));
}

TEST(FlightLog, KeepsTheClockRunningPastItsReadings) {
  FlightLog log;
  EXPECT_FALSE(log.at(0).unix_seconds);
  log.add_clock(2, kTakeOff, false);
  log.add_clock(3, kTakeOff + 10, false);
  EXPECT_EQ(log.at(0).unix_seconds, kTakeOff - 2);
  EXPECT_EQ(log.at(2.5).unix_seconds, kTakeOff + 0.5);
  EXPECT_EQ(log.at(60).unix_seconds, kTakeOff + 67);
}

}  // namespace
}  // namespace framepipe::test
