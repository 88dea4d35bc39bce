// Files that are still being written while they are read.

#include <algorithm>
#include <fstream>

#include "core/cpu_device.h"
#include "tests/decode/harness.h"
#include "tests/support/log_capture.h"

namespace framepipe::test {
namespace {

using testing::HasSubstr;

class GrowingClip : public ClipTest, public testing::WithParamInterface<ClipKind> {
 protected:
  /// Opens the clip when it has `first` bytes, and reads it when it has `last`.
  Reading read_growing(std::size_t first, std::size_t last) const {
    const LogCapture log;
    write_file(path, bytes.substr(0, first));
    const auto input = decode::open_input({.path = path});
    std::ofstream(path, std::ios::app) << bytes.substr(first, last - first);
    const auto device = open_cpu_device(1);
    std::vector<SeenPacket> packets;
    Reading reading = read_source(
        *input->decode(*device, {}, [&](const AVPacket&) { packets.emplace_back(); }), *device);
    reading.packets = packets;
    reading.log = log.text;
    return reading;
  }

  const std::filesystem::path path = make_clip(GetParam().name, 360, GetParam().options, "32x32");
  const std::string bytes = read_file(path);
};

TEST_P(GrowingClip, IsReadToItsPresentEnd) {
  const Reading whole = read_input(path);
  const std::size_t most = bytes.size() * 7 / 10 | 1;
  const Reading grown = read_growing(most, bytes.size());
  EXPECT_EQ(grown.frames, whole.frames);
  EXPECT_EQ(grown.packets.size(), whole.packets.size());
  EXPECT_EQ(grown.damage, std::nullopt);
  EXPECT_THAT(grown.log, HasSubstr("it grew while it was read"));

  const Reading unfinished = read_growing(most, bytes.size() * 9 / 10 | 1);
  EXPECT_GT(unfinished.frames.size(), 300);
  const std::vector<std::size_t> given = unfinished.hashes();
  EXPECT_TRUE(std::equal(given.begin(), given.end(), whole.hashes().begin()));
  if (GetParam().name == "index_first.mp4") {  // which lists the frames that are missing
    EXPECT_NE(unfinished.damage, std::nullopt);
  } else {
    EXPECT_EQ(unfinished.damage, std::nullopt);
    EXPECT_THAT(unfinished.log, HasSubstr("its unfinished end is left out"));
  }
}

const std::string kTalkie =
    "-f lavfi -i sine=duration=12 -c:a mp2 -c:v libx264 -preset ultrafast -g 30 ";

INSTANTIATE_TEST_SUITE_P(
    Decode, GrowingClip,
    testing::Values(ClipKind{"a.ts", kTalkie}, ClipKind{"a.m2ts", kTalkie},
                    ClipKind{"a.mkv", kTalkie},
                    ClipKind{"index_first.mp4", kTalkie + "-movflags faststart"},
                    ClipKind{"fragments.mp4", kTalkie + "-movflags frag_keyframe+empty_moov"},
                    ClipKind{"both.mp4", kTalkie + "-movflags frag_keyframe"},
                    ClipKind{"a.y4m", ""}),
    name_of_clip);

using TransportStream = ClipTest;

TEST_F(TransportStream, MayStartInMidPacketButNotEndThere) {
  for (const char* name : {"a.ts", "a.m2ts"}) {
    const auto path = make_clip(name, 30, "-c:v libx264 -g 10");
    const std::string bytes = read_file(path);
    write_file(path, bytes.substr(100));
    EXPECT_EQ(read_input(path).damage, std::nullopt) << name;
    EXPECT_EQ(read_piped(path).damage, std::nullopt) << name;
    write_file(path, bytes.substr(0, bytes.size() - 100));
    EXPECT_NE(read_input(path).damage, std::nullopt) << name;
    EXPECT_NE(read_piped(path).damage, std::nullopt) << name;
  }
}

}  // namespace
}  // namespace framepipe::test
