// Transport streams whose clocks jump, wrap round or have gaps.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>

#include "decode/demux/clock_mender.h"
#include "tests/decode/harness.h"
#include "tests/support/log_capture.h"

namespace framepipe::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr double kClockTurn = (std::int64_t{1} << 33) / 90000.0;
constexpr int kPacketBytes = 188;
constexpr std::string_view kVideoHeader("\0\0\1\xE0", 4);

class Clock : public ClipTest {
 protected:
  /// `frames` of video with B-frames, whose clock starts `seconds` later than usual.
  std::string piece(double seconds, const std::string& options = "", int frames = 30) const {
    return read_file(
        make_clip("piece.ts", frames,
                  fmt::format("{} -c:v libx264 -preset veryfast -g 10 -output_ts_offset {}",
                              options, seconds)));
  }

  std::filesystem::path save(const std::string& stream) const {
    write_file(folder / "joined.ts", stream);
    return folder / "joined.ts";
  }

  /// The options that put `seconds` between frames 9 and 10.
  static std::string gap(double seconds) {
    return fmt::format(R"(-vf setpts=PTS+gte(N\,10)*{}/TB -fps_mode passthrough)", seconds);
  }

  /// Where the transport packet is that starts a frame, by its number in the file.
  static std::size_t start_of_frame(const std::string& stream, int number) {
    std::size_t at = 0;
    for (int frame = 0; frame <= number; ++frame) at = stream.find(kVideoHeader, at + 1);
    return at / kPacketBytes * kPacketBytes;
  }

  static void expect_even_times(const Reading& reading, int frames) {
    ASSERT_EQ(reading.frames.size(), frames);
    for (int index = 0; index < frames; ++index) {
      ASSERT_EQ(reading.frames[index].index, index);
      ASSERT_NEAR(reading.frames[index].seconds, index / 30.0, 1e-6);
    }
  }

  static void expect_even(const Reading& reading, int frames) {
    expect_even_times(reading, frames);
    EXPECT_EQ(reading.damage, std::nullopt);
  }
};

TEST_F(Clock, JoinedStreamsFollowOneAnotherWhereverTheirClocksAre) {
  const std::string first = piece(1000);
  for (const double start : {0.0, 970.0, 1000.0, 1020.0, 1600.0, 60000.0, kClockTurn - 2}) {
    SCOPED_TRACE(start);
    const auto path = save((first + piece(start)).append(first));
    const Reading whole = read_input(path);
    expect_even(whole, 90);
    EXPECT_EQ(whole.recording.expected_frames, 90);
    EXPECT_EQ(whole.log.find("are closed up") == std::string::npos, start == 1000);
    expect_parts_agree(path, whole, {28, 31, 75});
    EXPECT_EQ(read_input(path, {.start_seconds = 0.5, .duration_seconds = 2}).frames.size(), 60);
    EXPECT_EQ(read_piped(path).frames, whole.frames);
  }
}

TEST_F(Clock, JoinsAreFoundInOtherKindsOfStream) {
  for (const char* name : {"a.m2ts", "a.mpg"}) {
    SCOPED_TRACE(name);
    const std::string first = read_file(make_clip(name, 30, "-c:v mpeg2video -bf 2"));
    const auto path = make_clip(name, 30, "-c:v mpeg2video -bf 2 -output_ts_offset 600");
    write_file(path, (first + read_file(path)).append(first));
    const Reading whole = read_input(path);
    expect_even(whole, 90);
    EXPECT_NEAR(whole.recording.expected_frames.value_or(0), 90, 6);
  }
}

TEST_F(Clock, ThatIsSetAnewInMidGopCostsNoFrame) {
  // Of these, MPEG-4 has no picture numbers that framepipe reads.
  for (const std::string codec : {"libx264 -g 10", "mpeg4"}) {
    const auto stream_at = [&](int seconds) {
      // A clock reference gives each frame an adaptation field, and so room for the flag.
      return read_file(make_clip(
          "a.ts", 30, fmt::format("-c:v {} -pcr_period 1 -output_ts_offset {}", codec, seconds)));
    };
    const std::string first = stream_at(1000);
    const std::vector<std::size_t> wanted = read_input(save(first)).hashes();
    const std::size_t at = start_of_frame(first, 13);
    for (const int start : {100, 1600}) {
      SCOPED_TRACE(fmt::format("{} at {}", codec, start));
      std::string stream = first.substr(0, at) + stream_at(start).substr(at);
      stream[at + 5] |= '\x80';  // discontinuity_indicator
      const Reading whole = read_input(save(stream));
      EXPECT_EQ(whole.hashes(), wanted);
      expect_even(whole, 30);
      expect_parts_agree(save(stream), whole, {15});
    }
  }
}

