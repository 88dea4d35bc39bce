#pragma once

// Every difference between FFmpeg 5.1 and the current release is in this file.

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "media/ffmpeg.h"

#define FRAMEPIPE_FFMPEG_6_0 (LIBAVCODEC_VERSION_MAJOR >= 60)
#define FRAMEPIPE_FFMPEG_6_1 (LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100))
#define FRAMEPIPE_FFMPEG_7_0 (LIBAVCODEC_VERSION_MAJOR >= 61)
#define FRAMEPIPE_FFMPEG_7_1 (LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 19, 100))

namespace framepipe::av {

/// The buffer that a custom `AVIOContext`'s write callback gets.
#if FRAMEPIPE_FFMPEG_7_0
using WriteBuffer = const std::uint8_t*;
#else
using WriteBuffer = std::uint8_t*;
#endif

/// For `hwaccel_flags`: hand over the decoder's own surface. We copy it ourselves at once.
#if FRAMEPIPE_FFMPEG_6_0
inline constexpr int kMapSurfacesFlag = AV_HWACCEL_FLAG_UNSAFE_OUTPUT;
#else
inline constexpr int kMapSurfacesFlag = 0;
#endif

/// For a decoder's `flags`: carry labels from packets to frames.
#if FRAMEPIPE_FFMPEG_6_0
inline constexpr int kKeepLabelsFlag = AV_CODEC_FLAG_COPY_OPAQUE;
#else
inline constexpr int kKeepLabelsFlag = 0;
#endif

inline std::int64_t duration(const AVFrame& frame) {
#if FRAMEPIPE_FFMPEG_6_0
  return frame.duration;
#else
  return frame.pkt_duration;
#endif
}

struct Interlacing {
  bool interlaced = false;
  bool top_first = false;
};

inline Interlacing interlacing(const AVFrame& frame) {
#if FRAMEPIPE_FFMPEG_6_1
  return {(frame.flags & AV_FRAME_FLAG_INTERLACED) != 0,
          (frame.flags & AV_FRAME_FLAG_TOP_FIELD_FIRST) != 0};
#else
  return {frame.interlaced_frame != 0, frame.top_field_first != 0};
#endif
}

inline void set_interlacing(AVFrame& frame, Interlacing fields) {
#if FRAMEPIPE_FFMPEG_6_1
  frame.flags &= ~(AV_FRAME_FLAG_INTERLACED | AV_FRAME_FLAG_TOP_FIELD_FIRST);
  frame.flags |= (fields.interlaced ? AV_FRAME_FLAG_INTERLACED : 0) |
                 (fields.top_first ? AV_FRAME_FLAG_TOP_FIELD_FIRST : 0);
#else
  frame.interlaced_frame = static_cast<int>(fields.interlaced);
  frame.top_field_first = static_cast<int>(fields.top_first);
#endif
}

/// Lets frame threads call a custom `get_buffer2` themselves, as they always do from 6.0 on.
inline void allow_threaded_callbacks([[maybe_unused]] AVCodecContext& context) {
#if !FRAMEPIPE_FFMPEG_6_0
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  context.thread_safe_callbacks = 1;
#pragma GCC diagnostic pop
#endif
}

/// Marks the packet about to be sent, so that `label_of` knows the frame that comes of it.
inline void set_label([[maybe_unused]] AVCodecContext& decoder, [[maybe_unused]] AVPacket& packet,
                      std::intptr_t label) {
#if FRAMEPIPE_FFMPEG_6_0
  packet.opaque = reinterpret_cast<void*>(label);  // NOLINT(performance-no-int-to-ptr)
#else
  decoder.reordered_opaque = label;
#endif
}

inline std::intptr_t label_of(const AVFrame& frame) {
#if FRAMEPIPE_FFMPEG_6_0
  return reinterpret_cast<std::intptr_t>(frame.opaque);
#else
  return frame.reordered_opaque;
#endif
}

inline std::span<const AVPacketSideData> side_data(const AVStream& stream) {
#if FRAMEPIPE_FFMPEG_6_1
  return {stream.codecpar->coded_side_data,
          static_cast<std::size_t>(stream.codecpar->nb_coded_side_data)};
#else
  return {stream.side_data, static_cast<std::size_t>(stream.nb_side_data)};
#endif
}

/// Call after the stream's codec parameters are filled in, which would replace it.
inline void add_side_data(AVStream& stream, AVPacketSideDataType type,
                          std::span<const std::uint8_t> bytes) {
#if FRAMEPIPE_FFMPEG_6_1
  const AVPacketSideData* entry =
      av_packet_side_data_new(&stream.codecpar->coded_side_data,
                              &stream.codecpar->nb_coded_side_data, type, bytes.size(), 0);
  std::uint8_t* data = entry != nullptr ? entry->data : nullptr;
#else
  std::uint8_t* data = av_stream_new_side_data(&stream, type, bytes.size());
#endif
  check(data != nullptr ? 0 : AVERROR(ENOMEM), "describe a stream");
  std::copy(bytes.begin(), bytes.end(), data);
}

/// Whether frame side data of this type gives the light that the picture was made to be seen in.
inline bool is_ambient_light([[maybe_unused]] AVFrameSideDataType type) {
#if FRAMEPIPE_FFMPEG_6_0
  return type == AV_FRAME_DATA_AMBIENT_VIEWING_ENVIRONMENT;
#else
  return false;
#endif
}

inline bool is_ambient_light([[maybe_unused]] AVPacketSideDataType type) {
#if FRAMEPIPE_FFMPEG_7_0
  return type == AV_PKT_DATA_AMBIENT_VIEWING_ENVIRONMENT;
#else
  return false;
#endif
}

/// Whether packet side data of this type only keeps a live source's clock.
inline bool is_sender_report([[maybe_unused]] AVPacketSideDataType type) {
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(62, 11, 100)
  return type == AV_PKT_DATA_RTCP_SR;
#else
  return false;
#endif
}

/// Empty if the encoder does not say.
inline std::vector<AVPixelFormat> pixel_formats(const AVCodec& encoder) {
#if FRAMEPIPE_FFMPEG_7_1
  const void* list = nullptr;
  avcodec_get_supported_config(nullptr, &encoder, AV_CODEC_CONFIG_PIX_FORMAT, 0, &list, nullptr);
  const auto* format = static_cast<const AVPixelFormat*>(list);
#else
  const AVPixelFormat* format = encoder.pix_fmts;
#endif
  std::vector<AVPixelFormat> formats;
  for (; format != nullptr && *format != AV_PIX_FMT_NONE; ++format) formats.push_back(*format);
  return formats;
}

}  // namespace framepipe::av
