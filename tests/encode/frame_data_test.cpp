#include <algorithm>
#include <functional>
#include <map>
#include <sstream>

#include "core/bytes.h"
#include "tests/encode/transcode_fixture.h"

namespace framepipe::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using ::testing::HasSubstr;

const std::string kUnitStart = "\0\0\1"s;

/// An H.264 unit. No three bytes of `payload` may need an escape.
std::string sei_unit(int type, const std::string& payload) {
  return kUnitStart + '\6' + to_big_endian(type << 8 | payload.size(), 2) + payload + '\x80';
}

class FrameMessages : public TranscodeTest {
 protected:
  /// Twelve frames in the order shown, with `units` before each one's slice.
  fs::path make_stream(const std::function<std::string(int frame)>& units) {
    std::string bytes = read_file(make_input("plain.h264", {"-frames:v", "12", "-bf", "0"}));
    int frame = 0;
    for (std::size_t at = 0; (at = bytes.find(kUnitStart, at)) != std::string::npos; ++at) {
      if (const int type = bytes[at + 3] & 0x1F; type != 1 && type != 5) continue;
      const std::string added = units(frame++);
      bytes.insert(at, added);
      at += added.size();
    }
    write_file(inputs / "in.h264", bytes);
    return inputs / "in.h264";
  }

  static int count(const std::string& text, const std::string& part) {
    int found = 0;
    for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++found;
    return found;
  }
};

TEST_F(FrameMessages, TimeStampsAndCaptionsStayWithTheirFrames) {
  const auto stamp = [](int frame) {
    return "MISPmicrosectime\0\0\3\1"s + static_cast<char>('a' + frame);
  };
  const auto captions = [](int frame) {
    return "\xB5\0\x31GA94\3\x41\xFF\xFC\x94"s + static_cast<char>('a' + frame) + '\xFF';
  };
  const fs::path input = make_stream([&](int frame) {
    // The stamp's 3 is an escape, which its size does not count.
    return kUnitStart + "\6\5\x14" + stamp(frame) + '\x80' + sei_unit(4, captions(frame));
  });
  for (const auto& [name, codec] : {std::pair("a.ts", "h264"), {"b.mp4", "hevc"}}) {
    const fs::path output = transcode(input, name, {.start_seconds = 0.1}, {.codec = codec});
    EXPECT_EQ(dropped, "");
    // Each packet's place in the file, in the order shown.
    const fs::path copy = inputs / "copy.mp4";
    ffmpeg({"-y", "-i", output, "-c", "copy", copy});
    std::istringstream rows(probe(copy, "packet=pts,size,pos"));
    std::map<std::int64_t, std::string> packets;
    const std::string bytes = read_file(copy);
    for (std::string row; std::getline(rows, row);) {
      std::replace(row.begin(), row.end(), ',', ' ');
      std::int64_t pts = 0;
      std::size_t size = 0;
      std::size_t position = 0;
      std::istringstream(row) >> pts >> size >> position;
      packets[pts] = bytes.substr(position, size);
    }
    ASSERT_EQ(packets.size(), 9) << codec;
    int frame = 3;
    for (const auto& [pts, packet] : packets) {
      EXPECT_EQ(count(packet, stamp(frame)), 1) << codec << " " << frame;
      EXPECT_EQ(count(packet, "GA94"), 1) << codec << " " << frame;
      EXPECT_EQ(count(packet, captions(frame++).substr(10)), 1) << codec << " " << frame;
    }
    EXPECT_EQ(count(ffprobe({"-show_frames", output}), "A53 Part 4"), 9) << codec;
  }
  EXPECT_EQ(count(read_file(transcode(input, "c.ts")), "x264 - core"), 1);
  for (const char* codec : {"h264", "mpeg2video"}) {
    const encode::EncodeSettings settings{.codec = codec, .drop = {.location = true}};
    const std::string bytes = read_file(transcode(input, codec + ".ts"s, {}, settings));
    EXPECT_EQ(count(bytes, "GA94") + count(bytes, "MISP"), 0) << codec;
  }
  for (const char* name : {"d.mkv", "d.y4m"}) {
    transcode(input, name, {},
              name[2] == 'm' ? encode::EncodeSettings{.codec = "ffv1"} : encode::EncodeSettings{});
    EXPECT_THAT(dropped, AllOf(HasSubstr("SEI user data"), HasSubstr("captions"))) << name;
  }
}

TEST_F(FrameMessages, UnknownOnesAreNamedWhereverTheyFirstCome) {
  const fs::path input = make_stream([](int frame) {
    return frame < 11 ? ""
                      : sei_unit(200, "new") + sei_unit(4, "\x26\x12\x34 vendor") +
                            sei_unit(4,
                                     "\xB5\0\x31"
                                     "DTG1\x41\xF9"s) +
                            kUnitStart +
                            "\x1E"
                            "data";
  });
  transcode(input, "a.mp4");
  for (const char* part : {"SEI of type 200", "T.35 code 261234", "NAL units of type 30",
                           "side data \"Active format description\""}) {
    EXPECT_THAT(dropped, HasSubstr(part));
  }
}

}  // namespace
}  // namespace framepipe::test
