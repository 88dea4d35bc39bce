#include "decode/telemetry/srt.h"

#include <gmock/gmock.h>

#include "tests/support/files.h"
#include "tests/telemetry/fixtures.h"

namespace framepipe::test {
namespace {

using decode::telemetry::FlightLog;
using decode::telemetry::parse_srt;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::StartsWith;

FlightLog one_cue(const std::string& text) {
  return parse_srt("1\n00:00:00,000 --> 00:00:01,000\n" + text + "\n");
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

TEST(Srt, ReadsEachFormOfPosition) {
  for (const char* text :
       {"[latitude: 51.25] [longitude: -3.5] [rel_alt: 9.0]",
        "[LONGTITUDE : -3.5] [Latitude : +51.25]", "HOME(7.5,8.5) GPS(-3.5,51.25,14) BAROMETER:2.5",
        "F/4, GPS (-3.5, 51.25, 9), HOME (7.5, 8.5, 3.0m), H 12.0m", "RTK (-3.5, 51.25, n/a)",
        "GPS(51.25,-3.5,0.0M) BAROMETER:8.1M"}) {
    const FlightLog log = one_cue(text);
    EXPECT_TRUE(is_at(log.at(0), 51.25, -3.5)) << text;
    EXPECT_THAT(log.problems(), IsEmpty()) << text;
  }
  EXPECT_TRUE(is_at(one_cue("GPS(35.5,139.25,12)").at(0), 35.5, 139.25)) << "no latitude is 139";
  EXPECT_TRUE(is_at(one_cue("[latitude: 1] [longitude: 2] [altitude: -30.5]").at(0), 1, 2, -30.5));
  EXPECT_TRUE(
      is_at(one_cue("[latitude: 1]\n[longitude: 2] [rel_alt: 5 abs_alt: 80]").at(0), 1, 2, 80));
}

TEST(Srt, TakesNoFixForNoPosition) {
  for (const char* text : {"[latitude: 0.000000] [longitude: 0.000000] [abs_alt: 20]",
                           "GPS (n/a, n/a, 0)", "GPS(0.0,0.0,0)", "[latitude: n/a] [longitude: ]",
                           "HOME(7.5,8.5)", "What latitude is this? GPS says nothing."}) {
    const FlightLog log = one_cue(text);
    EXPECT_FALSE(log.has_positions()) << text;
    EXPECT_THAT(log.problems(), IsEmpty()) << text;
  }
  for (const std::string none : {"GPS (n/a, n/a, 0)", "[latitude: n/a]", "GPS (0, 0, 0)"})
    EXPECT_FALSE(one_cue(none + "\n\n00:00:01,000 --> 00:00:02,000\nGPS (1, 2, 9)").at(0).position)
        << none;
}

TEST(Srt, ReadsTheCamerasLocalClock) {
  EXPECT_EQ(one_cue("HOME(1,2) 2022.8.7 13:40:40").at(0.5).unix_seconds, kTakeOff + 0.5);
  EXPECT_EQ(one_cue("2022-08-07 13:40:40,250,999").at(0).unix_seconds, kTakeOff + 0.25);
  EXPECT_FALSE(one_cue("2022-08-07 13:40:40.250").at(0).clock_is_utc);
  EXPECT_FALSE(one_cue("2022-02-30 13:40:40").has_clock());
}

TEST(Srt, IsTimedByItsClockIfItHasNoTimingLines) {
  const FlightLog log = parse_srt(
      "1\n2022.08.07 23:59:59,500\n[latitude : 10] [longitude : 20]\n\n"
      "2\n2022.08.08 00:00:01,500\n[latitude : 12] [longitude : 20]\n");
  EXPECT_TRUE(is_at(log.at(0.5), 10.5, 20));
}

TEST(Srt, IsReadAsEditorsSaveIt) {
  const std::string plain =
      "1\n00:01:00,000 --> 00:01:01,000\nGPS (20, 10, 9)\n\n2\n00:01:01,000 --> 00:01:02,000\nGPS "
      "(22, 11, 9)";
  std::string utf16 = "\xFF\xFE";
  for (const char c : replaced(plain, "\n", "\r\n")) utf16 += {c, '\0'};
  for (const std::string& text :
       {plain, replaced(plain, " ", "\u00A0"), "\xEF\xBB\xBF" + plain, utf16,
        replaced(plain, "\n", "\r"), replaced(plain, "\n", " \r\r\n"), replaced(plain, "\n\n2", ""),
        replaced(plain, ",000", ".0"), plain + std::string(40, '\0')}) {
    const FlightLog log = parse_srt(text);
    EXPECT_TRUE(is_at(log.at(60.5), 10.5, 21)) << text;
    EXPECT_THAT(log.problems(), IsEmpty()) << text;
  }
}

TEST(Srt, LosesOnlyTheCueOfABadLineAndSaysWhereItIs) {
  const std::pair<std::string, std::string> cases[] = {
      {"00:00:01,000 --> 00:00:02,000\n[latitude: 4x.5] [longitude: 9]",
       "line 7: could not read 'latitude: 4x.5"},
      {"00:00:01,000 --> 00:00:02,000\n[latitude: 45,5] [longitude: 9]",
       "line 7: could not read 'latitude: 45,5"},
      {"00:00:01,000 --> 00:00:02,000\n[latitude: 45.5] [longitude: 9.",
       "line 7: could not read 'longitude: 9.'"},
      {"00:00:01,000 --> 00:00:02,000\nGPS (9.5, 45.", "line 7: could not read 'GPS (9.5, 45.'"},
      {"00:00:01,000 --> 00:00:02,000\nGPS (9,5, 45,5, 12)", "line 7: could not read 'GPS (9,5"},
      {"00:00:01,000 --> 00:00:02,000\nGPS (200, 95, 12)",
       "line 7: latitude 95 and longitude 200 are not on Earth"},
      {"00:0x:01,000 --> 00:00:02,000", "line 6: could not read the time"},
      {"GPS (9.5, 45.5, 12)", "line 6: this position has neither a timing line nor a date"},
  };
  for (const auto& one : cases) {
    const FlightLog log =
        parse_srt("1\n00:00:00,000 --> 00:00:01,000\nGPS (20, 10, 9)\n\n2\n" + one.first +
                  "\n\n3\n00:00:02,000 --> 00:00:03,000\nGPS (22, 12, 9)\n");
    EXPECT_THAT(log.problems(), ElementsAre(StartsWith(one.second)));
    EXPECT_TRUE(is_at(log.at(1), 11, 21)) << one.first;
  }
}

TEST(Srt, ReadsRealSidecars) {
  if (!sample_media("srt")) GTEST_SKIP() << "no sample media";
  const std::pair<const char*, std::optional<media::Position>> files[] = {
      {"air2s.srt", {{41.504724, 2.504156, 117}}},
      {"neo2.SRT", {{45.507181, 13.503860, 113.9}}},
      {"mavic_2_style.SRT", {{-20.5033, 149.5051}}},
      {"mavic_pro.SRT", {{-20.5033, 149.5051}}},
      {"mavic_mini.SRT", {{48.5071, -121.5058}}},
      {"p4_rtk.SRT", {{-34.507922, -58.501745}}},
      {"matrice_300.srt", {{36.5046, -6.5020}}},
      {"mavic_air.SRT", {}},
      {"neo2_nogps.SRT", {}},
      {"broken_empty2.SRT", {}}};
  for (const auto& file : files) {
    const FlightLog log = parse_srt(read_file(*sample_media("srt") / file.first));
    EXPECT_THAT(log.problems(), IsEmpty()) << file.first;
    if (const std::optional<media::Position>& place = file.second) {
      EXPECT_TRUE(is_at(log.at(0), place->latitude, place->longitude, place->altitude_m))
          << file.first;
    } else {
      EXPECT_FALSE(log.at(0).position) << file.first;
    }
  }
}

}  // namespace
}  // namespace framepipe::test
