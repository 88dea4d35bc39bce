// The input is a transport stream, which is watched, and then edited as if it were an output. Taken
// as one section, it must also survive being written and read again.

#include <cstdint>
#include <cstdlib>
#include <string>

#include "core/bytes.h"
#include "decode/inventory/transport_watcher.h"
#include "encode/mux/transport_editor.h"
#include "framepipe/error.h"

namespace framepipe::test {
namespace {

void abort_unless_map_survives(std::string_view section) {
  const auto map = media::parse_program_map(section);
  if (!map) return;
  unsigned counter = 0;
  const std::string packets = media::program_map_packets(*map, 0x20, counter);
  media::SectionAssembler assembler;
  std::vector<std::string> sections;
  for (std::size_t start = 0; start < packets.size(); start += media::kTransportPacketBytes) {
    sections = assembler.add(
        media::parse_transport_packet(part_of(packets, start, media::kTransportPacketBytes)));
  }
  if (sections.size() != 1 || !media::has_right_checksum(sections[0]) ||
      media::parse_program_map(sections[0]) != map) {
    std::abort();
  }
}

void watch_and_edit(std::string_view bytes) {
  constexpr int kVideoPid = 0x100;
  constexpr int kDataPid = 0x101;
  decode::TransportWatcher watcher;
  const std::size_t half = bytes.size() / 2;
  watcher.watch(0, bytes.substr(0, half));
  watcher.watch(static_cast<std::int64_t>(half), bytes.substr(half));

  media::Recording recording{.video = {.kind = media::TrackKind::kVideo}};
  media::Track data;
  watcher.describe(kVideoPid, recording.video, recording);
  watcher.describe(kDataPid, data, recording);
  if (!recording.program || !data.program_entry) return;
  encode::TransportEditor editor(*recording.program);
  editor.add_stream(kVideoPid, *recording.video.program_entry, false);
  editor.add_stream(kDataPid, *data.program_entry, true);
  for (std::size_t start = 0; start < bytes.size(); start += media::kTransportPacketBytes) {
    const av::Packet packet = av::make_packet();
    av_new_packet(packet.get(), 0);
    av::insert_bytes(*packet, 0, part_of(bytes, start + 23, 32));  // past the headers and a cell's
    packet->pos = static_cast<std::int64_t>(start);
    watcher.restore(*packet, kDataPid);
    editor.prepare(kDataPid, *packet);
  }
  if (editor.edit_stream(bytes).size() % media::kTransportPacketBytes != 0) std::abort();
}

}  // namespace
}  // namespace framepipe::test

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace framepipe;
  try {
    test::abort_unless_map_survives(as_text({data, size}));
    test::watch_and_edit(as_text({data, size}));
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
