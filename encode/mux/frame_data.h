#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/batch.h"
#include "encode/losses.h"
#include "media/ffmpeg.h"
#include "media/sei.h"

namespace framepipe::encode {

/// Keeps or names what the decoder found with each frame. In H.264 and HEVC, user data such as a
/// MISB time stamp and any captions go back in as SEI, after whichever encoder made the packet.
class FrameData {
 public:
  FrameData(const media::Recording& recording, AVCodecID codec, const EncodeSettings& settings,
            Losses& losses)
      : recording_(recording),
        codec_(codec),
        adds_captions_(!settings.options.contains("a53cc")),
        drop_(settings.drop),
        losses_(losses) {}

  /// Takes each frame before it is encoded.
  void take(const FrameInfo& frame);

  /// Takes each packet from the encoder.
  void add_to(AVPacket& packet);

 private:
  bool is_accounted_for(AVFrameSideDataType type) const;

  const media::Recording& recording_;
  AVCodecID codec_;
  bool adds_captions_;  ///< else they are left to the encoder
  Drop drop_;
  Losses& losses_;
  std::map<std::int64_t, std::vector<media::SeiMessage>> waiting_;  ///< by pts
};

/// Names the frames' user data and captions as dropped, for an output that has no place for them.
void drop_frame_data(const Batch& batch, const std::string& reason, Losses& losses);

}  // namespace framepipe::encode
