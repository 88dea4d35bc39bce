#include "encode/sinks/cue_cutter.h"
#include "tests/encode/transcode_fixture.h"

namespace framepipe::test {
namespace {

using namespace encode;

namespace fs = std::filesystem;
using ::testing::HasSubstr;

constexpr std::string_view kSubRip =
    "\xef\xbb\xbf"
    "1\r\n00:00:00,000 --> 00:00:01,000\r\nfirst\r\n\r\n"
    "2\r\n00:00:01,000 --> 00:00:02,000\r\n<font>second\r\n42\r\n</font>\r\n\r\n"
    "3\r\n00:00:02,000 --> 00:00:03,000\r\nthird";

const std::string kScriptHead =
    "[Script Info]\nComment: by hand\n\n[V4+ Styles]\nFormat: Name, Fontname\nStyle: A,Arial\n\n"
    "[Events]\nFormat: Layer, Start, End, Style, Text\n";
const std::string kScript = kScriptHead +
                            "Dialogue: 0,0:00:00.00,0:00:01.00,A,GPS(W: 1.5, N: 2.5)\n"
                            "Dialogue: 0,0:00:01.00,0:00:02.00,A,GPS(W: 3.5, N: 4.5)\n";

std::string cut_text(decltype(cut_subrip) cut, std::string_view bytes, TimeSpan span) {
  LineReader lines(bytes);
  std::string result;
  cut(lines, span, [&](std::string_view line) { result.append(line) += '\n'; });
  return result;
}

TEST(CutSubrip, KeepsTheCuesThatOverlapAndMovesThem) {
  EXPECT_EQ(cut_text(cut_subrip, kSubRip, {1, 2.25}),
            "1\n00:00:00,000 --> 00:00:01,000\n<font>second\n42\n</font>\n\n"
            "2\n00:00:01,000 --> 00:00:01,250\nthird\n");
  EXPECT_EQ(cut_text(cut_subrip, kSubRip, {0.75, 1}),
            "1\n00:00:00,000 --> 00:00:00,250\nfirst\n\n");
  EXPECT_EQ(cut_text(cut_subrip, kSubRip, {5, 6}), "");
  EXPECT_EQ(cut_text(cut_subrip, "1\n0:00:00.5-->0:00:02 X1:9\n5\u00A0m\n7", {0.25, 3}),
            "1\n00:00:00,250 --> 00:00:01,750 X1:9\n5\u00A0m\n7\n");
}

TEST(CutSubstation, KeepsTheHeadAndMovesTheEvents) {
  EXPECT_EQ(cut_text(cut_substation, kScript, {0.5, 1.25}),
            kScriptHead +
                "Dialogue: 0,0:00:00.00,0:00:00.50,A,GPS(W: 1.5, N: 2.5)\n"
                "Dialogue: 0,0:00:00.50,0:00:00.75,A,GPS(W: 3.5, N: 4.5)\n");
  EXPECT_EQ(cut_text(cut_substation, kScript, {2, 3}), kScriptHead);
  EXPECT_EQ(cut_text(cut_substation, "format: End, Start, Text\rDIALOGUE: 1:00:02.00,1:00:00.00,a",
                     {1, 4000}),
            "format: End, Start, Text\nDIALOGUE: 1:00:01.00,0:59:59.00,a\n");
}

TEST(LineReader, ReadsEveryEncodingAndLineEndAcrossItsBlocks) {
  // With lines of seven units, the blocks end at each place in a line.
  constexpr int kLines = 35'000;
  for (const bool is_big_endian : {false, true}) {
    std::string line;
    for (const char16_t unit : std::u16string_view(u"ab\u00E9\U0001F681\r\n")) {
      line += static_cast<char>(is_big_endian ? unit >> 8 : unit);
      line += static_cast<char>(is_big_endian ? unit : unit >> 8);
    }
    std::string bytes = is_big_endian ? "\xFE\xFF" : "";
    for (int count = 0; count < kLines; ++count) bytes += line;
    LineReader lines(bytes);
    int count = 0;
    for (; const auto read = lines.next(); ++count) ASSERT_EQ(*read, "ab\u00E9\U0001F681") << count;
    EXPECT_EQ(count, kLines);
  }
  const std::string endless = std::string(LineReader::kLongestLine + 2, 'a') + "\n\nb";
  LineReader lines(endless);
  EXPECT_EQ(lines.next()->size(), LineReader::kLongestLine);
  for (const char* line : {"aa", "", "b"}) EXPECT_EQ(lines.next(), line);
  EXPECT_EQ(lines.next(), std::nullopt);
}

using Sidecars = TranscodeTest;

TEST_F(Sidecars, EachKindFollowsTheVideo) {
  const fs::path input = make_input("in.mp4", {});
  write_file(inputs / "in.SRT", kSubRip);
  write_file(inputs / "in.ASS", kScript);
  transcode(input, "whole.mp4");
  EXPECT_EQ(read_file(folder / "whole.SRT"), kSubRip);
  EXPECT_EQ(read_file(folder / "whole.ASS"), kScript);
  transcode(input, "cut.mkv", {.start_seconds = 0.5, .frames = 6});
  EXPECT_EQ(read_file(folder / "cut.SRT"), "1\n00:00:00,000 --> 00:00:00,200\nfirst\n\n");
  EXPECT_EQ(read_file(folder / "cut.ASS"),
            kScriptHead + "Dialogue: 0,0:00:00.00,0:00:00.20,A,GPS(W: 1.5, N: 2.5)\n");
  EXPECT_EQ(dropped, "");
  transcode(input, inputs / "in.mkv", {.frames = 6});
  EXPECT_EQ(read_file(inputs / "in.SRT"), kSubRip);
  EXPECT_THAT(dropped, AllOf(HasSubstr("in.SRT: a cut copy"), HasSubstr("in.ASS: a cut copy")));
}

TEST_F(Sidecars, WhatCannotBeCutIsNamed) {
  const fs::path input = make_input("in.mp4", {"-frames:v", "6"});
  write_file(inputs / "in.srt", "1\r\nno timing\r\n");
  write_file(inputs / "in.ass", kScript + "Dialogue: 0,0:00:0x.00,0:00:03.00,A,damaged\n");
  transcode(input, "cut.mp4", {.frames = 3});
  EXPECT_EQ(read_file(folder / "cut.srt"), "1\r\nno timing\r\n");
  EXPECT_THAT(log.text, HasSubstr("no timing lines"));
  EXPECT_EQ(dropped, "1 cue of in.ass: the times cannot be read\n");
}

}  // namespace
}  // namespace framepipe::test