TEST_F(Clock, SegmentsThatAreCutInMidGopLoseNoFrameWhenJoined) {
  for (const std::string codec : {"libx264 -g 20", "libx264 -g 20 -bf 0", "mpeg2video -g 20",
                                  "libx265 -x265-params log-level=error:keyint=20"}) {
    SCOPED_TRACE(codec);
    const auto source = make_clip("source.ts", 30, "-c:v " + codec);
    std::string stream;
    for (const char* dropped : {R"(gte(n\,13))", R"(lt(n\,13))"}) {
      ffmpeg({"-y", "-i", source, "-c", "copy", "-copyinkf", "-bsf:v",
              fmt::format("noise=drop={}", dropped), "-output_ts_offset",
              stream.empty() ? "100" : "0", folder / "part.ts"});
      stream += read_file(folder / "part.ts");
    }
    const Reading whole = read_input(save(stream));
    EXPECT_EQ(whole.hashes(), read_input(source).hashes());
    expect_even_times(whole, 30);
    // Another recording's pictures could have had the same numbers.
    EXPECT_THAT(whole.damage.value_or(""), HasSubstr("may be wrong"));
  }
}

TEST_F(Clock, AJoinInMidGopThatTheCountersMissIsDamage) {
  const std::string before = piece(100, "-bf 0");
  const std::string after = piece(0, "-bf 0");
  std::string stream =
      before.substr(0, start_of_frame(before, 13)) + after.substr(start_of_frame(after, 17));
  std::map<std::string, int> counters;
  for (std::size_t at = 0; at < stream.size(); at += kPacketBytes) {
    const std::string pid{static_cast<char>(stream[at + 1] & 0x1F), stream[at + 2]};
    stream[at + 3] = static_cast<char>((stream[at + 3] & 0xF0) | counters[pid]++ % 16);
  }
  EXPECT_THAT(read_input(save(stream)).damage.value_or(""), HasSubstr("may be wrong"));
}

TEST_F(Clock, ARecordingThatIsCutBeforeASliceCostsTheNextNoFrame) {
  const std::string second = piece(0);
  const std::vector<std::size_t> wanted = read_input(save(second)).hashes();
  // Filling takes the place of the last frame's slice, so FFmpeg glues the next frame to its start.
  const std::size_t last = start_of_frame(second, 15);
  std::string first = second.substr(0, last + kPacketBytes);
  const std::size_t delimiter = first.find(std::string_view("\0\0\1\x09", 4), last);
  std::fill(first.begin() + delimiter + 5, first.end(), '\0');
  const std::vector<std::size_t> given = read_input(save(first + second)).hashes();
  ASSERT_EQ(given.size(), 45);
  EXPECT_EQ(std::vector(given.begin() + 15, given.end()), wanted);
}

TEST_F(Clock, ATimeLapseInAProgramStreamKeepsItsPace) {
  const Reading lapse = read_input(
      make_clip("a.mpg", 5, "-vf setpts=N*15/TB -fps_mode passthrough -c:v mpeg2video -g 1 -q:v 1",
                "320x180"));
  ASSERT_EQ(lapse.frames.size(), 5);
  EXPECT_NEAR(lapse.frames.back().seconds, 60, 1e-6);
  EXPECT_EQ(lapse.log, "");
}

TEST_F(Clock, ALossOfSignalThatIsClosedUpIsStillDamage) {
  const std::string before = piece(0, "-bf 0");
  const std::string after = piece(70, "-bf 0");
  const Reading cut = read_input(
      save(before.substr(0, start_of_frame(before, 13)) + after.substr(start_of_frame(after, 17))));
  EXPECT_EQ(cut.frames.size(), 23);
  EXPECT_LT(cut.frames.back().seconds, 1);
  EXPECT_THAT(cut.damage.value_or(""), HasSubstr("packets are missing"));
}

