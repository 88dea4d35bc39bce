#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "core/format.h"
#include "decode/demux/demuxer.h"
#include "media/ffmpeg.h"
#include "media/frame_photo.h"

namespace framepipe::decode {

/// What is known of a video whose packets are image files.
struct PhotoTraits {
  media::FramePhoto first;
  std::size_t working_bytes = 0;  ///< about what decoding one takes, beside its frame
};

/// What the start of the video shows about it. Times are in `time_base`, as the input has them.
struct VideoTraits {
  std::shared_ptr<const AVCodecParameters> codec;
  AVRational time_base{};
  AVRational frame_rate{};
  FrameFormat format;                            ///< planar
  AVPixelFormat pixel_format = AV_PIX_FMT_NONE;  ///< as the software decoder makes it
  av::Frame first_frame;                         ///< its properties and side data only
  std::int64_t first_pts = 0;                    ///< of the first shown frame
  bool has_timestamps = false;
  bool is_cropped_at_origin = false;
  /// The frames that a decoder keeps for reference and reordering. FFmpeg reports this only through
  /// its NVDEC decoder, so it is empty for a stream that has none.
  std::optional<int> nvdec_references;
  /// Set if decode/photo/ reads the packets, and not an FFmpeg decoder. `pixel_format` is then
  /// unset.
  std::optional<PhotoTraits> photos;

  bool is_interlaced() const { return format.field_order != FieldOrder::kProgressive; }

  /// True if counting packets counts frames. A field may be a packet of its own, and older codecs
  /// have packets that show nothing.
  bool has_frame_per_packet() const;

  /// True if a frame's number and time are known without decoding those before it.
  bool can_skip_frames() const { return has_timestamps && has_frame_per_packet(); }

  /// A frame's duration at `frame_rate`, in ticks; at least 1.
  std::int64_t usual_duration() const;
};

/// Decodes the first frame, since headers are often wrong or silent, and leaves every packet to be
/// read again. Throws if no frame can be decoded.
VideoTraits study_video(Demuxer& demuxer);

}  // namespace framepipe::decode
