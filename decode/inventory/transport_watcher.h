#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "media/ffmpeg.h"
#include "media/recording.h"
#include "media/transport_stream.h"

namespace framepipe::decode {

/// Reads a transport stream beside FFmpeg, for the program maps, and for the header of each
/// metadata cell (H.222.0, 2.12.4), which FFmpeg strips.
class TransportWatcher {
 public:
  /// Takes the input's bytes as FFmpeg reads them, which may be in any order.
  void watch(std::int64_t offset, std::string_view bytes);

  /// Puts back what FFmpeg has taken off the front of a packet of that PID.
  void restore(AVPacket& packet, int pid);

  /// Gives `track` the entry for that PID, and the recording its program if this is the video.
  void describe(int pid, media::Track& track, media::Recording& recording) const;

  /// The PIDs with private sections that no program map lists, since the last call.
  std::vector<int> take_unlisted();

 private:
  struct Listing {
    media::ProgramEntry entry;
    media::Program program;
    bool is_verified = false;  ///< some muxers write wrong checksums, and FFmpeg lets them
  };

  /// The first bytes of PES packets, by PID and offset.
  using Heads = std::map<std::pair<int, std::int64_t>, std::string>;

  void read_packet(const media::TransportPacket& packet, std::int64_t offset);
  void read_section(std::string_view section, int pid);
  bool has_cells(int pid, bool if_unlisted) const;

  media::TransportFramer framer_;
  std::map<int, media::SectionAssembler> sections_;
  std::map<int, Listing> listings_;
  std::set<int> private_pids_;
  Heads heads_;
  std::map<int, std::int64_t> growing_heads_;  ///< the offset of each PID's latest
};

}  // namespace framepipe::decode