TEST_F(Clock, AWrapIsNoJump) {
  const Reading reading =
      read_input(save(piece(kClockTurn - 2, "-f lavfi -i sine=duration=1 -c:a mp2")));
  expect_even(reading, 30);
  EXPECT_EQ(reading.log, "");
  EXPECT_EQ(reading.recording.expected_frames, 30);
  EXPECT_EQ(reading.packets.front().start, 0);
  for (std::size_t at = 1; at < reading.packets.size(); ++at)
    ASSERT_NEAR(reading.packets[at].start, reading.packets[at - 1].end, 1e-4);
}

TEST_F(Clock, SoundStaysInStepAndNeverOverlaps) {
  // The sound outlasts the first piece's video, and starts before the second's.
  const std::string sound = "-f lavfi -i sine=sample_rate=48000:duration=1.5 -c:a mp2";
  const std::string late_video = " -vf setpts=PTS+0.3/TB -fps_mode passthrough";
  const std::string first = piece(100, sound);
  for (const double start : {0, 100, 700}) {
    SCOPED_TRACE(start);
    const std::string second = piece(start, sound + late_video);
    const Reading alone = read_input(save(second));
    const Reading joined = read_input(save(first + second));
    ASSERT_EQ(joined.packets.size(), 2 * alone.packets.size());
    for (std::size_t at = 1; at < joined.packets.size(); ++at)
      ASSERT_NEAR(joined.packets[at].start, joined.packets[at - 1].end, 1e-6) << at;
    EXPECT_NEAR((joined.frames.at(30).pts - alone.frames[0].pts) / 90000.0,
                joined.packets[alone.packets.size()].start - alone.packets[0].start, 1e-6);
  }
}

TEST_F(Clock, GapsInAWholeStreamAreKept) {
  for (const double seconds : {3, 600}) {
    const auto path = save(piece(0, gap(seconds)));
    const Reading whole = read_input(path);
    ASSERT_EQ(whole.frames.size(), 30);
    EXPECT_NEAR(whole.frames[10].seconds, seconds + 10 / 30.0, 1e-6);
    EXPECT_EQ(whole.log, "");
    expect_parts_agree(path, whole, {8, 12});
    EXPECT_EQ(read_piped(path).frames, whole.frames);
  }
  const Reading lapse = read_input(save(piece(0, "-vf setpts=N*60/TB -fps_mode passthrough")));
  EXPECT_NEAR(lapse.frames.back().seconds, 29 * 60, 1e-6);
  // A clock that is set to the time of day is another matter.
  expect_even(read_input(save(piece(0, "-bf 0 " + gap(7200)))), 30);
}

TEST_F(Clock, AShortGapAtAJoinIsKept) {
  const Reading reading = read_input(save(piece(100) + piece(109)));
  EXPECT_NEAR(reading.frames.at(30).seconds, 9, 1e-6);
  EXPECT_EQ(reading.log, "");
}

TEST_F(Clock, ALossOfSignalKeepsItsLength) {
  const auto frames = [](const std::string& lost) {
    return "-bf 0 -vf setpts=N/TB -fps_mode passthrough " + lost;
  };
  const std::string whole = piece(0, frames(""), 60);
  const auto packets = [&](double share) {
    return static_cast<std::size_t>(share * whole.size() / kPacketBytes) * kPacketBytes;
  };
  const Reading cut = read_input(save(whole.substr(0, packets(0.2)) + whole.substr(packets(0.62))));
  EXPECT_LT(cut.frames.size(), 45);
  EXPECT_EQ(cut.frames.back().seconds, 59);
  EXPECT_NE(cut.damage, std::nullopt);
}

TEST_F(Clock, OneBadTimestampMovesNoOtherFrame) {
  for (const int seconds : {-50, 50}) {
    // The muxer would not write it, so the packet is taken from a stream with another clock.
    const std::string other = piece(100 + seconds, "-bf 0");
    std::string stream = piece(100, "-bf 0");
    const std::string video_header("\0\0\1\xE0", 4);
    std::size_t at = 0;
    for (int frame = 0; frame < 15; ++frame) at = stream.find(video_header, at + 1);
    constexpr int kHeaderBytes = 14;
    stream.replace(at, kHeaderBytes, other, at, kHeaderBytes);
    const Reading reading = read_input(save(stream));
    expect_even(reading, 30);
    EXPECT_THAT(reading.log, HasSubstr("far from its neighbours"));
  }
}

