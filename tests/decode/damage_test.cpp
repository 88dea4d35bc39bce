#include <algorithm>
#include <random>

#include "decode/demux/container_reader.h"
#include "framepipe/error.h"
#include "media/call_scope.h"
#include "tests/decode/harness.h"

namespace framepipe::test {
namespace {

using testing::HasSubstr;

constexpr int kFramesToHarm = 30;

/// How many frames FFmpeg's own loop gets from a file, and how many its index lists.
struct PlainCount {
  std::size_t decoded = 0;
  std::size_t indexed = 0;
};

PlainCount count_plainly(const std::filesystem::path& path) {
  const av::CallScope scope;
  const decode::ContainerReader container(path, {});
  AVFormatContext& context = container.context();
  const int video = av_find_best_stream(&context, AVMEDIA_TYPE_VIDEO, -1, -1, nullptr, 0);
  AVStream& stream = *context.streams[video];
  PlainCount count;
  for (int entry = 0; entry < avformat_index_get_entries_count(&stream); ++entry)
    count.indexed += (avformat_index_get_entry(&stream, entry)->flags & AVINDEX_DISCARD_FRAME) == 0;

  const auto decoder = av::make_codec_context(avcodec_find_decoder(stream.codecpar->codec_id));
  avcodec_parameters_to_context(decoder.get(), stream.codecpar);
  if (avcodec_open2(decoder.get(), nullptr, nullptr) < 0) return count;
  const auto send = [&](const AVPacket* packet) {
    avcodec_send_packet(decoder.get(), packet);
    while (avcodec_receive_frame(decoder.get(), av::make_frame().get()) >= 0) ++count.decoded;
  };
  for (const av::Packet packet = av::make_packet(); av_read_frame(&context, packet.get()) >= 0;
       av_packet_unref(packet.get())) {
    if (packet->stream_index == video) send(packet.get());
  }
  send(nullptr);
  return count;
}

/// Empty if the input is refused, which any harmed one may be.
std::optional<Reading> try_reading(const std::filesystem::path& path) {
  try {
    return read_input(path);
  } catch (const Error&) {
    return std::nullopt;
  }
}

class HarmedClip : public ClipTest, public testing::WithParamInterface<ClipKind> {
 protected:
  static constexpr int kSeeds = 50;

  const std::filesystem::path path = make_clip(GetParam().name, kFramesToHarm, GetParam().options);
  const std::string whole = read_file(path);
  const bool has_index = path.extension() == ".mp4";
};

TEST_P(HarmedClip, ACutIsNoticed) {
  int readable = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    const std::size_t size = std::mt19937(seed)() % whole.size();
    SCOPED_TRACE("cut to " + std::to_string(size));
    write_file(path, whole.substr(0, size));
    const std::optional<Reading> reading = try_reading(path);
    if (!reading) continue;
    ++readable;
    if (has_index) {
      EXPECT_EQ(reading->frames.size(), count_plainly(path).decoded);
    }
    // A transport stream that ends between its packets is simply a shorter one.
    const bool can_tell = path.extension() != ".ts" || size % 188 != 0;
    if (can_tell && (has_index || reading->frames.size() < kFramesToHarm)) {
      EXPECT_NE(reading->damage, std::nullopt);
    }
  }
  EXPECT_GT(readable, kSeeds / 2);
}

TEST_P(HarmedClip, CorruptionNeverLosesListedFramesSilently) {
  int readable = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    std::mt19937 random(seed);
    std::string harmed = whole;
    for (int spot = 0; spot <= seed % 4; ++spot) {
      const std::size_t start = random() % whole.size();
      const std::size_t end = std::min<std::size_t>(start + (1 << random() % 10), whole.size());
      for (std::size_t at = start; at < end; ++at)
        harmed[at] = seed % 3 == 0 ? '\0' : static_cast<char>(random());
    }
    write_file(path, harmed);
    const std::optional<Reading> reading = try_reading(path);
    if (!reading) continue;
    ++readable;
    if (has_index && !reading->damage) {
      EXPECT_GE(reading->frames.size(), count_plainly(path).indexed);
    }
    for (const SeenFrame& frame : reading->frames) ASSERT_GT(frame.duration, 0);
  }
  EXPECT_GT(readable, kSeeds / 2);
}

TEST_P(HarmedClip, OnlyTheHostProgramsOwnFfmpegMessagesAreShown) {
  std::string harmed = whole;
  for (std::size_t at = whole.size() / 3; at < whole.size(); at += 97) harmed[at] ^= 0x55;
  write_file(path, harmed.substr(0, whole.size() * 9 / 10));
  testing::internal::CaptureStderr();
  const std::optional<Reading> reading = try_reading(path);
  av_log(nullptr, AV_LOG_ERROR, "the host's own\n");
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "the host's own\n");
  EXPECT_NE(reading.value().damage, std::nullopt);
}

const std::string kWithSound = "-f lavfi -i sine=duration=1 -c:a aac ";

INSTANTIATE_TEST_SUITE_P(
    Decode, HarmedClip,
    testing::Values(ClipKind{"h264.mp4", kWithSound + "-c:v libx264 -g 10 -movflags faststart"},
                    ClipKind{"hevc.mp4",
                             "-c:v libx265 -preset ultrafast -g 10 -movflags faststart"},
                    ClipKind{"h264.mkv", kWithSound + "-c:v libx264 -g 10"},
                    ClipKind{"h264.ts", kWithSound + "-c:v libx264 -g 10"},
                    ClipKind{"raw.y4m", ""}),
    name_of_clip);

using Damage = ClipTest;

TEST_F(Damage, AnMp4WithNoIndexWasNeverFinished) {
  const auto path = make_clip("a.mp4", 30, "");
  std::filesystem::resize_file(path, std::filesystem::file_size(path) / 2);
  EXPECT_THAT(error_of_reading(path), HasSubstr("never finished"));
}

TEST_F(Damage, APartBeforeTheCutIsWhole) {
  const auto path = make_clip("a.mp4", 60, "-movflags faststart");
  std::filesystem::resize_file(path, std::filesystem::file_size(path) * 3 / 4);
  EXPECT_EQ(read_input(path, {.frames = 25}).damage, std::nullopt);
  EXPECT_THAT(read_input(path, {.frames = 55}).damage.value_or(""), HasSubstr("of its 60 frames"));
}

TEST_F(Damage, CutsInOtherContainersAreNoticed) {
  for (const auto& path : {make_clip("a.avi", 30, "-c:v mjpeg"), make_clip("a.jpg", 1, ""),
                           make_clip("a.mp4", 30, "-g 10 -movflags frag_keyframe+empty_moov")}) {
    std::filesystem::resize_file(path, std::filesystem::file_size(path) * 3 / 4);
    EXPECT_NE(read_input(path).damage, std::nullopt) << path;
  }
}

TEST_F(Damage, LostTransportPacketsAreNoticed) {
  const auto path = make_clip("a.ts", 30, "-c:v libx265 -preset ultrafast -b:v 2M", "320x180");
  std::string content = read_file(path);
  write_file(path, content.erase(content.size() / 188 / 2 * 188, 188));
  EXPECT_NE(read_input(path).damage, std::nullopt);
}

TEST_F(Damage, ABadImageInASequenceIsPassedOver) {
  make_clip("%d.png", 5, "");
  write_file(folder / "3.png", "not a picture");
  const Reading reading = read_input(folder / "%d.png");
  EXPECT_EQ(reading.frames.size(), 4);
  EXPECT_THAT(reading.damage.value_or(""), HasSubstr("4 of its 5 frames"));
}

}  // namespace
}  // namespace framepipe::test
