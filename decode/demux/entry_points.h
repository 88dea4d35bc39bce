#pragma once

#include <cstdint>
#include <span>

#include "media/ffmpeg.h"

namespace framepipe::decode {

/// An entry is a packet at which a new decoder can start. These are its kinds.
enum class Entry {
  kNone,
  kClosed,  ///< nothing after it refers to anything before it
  kOpen,    ///< frames stored after it but shown before it need the GOP before
};

/// True for a codec that predicts no frame from another.
bool has_only_whole_frames(AVCodecID codec);

/// Finds the packets where decoding can start. A key-frame flag does not promise that, so for H.264
/// and HEVC this reads the NAL units' types.
class EntryFinder {
 public:
  explicit EntryFinder(const AVCodecParameters& codec);

  /// Takes every packet, in order.
  Entry classify(const AVPacket& packet);

  /// What kind of key frame `packet` is, if any. Unlike an entry, an open one may take some frames
  /// to give a whole picture, and either may need parameter sets from elsewhere.
  Entry key_frame_kind(const AVPacket& packet) const;

  /// A copy of `packet` that, for H.264 and HEVC, ends soon after its first slice's header. It
  /// decodes to a ruined frame with the right properties, in a fraction of the time.
  av::Packet abridge(const AVPacket& packet) const;

 private:
  struct Contents {
    Entry entry = Entry::kNone;
    bool has_sps = false;
    bool has_pps = false;
    bool has_slice = false;
    bool is_broken_link = false;  ///< HEVC's BLA picture
    std::span<const std::uint8_t> last_unit;
  };

  bool has_units() const { return codec_ == AV_CODEC_ID_H264 || codec_ == AV_CODEC_ID_HEVC; }
  bool keys_are_closed() const;
  Contents inspect(std::span<const std::uint8_t> packet) const;
  void note_unit(std::span<const std::uint8_t> unit, Contents& contents) const;

  AVCodecID codec_;
  std::size_t length_bytes_ = 0;  ///< of the size before each NAL unit; 0 for start codes
  bool header_has_parameters_ = true;
};

/// True for a leading frame: one that is stored after the open entry at `entry_pts`, but shown
/// before it.
inline bool leads(const AVPacket& packet, std::int64_t entry_pts) {
  return packet.pts != AV_NOPTS_VALUE && packet.pts < entry_pts;
}

/// False for a packet that is decoded only as a reference, such as one that an edit list hides.
inline bool is_shown(const AVPacket& packet) { return (packet.flags & AV_PKT_FLAG_DISCARD) == 0; }

}  // namespace framepipe::decode
