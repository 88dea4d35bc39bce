#pragma once

#include <deque>
#include <map>
#include <string>
#include <string_view>

#include "media/ffmpeg.h"
#include "media/recording.h"
#include "media/transport_stream.h"

namespace framepipe::encode {

/// Gives a transport stream, as FFmpeg writes it, what the input had and FFmpeg cannot write: the
/// program's and streams' descriptors, and each data stream's type and PES stream ids.
class TransportEditor {
 public:
  static constexpr int kProgramMapPid = 0x1000;  ///< FFmpeg's default
  static constexpr int kFirstPid = 0x100;

  /// `program` and each entry must outlive the editor.
  explicit TransportEditor(const media::Program& program) : program_(program) {}

  /// If `is_opaque`, FFmpeg takes the stream for KLV, and `entry` says what it is. Otherwise its
  /// descriptors are added to FFmpeg's.
  void add_stream(int pid, const media::ProgramEntry& entry, bool is_opaque);

  /// Takes each packet before the muxer does.
  void prepare(int pid, AVPacket& packet);

  /// Takes the muxer's bytes in order, and returns those to write.
  std::string edit_stream(std::string_view bytes);

 private:
  struct EditedStream {
    const media::ProgramEntry* entry = nullptr;
    bool is_opaque = false;
    std::deque<char> ids;  ///< of the packets that the muxer has taken, and not yet written
  };

  void edit_packet(std::string_view bytes, std::string& result);
  media::ProgramMap edited(media::ProgramMap map) const;

  const media::Program& program_;
  std::map<int, EditedStream> streams_;
  std::string held_;  ///< part of a packet
  media::SectionAssembler maps_;
  unsigned map_counter_ = 0;
};

}  // namespace framepipe::encode
