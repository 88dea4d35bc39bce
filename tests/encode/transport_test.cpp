#include <sys/stat.h>

#include <functional>
#include <map>

#include "core/bytes.h"
#include "media/transport_stream.h"
#include "tests/encode/transcode_fixture.h"

namespace framepipe::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using ::testing::HasSubstr;

constexpr int kVideoPid = 0x100;
constexpr int kDataPid = 0x101;
constexpr int kMapPid = 0x1000;
constexpr std::int64_t kFrameTicks = 3000;

struct Pes {
  int pid = kDataPid;
  int id = 0;
  std::optional<std::int64_t> pts;
  std::string payload;
  int frames_before = 0;  ///< in the file
};

std::string pes_bytes(const Pes& pes, bool states_length) {
  std::string rest = "\x84\0\0"s;
  if (const auto pts = pes.pts) {
    rest = "\x84\x80\x05" +
           to_big_endian(0x21'0001'0001 | (*pts >> 15) << 17 | (*pts & 0x7FFF) << 1, 5);
  }
  rest += pes.payload;
  return "\0\0\1"s + static_cast<char>(pes.id) + to_big_endian(states_length ? rest.size() : 0, 2) +
         rest;
}

std::string packets_of(int pid, std::string_view unit, unsigned& counter) {
  std::string packets;
  for (std::size_t start = 0; start < unit.size(); start += 182) {
    const std::string_view part = unit.substr(start, 182);
    packets += 'G' + to_big_endian((start == 0 ? 0x4000 : 0) | pid, 2) +
               to_big_endian(0x30 | counter++ % 16, 1) + to_big_endian(183 - part.size(), 1) + '\0';
    packets.append(182 - part.size(), '\xFF').append(part);
  }
  return packets;
}

std::optional<std::int64_t> pts_of(std::string_view pes) {
  if ((pes[7] & 0x80) == 0) return std::nullopt;
  return (big_endian(pes.substr(10, 2)) >> 1) << 15 | big_endian(pes.substr(12, 2)) >> 1;
}

/// A transport stream taken apart.
struct Multiplex {
  media::ProgramMap map;
  std::map<int, std::vector<Pes>> streams;

  explicit Multiplex(const std::string& bytes) {
    media::SectionAssembler maps;
    for (std::size_t start = 0; start < bytes.size(); start += 188) {
      const auto packet = media::parse_transport_packet(part_of(bytes, start, 188));
      std::string_view payload = packet.payload;
      if (packet.pid == kMapPid) {
        for (const std::string& section : maps.add(packet))
          map = media::parse_program_map(section).value();
      } else if (packet.pid >= kVideoPid) {
        if (packet.starts_unit) {
          const int frames = static_cast<int>(streams[kVideoPid].size());
          streams[packet.pid].push_back(
              {packet.pid, byte_at(payload, 3), pts_of(payload), "", frames});
          payload.remove_prefix(9 + payload[8]);
        }
        streams[packet.pid].back().payload += payload;
      }
    }
  }

  std::int64_t first_pts() { return streams[kVideoPid].at(0).pts.value(); }
};

const media::ProgramDescriptor kKlvRegistration{0x05, "KLVA"};
const media::ProgramEntry kAsynchronous{0x06, kDataPid, {kKlvRegistration}};
const media::ProgramEntry kSynchronous{
    0x15, kDataPid, {{0x26, "\x01\x00\xFFKLVA\x07\x0F"s}, {0x27, "\xC0\0\0\xC0\0\0\xC0\0\0"s}}};

std::string klv(int number) {
  return "\x06\x0E\x2B\x34"s + std::string(300, '.') + std::to_string(number);
}

std::string cell(int number) {
  return "\x07" + to_big_endian(number, 1) + '\xDF' + to_big_endian(klv(number).size(), 2) +
         klv(number);
}

class Transport : public TranscodeTest {
 protected:
  /// Gives the packets to store before the frame with that number in the file, and that time.
  using Telemetry = std::function<std::vector<Pes>(int number, std::int64_t pts)>;

