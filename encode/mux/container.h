#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <string_view>

#include "media/ffmpeg.h"

namespace framepipe::encode {

struct MuxerDeleter {
  void operator()(AVFormatContext* context) const { avformat_free_context(context); }
};
using MuxerContext = std::unique_ptr<AVFormatContext, MuxerDeleter>;

/// A kind of video file, or of stream.
struct Container {
  enum class Id { kMp4, kMov, kMatroska, kTransportStream, kFlv, kRtsp };

  Id id;
  std::string_view extension;  ///< or, of one that is only sent, its protocol's name
  const char* muxer;

  bool is_quicktime() const { return id == Id::kMp4 || id == Id::kMov; }
  bool is_for_files() const { return id != Id::kFlv && id != Id::kRtsp; }

  /// True for one that is made to be sent, and so has no tags, chapters or text subtitles.
  bool is_for_sending() const { return id == Id::kTransportStream || !is_for_files(); }

  bool wants_global_header() const { return id != Id::kTransportStream; }

  /// Whether it can store a video, audio or subtitle stream so that a reader recognizes the codec.
  bool holds(const AVCodecParameters& stream) const;
  bool holds(AVCodecID video_codec) const;

  /// A context for writing this kind of file, with no streams and no file yet.
  MuxerContext make_context() const;
};

inline constexpr std::array<Container, 4> kContainers{{
    {Container::Id::kMp4, ".mp4", "mp4"},
    {Container::Id::kMov, ".mov", "mov"},
    {Container::Id::kMatroska, ".mkv", "matroska"},
    {Container::Id::kTransportStream, ".ts", "mpegts"},
}};

/// By the extension, or an address's scheme; null if that is not a video's.
const Container* find_container(const std::filesystem::path& path);

/// A copy with no codec tag, which each container chooses for itself.
av::CodecParameters untagged_copy(const AVCodecParameters& parameters);

AVStream& add_stream(AVFormatContext& context, const AVCodecParameters& parameters);

}  // namespace framepipe::encode
