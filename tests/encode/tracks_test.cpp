#include "media/ffmpeg.h"
#include "tests/encode/transcode_fixture.h"

namespace framepipe::test {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

class Tracks : public TranscodeTest {
 protected:
  fs::path with_sound(const std::string& name, const std::string& codec,
                      const char* channels = "2") {
    return make_input(name, {"-f", "lavfi", "-i", "sine=duration=2:sample_rate=48000", "-ac",
                             channels, "-c:a", codec});
  }

  static std::string samples(const fs::path& path) {
    return ffmpeg({"-i", path, "-vn", "-f", "s32le", "-"});
  }

  void add_data_track(AVCodecID codec, std::uint32_t tag) {
    av::CodecParameters parameters = av::make_parameters();
    parameters->codec_type = AVMEDIA_TYPE_DATA;
    parameters->codec_id = codec;
    parameters->codec_tag = tag;
    recording.other_tracks.push_back({.index = static_cast<int>(recording.other_tracks.size()) + 1,
                                      .codec = std::move(parameters),
                                      .time_base = {1, 1000},
                                      .tags = {{"handler_name", "Camera meta"}}});
  }

  static void offer(encode::Sink& sink, int stream, std::int64_t milliseconds,
                    const std::string& content) {
    const av::Packet packet = av::make_packet();
    av_new_packet(packet.get(), static_cast<int>(content.size()));
    std::copy(content.begin(), content.end(), packet->data);
    packet->stream_index = stream;
    packet->pts = packet->dts = milliseconds;
    packet->duration = 100;
    packet->flags = AV_PKT_FLAG_KEY;
    sink.offer(*packet);
  }
};

TEST_F(Tracks, SoundIsCopiedAndStaysInStep) {
  const fs::path input = with_sound("in.mp4", "aac");
  for (const char* name : {"a.mp4", "a.mov", "a.mkv"}) {
    const fs::path output = transcode(input, name);
    EXPECT_TRUE(payload(output, "a") == payload(input, "a")) << name;
    EXPECT_EQ(probe(output, "stream=start_time"), "0.000000") << name;
    EXPECT_NEAR(std::stod(probe(output, "packet=pts_time", "a")), -1024.0 / 48000, 0.001) << name;
  }
  const fs::path stream = transcode(input, "a.ts");
  EXPECT_NEAR(std::stod(probe(stream, "stream=start_time")) -
                  std::stod(probe(stream, "packet=pts_time", "a")),
              1024.0 / 48000, 0.001);
  EXPECT_TRUE(payload(transcode(stream, "back.mp4"), "a") == payload(input, "a"));
  EXPECT_EQ(probe(transcode(stream, "back.mkv"), "stream=codec_name,sample_rate", "a"),
            "aac,48000");
}

TEST_F(Tracks, SoundThatAnEditListHidesStaysHidden) {
  ffmpeg({"-ss", "0.5", "-i", with_sound("whole.mp4", "aac"), "-c", "copy", inputs / "in.mp4"});
  EXPECT_TRUE(samples(transcode(inputs / "in.mp4", "a.mp4")) == samples(inputs / "in.mp4"));
  EXPECT_GT(std::stod(probe(transcode(inputs / "in.mp4", "a.mkv"), "packet=pts_time", "a")), -0.11);
}

TEST_F(Tracks, PcmIsKeptSampleForSample) {
  for (const auto& [codec, channels] :
       {std::pair("pcm_s16le", "1"), {"pcm_s24le", "2"}, {"pcm_s16be", "4"}}) {
    const fs::path input = with_sound("in.mov", codec, channels);
    for (const char* name : {"a.mp4", "a.mkv"}) {
      EXPECT_TRUE(samples(transcode(input, name)) == samples(input)) << codec << " " << name;
      EXPECT_EQ(dropped, "");
    }
  }
  EXPECT_THAT(probe(transcode(inputs / "in.mov", "a.ts"), "stream=codec_name", "a"),
              HasSubstr("aac"));
  EXPECT_THAT(log.text, HasSubstr("with some loss"));
}

TEST_F(Tracks, SoundThatMovCannotHoldIsConverted) {
  const fs::path input = with_sound("in.mkv", "flac");
  EXPECT_TRUE(samples(transcode(input, "a.mov")) == samples(input));
}

TEST_F(Tracks, TextSubtitlesAreConvertedBothWays) {
  const std::string cues =
      "1\n00:00:00,200 --> 00:00:00,700\nGPS(8.5, 47.3)\n\n"
      "2\n00:00:01,000 --> 00:00:01,500\nüber\n\n";
  write_file(inputs / "cues.srt", cues);
  const fs::path input = make_input("in.mkv", {"-i", inputs / "cues.srt", "-c:s", "srt"});
  const auto read_cues = [](const fs::path& path) {
    return ffmpeg({"-i", path, "-c:s", "text", "-f", "srt", "-"});
  };
  EXPECT_EQ(read_cues(transcode(input, "a.mp4")), cues);
  EXPECT_EQ(read_cues(transcode(folder / "a.mp4", "b.mov")), cues);
  EXPECT_EQ(read_cues(transcode(folder / "b.mov", "c.mkv")), cues);
  transcode(input, "d.ts");
  EXPECT_THAT(dropped, HasSubstr("subtitle (subrip): .ts cannot hold it"));
}

TEST_F(Tracks, AnAttachedPictureIsKeptOrNamed) {
  ffmpeg({"-f", "lavfi", "-i", "testsrc2=size=96x64", "-frames:v", "1", inputs / "cover.jpg"});
  const fs::path input =
      make_input("in.mp4", {"-i", inputs / "cover.jpg", "-map", "0", "-map", "1", "-c:v:1", "copy",
                            "-disposition:v:1", "attached_pic"});
  for (const char* name : {"a.mp4", "a.mov", "a.mkv"}) {
    EXPECT_TRUE(payload(transcode(input, name, {.start_seconds = 1}), "v:1") ==
                read_file(inputs / "cover.jpg"))
        << name;
  }
  EXPECT_TRUE(payload(transcode(folder / "a.mkv", "b.mp4"), "v:1") ==
              read_file(inputs / "cover.jpg"));
  transcode(folder / "a.mkv", "b.mov");
  EXPECT_THAT(dropped, HasSubstr("picture (mjpeg)"));
}

TEST_F(Tracks, ASteeredPictureWarnsOfTheGyroDataThatItKeeps) {
  add_data_track(AV_CODEC_ID_BIN_DATA, MKTAG('g', 'p', 'm', 'd'));
  write("plain.mp4");
  framing.is_steered = true;
  write("without.mkv");
  EXPECT_THAT(log.text, testing::Not(HasSubstr("gyro")));
  write("with.mp4");
  EXPECT_THAT(log.text,
              HasSubstr("gyro data or camera angles in stream 1, data (gpmd), no longer match"));
}

TEST_F(Tracks, TelemetryKeepsItsBytesTimesAndType) {
  add_data_track(AV_CODEC_ID_NONE, MKTAG('d', 'j', 'm', 'd'));  // which gets no packets
  add_data_track(AV_CODEC_ID_BIN_DATA, MKTAG('g', 'p', 'm', 'd'));
  add_data_track(AV_CODEC_ID_NONE, MKTAG('d', 'j', 'm', 'd'));
  add_data_track(AV_CODEC_ID_NONE, MKTAG('d', 'b', 'g', 'i'));
  for (const char* name : {"a.mp4", "a.mov"}) {
    const auto sink = make(name);
    sink->open();
    for (int stream = 2; stream <= 4; ++stream) {
      for (const int time : {0, 100})
        offer(*sink, stream, time, "gpmd" + std::to_string(stream + time));
    }
    feed(*sink, 6);
    finish(*sink);
    EXPECT_EQ(probe(folder / name, "stream=codec_tag_string:stream_tags=handler_name", "d"),
              "gpmd,Camera meta\ndjmd,Camera meta");
    EXPECT_EQ(payload(folder / name, "d:1"), "gpmd3gpmd103");
    EXPECT_EQ(probe(folder / name, "packet=pts_time", "d:1"), "0.000000\n0.100000");
    ASSERT_EQ(sink->dropped_streams().size(), 1);
    EXPECT_EQ(sink->dropped_streams()[0].index, 4);
  }
  EXPECT_EQ(make("a.mkv")->dropped_streams().size(), 4);
  EXPECT_EQ(make("a.y4m")->dropped_streams().size(), 4);
}

TEST_F(Tracks, KlvGoesToATransportStream) {
  add_data_track(AV_CODEC_ID_SMPTE_KLV, MKTAG('K', 'L', 'V', 'A'));
  const auto sink = make("a.ts");
  sink->open();
  offer(*sink, 1, 0, "first");
  offer(*sink, 1, 100, "second");
  feed(*sink, 6);
  finish(*sink);
  EXPECT_EQ(payload(folder / "a.ts", "d"), "firstsecond");
  EXPECT_THAT(make("a.mp4")->dropped_streams().at(0).reason, HasSubstr("only .ts"));
}

TEST_F(Tracks, VideoDoesNotWaitForASparseTrack) {
  add_data_track(AV_CODEC_ID_BIN_DATA, MKTAG('g', 'p', 'm', 'd'));
  const auto sink = make("a.mov", {.codec = "prores"});
  sink->open();
  feed(*sink, 290);
  const std::uintmax_t written_early = fs::file_size(folder / "a.partial.mov");
  finish(*sink);
  EXPECT_GT(written_early, fs::file_size(folder / "a.mov") / 2);
}

TEST_F(Tracks, AnInterruptCutsThemAtTheLastFrame) {
  add_data_track(AV_CODEC_ID_NONE, MKTAG('d', 'j', 'm', 'd'));
  const auto sink = make("a.mp4");
  sink->open();
  for (const int time : {0, 100, 200, 300}) offer(*sink, 1, time, std::to_string(time));
  feed(*sink, 5);
  finish(*sink, encode::Ending::kInterrupted);
  EXPECT_EQ(payload(folder / "a.partial.mp4", "d"), "0100");
}

}  // namespace
}  // namespace framepipe::test