TEST_F(Clock, ThatGoesBackInMatroskaGivesEveryRunTheSameTimes) {
  const auto path =
      make_clip("a.mkv", 60, "-c:v libx264 -bf 0 -g 10 -cluster_size_limit 1 -write_crc32 0");
  // A cluster's time is the element 0xE7. Those of the GOPs at 1 s and 1.33 s become 0.
  std::string bytes = read_file(path);
  for (const char* time : {"\xE7\x82\x03\xE8", "\xE7\x82\x05\x35"})
    bytes.replace(bytes.find(time) + 2, 2, 2, '\0');
  write_file(path, bytes);
  const Reading whole = read_input(path);
  EXPECT_THAT(whole.log, HasSubstr("nudged"));
  expect_parts_agree(path, whole, {30, 35, 40, 55});
}

/// Feeds a ClockMender packets of video at 10 frames a second and of KLV, timed in milliseconds.
class Mender : public testing::Test {
 protected:
  enum { kVideo, kKlv };

  Mender() {
    for (int track = kVideo; track <= kKlv; ++track)
      avformat_new_stream(context_.get(), nullptr)->time_base = {1, 1000};
  }

  void add(int track, std::int64_t time, std::int64_t byte = -1) {
    av::Packet& packet = packets_.emplace_back(av::make_packet());
    packet->stream_index = track;
    packet->pts = packet->dts = time;
    packet->pos = byte >= 0 ? byte : position();
    packet->flags = AV_PKT_FLAG_KEY;
  }

  void add_video(std::int64_t from, std::int64_t until) {
    for (; from < until; from += 100) add(kVideo, from);
  }

  std::int64_t position() const { return 1000 * std::ssize(packets_); }

  std::vector<std::int64_t> mended(int track) {
    const LogCapture log;
    std::size_t next = 0;
    decode::ClockMender mender({.context = *context_,
                                .video = *context_->streams[kVideo],
                                .closes_gaps = true,
                                .read = [&]() -> std::optional<decode::Demuxed> {
                                  if (next == packets_.size()) return std::nullopt;
                                  return decode::Demuxed{av::clone(*packets_[next++])};
                                }});
    std::vector<std::int64_t> times;
    while (const auto item = mender.next())
      if (item->packet->stream_index == track) times.push_back(item->packet->pts);
    return times;
  }

 private:
  std::unique_ptr<AVFormatContext, decltype(&avformat_free_context)> context_{
      avformat_alloc_context(), avformat_free_context};
  std::vector<av::Packet> packets_;
};

TEST_F(Mender, MovesSparseDataThatShowsNoJump) {
  add_video(0, 1000);
  add(kKlv, 1000);
  add_video(1000, 5000);
  add_video(0, 3000);
  add(kKlv, 3000);
  add_video(3000, 5000);
  EXPECT_THAT(mended(kKlv), ElementsAre(1000, 8000));
}

TEST_F(Mender, PlacesDataThatCrossesAJumpEarlyOrLate) {
  add_video(0, 5000);
  add(kKlv, 600'000);
  add_video(600'000, 603'000);
  const std::int64_t stored_at = position();
  add_video(603'000, 605'000);
  add_video(20'000, 20'500);
  add(kKlv, 603'000, stored_at);  // FFmpeg gives it only when the next begins
  add(kKlv, 604'900);
  add(kKlv, 20'500);
  add_video(20'500, 21'000);
  EXPECT_THAT(mended(kKlv), ElementsAre(5000, 8000, 9900, 10'500));
}

TEST_F(Mender, KeepsAGapThatAnotherTrackRunsThrough) {
  add_video(0, 1000);
  for (int second = 1; second < 100; ++second) add(kKlv, second * 1000LL);
  add_video(100'000, 101'000);
  EXPECT_EQ(mended(kVideo).back(), 100'900);
}

TEST_F(Mender, KeepsTheLongSilencesOfSparseData) {
  add(kKlv, 0);
  add_video(0, 200'000);
  add(kKlv, 200'000);
  EXPECT_THAT(mended(kKlv), ElementsAre(0, 200'000));
}

TEST_F(Mender, HoldsDataInStepWhenOnlyOneClockJumps) {
  for (int second = 0; second < 6; ++second) {
    const std::int64_t video = second < 3 ? 50'000 + second * 1000LL : second * 1000LL;
    add_video(video, video + 1000);
    add(kKlv, second == 1 ? 900'000 : 50'900 + second * 1000LL);
  }
  EXPECT_THAT(mended(kKlv), ElementsAre(50'900, 50'900, 52'900, 53'900, 54'900, 55'900));
}

}  // namespace
}  // namespace framepipe::test
