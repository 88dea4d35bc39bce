#include "decode/inventory/transport_watcher.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>
#include <vector>

#include "core/bytes.h"

namespace framepipe::decode {
namespace {

constexpr std::size_t kPesFixedBytes = 9;
constexpr std::size_t kCellHeaderBytes = 5;
constexpr std::size_t kComparedBytes = 32;
constexpr std::size_t kHeadBytes = kPesFixedBytes + 255 + kComparedBytes;

constexpr int kRegistrationTag = 0x05;
constexpr int kMetadataPointerTag = 0x25;

/// Whether it gives a codec's parameters, a language, or the rates, buffers or scrambling of the
/// old multiplex. FFmpeg writes those that still apply.
bool describes_old_coding(const media::ProgramDescriptor& descriptor) {
  static const std::set kTags{0x02, 0x03, 0x06, 0x09, 0x0A, 0x0B, 0x0C, 0x0E, 0x10, 0x11, 0x1B,
                              0x1C, 0x1D, 0x1E, 0x1F, 0x28, 0x2A, 0x2B, 0x38, 0x3F, 0x52, 0x56,
                              0x59, 0x6A, 0x7A, 0x7B, 0x7C, 0x7F, 0x81, 0x88, 0xB0, 0xCC};
  return kTags.contains(descriptor.tag);
}

/// Blu-ray's registration gives other meanings to stream types than those that FFmpeg writes.
bool is_blu_ray(const media::ProgramDescriptor& descriptor) {
  return descriptor.tag == kRegistrationTag &&
         (descriptor.body.starts_with("HDMV") || descriptor.body.starts_with("HDPR"));
}

/// Whether it is one of MPEG's, DVB's or ATSC's tables of programs.
bool describes_multiplex(std::string_view section, int pid) {
  constexpr int kFirstFreePid = 0x20;
  constexpr int kAtscPid = 0x1FFB;
  constexpr int kProgramMapTable = 0x02;
  return pid < kFirstFreePid || pid == kAtscPid || pid == media::kNullPid ||
         byte_at(section, 0) == kProgramMapTable;
}

void add_names(const std::vector<media::ProgramDescriptor>& descriptors,
               std::vector<std::string>& names) {
  for (const media::ProgramDescriptor& descriptor : descriptors) {
    // These two only announce streams, which are named themselves.
    if (descriptor.tag == kRegistrationTag || descriptor.tag == kMetadataPointerTag) continue;
    const std::string name = fmt::format("0x{:02X}", descriptor.tag);
    if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(name);
  }
}

/// As much of the payload as `head` has, up to kComparedBytes.
std::string_view pes_payload(std::string_view head) {
  const std::size_t length = big_endian(part_of(head, 4, 2));  // from here on; 0 if unbounded
  if (length > 0) head = head.substr(0, 6 + length);
  return part_of(head, kPesFixedBytes + byte_at(head, kPesFixedBytes - 1), kComparedBytes);
}

}  // namespace

void TransportWatcher::watch(std::int64_t offset, std::string_view bytes) {
  if (offset != framer_.end()) {
    framer_ = media::TransportFramer(offset);
    sections_.clear();
    growing_heads_.clear();
  }
  framer_.append(bytes);
  while (const auto found = framer_.next())
    if (found->packet) read_packet(*found->packet, found->position);
}

bool TransportWatcher::has_cells(int pid, bool if_unlisted) const {
  const auto found = listings_.find(pid);
  return found != listings_.end() ? found->second.entry.stream_type == media::kMetadataType
                                  : if_unlisted;
}

void TransportWatcher::read_packet(const media::TransportPacket& packet, std::int64_t offset) {
  constexpr std::size_t kMostHeads = 1 << 16;  // far more than FFmpeg reads ahead
  if (packet.starts_unit) {
    growing_heads_.erase(packet.pid);
    if (!packet.payload.starts_with(media::kPesPrefix)) {
      sections_.try_emplace(packet.pid);
    } else {
      sections_.erase(packet.pid);
      // FFmpeg goes back for the packets that come before their program map.
      if (has_cells(packet.pid, true)) {
        if (heads_.size() >= kMostHeads) {
          std::erase_if(heads_, [&](auto& head) { return !has_cells(head.first.first, false); });
          if (heads_.size() >= kMostHeads / 2) heads_.clear();
        }
        heads_[{packet.pid, offset}].clear();
        growing_heads_[packet.pid] = offset;
      }
    }
  }
  if (const auto growing = growing_heads_.find(packet.pid); growing != growing_heads_.end()) {
    if (const auto head = heads_.find(*growing); head != heads_.end())
      head->second += packet.payload.substr(0, kHeadBytes - head->second.size());
  } else if (const auto assembler = sections_.find(packet.pid); assembler != sections_.end()) {
    for (const std::string& section : assembler->second.add(packet))
      read_section(section, packet.pid);
  }
}

void TransportWatcher::read_section(std::string_view section, int pid) {
  if (!describes_multiplex(section, pid)) private_pids_.insert(pid);
  const std::optional<media::ProgramMap> map = media::parse_program_map(section);
  if (!map) return;
  const bool is_verified = media::has_right_checksum(section);
  for (const media::ProgramEntry& entry : map->entries) {
    const auto [place, is_new] = listings_.try_emplace(entry.pid);
    if (is_new || (is_verified && !place->second.is_verified))
      place->second = {entry, {map->number, map->descriptors}, is_verified};
  }
}

std::vector<int> TransportWatcher::take_unlisted() {
  std::vector<int> unlisted;
  if (listings_.empty()) return unlisted;
  for (const int pid : std::exchange(private_pids_, {}))
    if (!listings_.contains(pid)) unlisted.push_back(pid);
  return unlisted;
}

void TransportWatcher::restore(AVPacket& packet, int pid) {
  if (packet.pos < 0 || !has_cells(pid, false)) return;
  const auto found = heads_.lower_bound({pid, packet.pos});
  const std::pair latest(pid, packet.pos + media::kMostBytesBetweenPackets);
  if (found == heads_.end() || found->first > latest) return;

  // Which streams FFmpeg strips depends on its version.
  const std::string_view payload = pes_payload(found->second);
  const std::string_view given = as_text(av::bytes_of(packet));
  if (!given.starts_with(payload) && given.starts_with(part_of(payload, kCellHeaderBytes)))
    av::insert_bytes(packet, 0, payload.substr(0, kCellHeaderBytes));

  // A short seek back stays in FFmpeg's buffer, so that the bytes do not come this way again.
  constexpr std::int64_t kBufferedBytes = 1 << 20;
  heads_.erase(heads_.lower_bound({pid, 0}),
               heads_.lower_bound({pid, packet.pos - kBufferedBytes}));
}

void TransportWatcher::describe(int pid, media::Track& track, media::Recording& recording) const {
  const auto found = listings_.find(pid);
  if (found == listings_.end()) return;
  if (&track == &recording.video) {
    media::Program& program = recording.program.emplace(found->second.program);
    std::erase_if(program.descriptors, describes_old_coding);
    std::erase_if(program.descriptors, is_blu_ray);
    add_names(program.descriptors, program.untagged);
  }
  media::ProgramEntry& entry = track.program_entry.emplace(found->second.entry);
  if (track.kind == media::TrackKind::kData) return;
  std::erase_if(entry.descriptors, [](const media::ProgramDescriptor& descriptor) {
    return descriptor.tag == kRegistrationTag || describes_old_coding(descriptor);
  });
  if (recording.program) add_names(entry.descriptors, recording.program->untagged);
}

}  // namespace framepipe::decode
