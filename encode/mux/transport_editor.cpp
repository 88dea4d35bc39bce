#include "encode/mux/transport_editor.h"

#include <algorithm>
#include <cstdint>
#include <new>
#include <optional>
#include <utility>

namespace framepipe::encode {

void TransportEditor::add_stream(int pid, const media::ProgramEntry& entry, bool is_opaque) {
  streams_[pid] = {&entry, is_opaque};
}

/// FFmpeg gives a packet of data a timestamp or none by its stream id. So each goes in with the id
/// that has the right effect, and gets its own back afterwards.
void TransportEditor::prepare(int pid, AVPacket& packet) {
  constexpr std::uint8_t kUntimedId = 0xBD;
  constexpr std::uint8_t kTimedId = 0xFC;
  const auto stream = streams_.find(pid);
  if (stream == streams_.end() || !stream->second.is_opaque || packet.size == 0) return;
  std::uint8_t* id = av_packet_get_side_data(&packet, AV_PKT_DATA_MPEGTS_STREAM_ID, nullptr);
  const std::uint8_t own = id != nullptr ? *id : kTimedId;
  stream->second.ids.push_back(static_cast<char>(own));
  if (own != kUntimedId && own != kTimedId) return;  // some others have a header of another form
  if (id == nullptr) id = av_packet_new_side_data(&packet, AV_PKT_DATA_MPEGTS_STREAM_ID, 1);
  if (id == nullptr) throw std::bad_alloc();
  *id = (packet.flags & media::kUntimedFlag) != 0 ? kUntimedId : kTimedId;
}

std::string TransportEditor::edit_stream(std::string_view bytes) {
  held_ += bytes;
  std::string result;
  result.reserve(held_.size());
  std::string_view rest = held_;
  for (; rest.size() >= media::kTransportPacketBytes;
       rest.remove_prefix(media::kTransportPacketBytes))
    edit_packet(rest.substr(0, media::kTransportPacketBytes), result);
  held_.erase(0, held_.size() - rest.size());
  return result;
}

void TransportEditor::edit_packet(std::string_view bytes, std::string& result) {
  const media::TransportPacket packet = media::parse_transport_packet(bytes);
  if (packet.pid == kProgramMapPid) {
    for (const std::string& section : maps_.add(packet)) {
      if (std::optional<media::ProgramMap> map = media::parse_program_map(section))
        result += media::program_map_packets(edited(std::move(*map)), packet.pid, map_counter_);
    }
    return;
  }
  result += bytes;
  if (!packet.starts_unit || packet.payload.size() <= media::kPesPrefix.size()) return;
  const auto stream = streams_.find(packet.pid);
  if (stream == streams_.end() || stream->second.ids.empty()) return;
  result[result.size() - packet.payload.size() + media::kPesPrefix.size()] =
      stream->second.ids.front();
  stream->second.ids.pop_front();
}

media::ProgramMap TransportEditor::edited(media::ProgramMap map) const {
  const auto add = [](auto& descriptors, const auto& more) {
    for (const media::ProgramDescriptor& descriptor : more) {
      if (std::find(descriptors.begin(), descriptors.end(), descriptor) == descriptors.end())
        descriptors.push_back(descriptor);
    }
  };
  add(map.descriptors, program_.descriptors);
  for (media::ProgramEntry& entry : map.entries) {
    const auto stream = streams_.find(entry.pid);
    if (stream == streams_.end()) continue;
    const media::ProgramEntry& source = *stream->second.entry;
    if (stream->second.is_opaque) {
      entry = {source.stream_type, entry.pid, source.descriptors};
    } else {
      add(entry.descriptors, source.descriptors);
    }
  }
  return map;
}

}  // namespace framepipe::encode