  /// A second of video, whose frames are reordered, with the streams of `map`.
  fs::path make_stream(const Telemetry& telemetry, const std::string& name = "in.ts") {
    if (plain.empty()) plain = read_file(make_input("plain.ts", {"-t", "1", "-c:v", "libx264"}));
    std::map<int, unsigned> counters;
    std::string bytes;
    int frames = 0;
    for (std::size_t start = 0; start < plain.size(); start += 188) {
      const auto packet = media::parse_transport_packet(part_of(plain, start, 188));
      if (packet.pid == kVideoPid && packet.starts_unit) {
        for (const Pes& pes : telemetry(frames++, pts_of(packet.payload).value()))
          bytes += packets_of(pes.pid, pes_bytes(pes, states_lengths), counters[pes.pid]);
      }
      bytes += packet.pid == kMapPid ? media::program_map_packets(map, kMapPid, counters[kMapPid])
                                     : plain.substr(start, 188);
    }
    write_file(inputs / name, bytes);
    return inputs / name;
  }

  media::ProgramMap map{.number = 1, .pcr_pid = kVideoPid, .entries = {{0x1B, kVideoPid}}};
  bool states_lengths = true;
  std::string plain;
};

TEST_F(Transport, KlvWithNoTimesStaysBeforeItsFrame) {
  map.entries.push_back(kAsynchronous);
  for (const bool has_lengths : {true, false}) {
    states_lengths = has_lengths;
    const fs::path input = make_stream([](int number, std::int64_t /*pts*/) {
      return std::vector<Pes>{{.id = 0xBD, .payload = klv(number)}};
    });
    for (const auto& [first, count] : {std::pair(0, 30), {15, 15}, {7, 5}}) {
      const Trim trim{.start_seconds = first / 30.0,
                      .frames = count == 5 ? std::optional(count) : std::nullopt};
      Multiplex output(read_file(transcode(input, "a.ts", trim)));
      ASSERT_EQ(output.streams[kDataPid].size(), count) << first;
      for (int number = 0; number < count; ++number) {
        const Pes& pes = output.streams[kDataPid][number];
        EXPECT_EQ(pes.payload, klv(first + number));
        EXPECT_EQ(std::tuple(pes.id, pes.pts, pes.frames_before),
                  std::tuple(0xBD, std::nullopt, number));
      }
      EXPECT_EQ(output.map, map);
    }
  }
}

TEST_F(Transport, SynchronousKlvKeepsItsTypeDescriptorsCellsAndTimes) {
  map.entries.push_back(kSynchronous);
  map.descriptors = {{0x25, "\x01\x00\xFFKLVA\x07\x1F\x00\x01"s}};
  std::optional<std::int64_t> first;
  const fs::path input = make_stream([&](int /*number*/, std::int64_t pts) {
    if (!first) first = pts;
    const int shown = static_cast<int>((pts - *first) / kFrameTicks);
    return std::vector<Pes>{{.id = 0xFC, .pts = pts, .payload = cell(shown) + cell(100 + shown)}};
  });
  // The same again with a camera's four bytes before each packet, and through a pipe.
  std::string timed = read_file(input);
  for (std::size_t start = 0; start < timed.size(); start += 192) timed.insert(start, 4, '\1');
  write_file(inputs / "in.mts", timed);
  mkfifo((inputs / "in.fifo").c_str(), 0600);
  const Process writer({"cp", input, inputs / "in.fifo"});

  for (const char* name : {"in.ts", "in.mts", "in.fifo"}) {
    Multiplex output(read_file(transcode(inputs / name, "a.ts", {.start_seconds = 0.5})));
    EXPECT_EQ(output.map, map) << name;
    ASSERT_EQ(output.streams[kDataPid].size(), 15) << name;
    for (int number = 0; number < 15; ++number) {
      const Pes& pes = output.streams[kDataPid][number];
      EXPECT_EQ(pes.payload, cell(15 + number) + cell(115 + number)) << name;
      EXPECT_EQ(pes.id, 0xFC) << name;
      EXPECT_EQ(pes.pts, output.first_pts() + number * kFrameTicks) << name;
    }
    EXPECT_EQ(dropped, "") << name;
  }
  EXPECT_EQ(probe(folder / "a.ts", "stream=codec_name", "d").substr(0, 3), "klv");
}

TEST_F(Transport, OtherDataAndDescriptorsAreKeptOrNamed) {
  const media::ProgramEntry id3{0x15, 0x102, {{0x26, "\xFF\xFFID3 \xFFID3 \x00\x0F"s}}};
  const media::ProgramEntry vendors{0x06, 0x103, {{0x05, "GYRO"}, {0xA1, std::string(200, 'x')}}};
  map.entries.insert(map.entries.end(), {kAsynchronous, id3, vendors});
  map.entries[0].descriptors = {{0xA0, "lens"}};
  map.descriptors = {{0xF0, "mission"}};
  const media::ProgramMap kept = map;
  map.entries.push_back({0x0B, 0x104});
  const std::vector<Pes> first{{kDataPid, 0xBD, 0, klv(0)},
                               {0x102, 0xBD, 0, "ID3\4\0\0\0\0\0\0"s},
                               {0x103, 0xFC, std::nullopt, "rates"}};
  const fs::path input = make_stream([&](int number, std::int64_t pts) {
    std::vector<Pes> packets = number == 0 ? first : std::vector<Pes>();
    for (Pes& pes : packets) pes.pts = pes.pts ? std::optional(pts) : std::nullopt;
    return packets;
  });

  Multiplex output(read_file(transcode(input, "a.ts")));
  EXPECT_EQ(output.map, kept);
  for (const Pes& pes : first) {
    const Pes& written = output.streams[pes.pid].at(0);
    EXPECT_EQ(written.payload, pes.payload);
    EXPECT_EQ(written.id, pes.id);
    EXPECT_EQ(written.pts, pes.pts ? std::optional(output.first_pts()) : std::nullopt);
  }
  EXPECT_THAT(dropped, HasSubstr("stream type 0x0B"));
  transcode(input, "a.mp4");
  EXPECT_THAT(dropped, HasSubstr("the descriptors 0xF0, 0xA0: it needs .ts"));
}

TEST_F(Transport, TheServiceKeepsItsNameAndNumber) {
  const fs::path input =
      make_input("in.ts", {"-frames:v", "3", "-mpegts_service_id", "42", "-metadata",
                           "service_name=Gimbal", "-metadata", "service_provider=Survey"});
  EXPECT_THAT(ffprobe({"-show_programs", transcode(input, "a.ts")}),
              AllOf(HasSubstr("program_id=42"), HasSubstr("service_name=Gimbal")));
  EXPECT_EQ(dropped, "the tags service_provider: .ts cannot hold them\n");
  transcode(folder / "a.ts", "b.ts");
  EXPECT_EQ(dropped, "");
}

TEST_F(Transport, FurtherProgramsGiveTheirStreamsAndAreNamed) {
  const fs::path input =
      make_input("in.ts", {"-f", "lavfi", "-i", "sine", "-t", "0.2", "-program",
                           "program_num=1:st=0", "-program", "program_num=2:st=1"});
  EXPECT_EQ(payload(transcode(input, "a.ts"), "a"), payload(input, "a"));
  EXPECT_THAT(dropped, HasSubstr("the other programs"));
}

TEST_F(Transport, SectionsThatNoProgramListsAreNamed) {
  std::string bytes = read_file(make_input("plain.ts", {"-frames:v", "9"}));
  unsigned counter = 0;
  bytes.insert(3 * media::kTransportPacketBytes, packets_of(0x321, "\0\x90\x70\3fix"s, counter));
  write_file(inputs / "in.ts", bytes);
  transcode(inputs / "in.ts", "a.ts");
  EXPECT_EQ(dropped, "the data on PID 0x321: no program lists it\n");
}

}  // namespace
}  // namespace framepipe::test
