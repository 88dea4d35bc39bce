#pragma once

// FFmpeg's C API with an owner for each handle. Only media/, decode/ and encode/ include this.

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/pixdesc.h>
}

#include <memory>
#include <string>
#include <string_view>

#include "core/numeric.h"

namespace framepipe::av {

struct Deleter {
  void operator()(AVBufferRef* buffer) const { av_buffer_unref(&buffer); }
  void operator()(AVCodecContext* context) const { avcodec_free_context(&context); }
  void operator()(AVCodecParameters* parameters) const { avcodec_parameters_free(&parameters); }
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
};

using BufferRef = std::unique_ptr<AVBufferRef, Deleter>;
using CodecContext = std::unique_ptr<AVCodecContext, Deleter>;
using CodecParameters = std::unique_ptr<AVCodecParameters, Deleter>;
using Frame = std::unique_ptr<AVFrame, Deleter>;
using Packet = std::unique_ptr<AVPacket, Deleter>;

/// Options for a call that takes an `AVDictionary**` and leaves in it those it did not know.
class Dictionary {
 public:
  Dictionary() = default;
  ~Dictionary() { av_dict_free(&entries_); }
  Dictionary(const Dictionary&) = delete;
  Dictionary& operator=(const Dictionary&) = delete;

  void set(const std::string& key, const std::string& value);
  const AVDictionary* get() const { return entries_; }
  AVDictionary** address() { return &entries_; }

 private:
  AVDictionary* entries_ = nullptr;
};

Frame make_frame();
Packet make_packet();
Packet clone(const AVPacket& packet);
CodecParameters clone(const AVCodecParameters& parameters);
CodecContext make_codec_context(const AVCodec* codec);

std::string error_text(int status);

/// Returns `status` unless it is an error, which it throws as "could not `action`: FFmpeg's
/// reason".
int check(int status, std::string_view action);

/// Sends FFmpeg's own messages to the debug log, and no longer to standard error. Safe to repeat.
void capture_log();

/// Keeps the first error that FFmpeg logs on this thread while it lives: often the only place where
/// FFmpeg names a cause, and for some damage the only sign. Needs `capture_log`.
class LoggedError {
 public:
  /// Listens to `speaker`, an FFmpeg context, or to all if it is null.
  explicit LoggedError(const void* speaker = nullptr);
  ~LoggedError();
  LoggedError(const LoggedError&) = delete;
  LoggedError& operator=(const LoggedError&) = delete;

  /// Empty if there was none.
  const std::string& text() const { return text_; }
  void hear(const void* speaker, std::string_view text);

 private:
  const void* speaker_;
  LoggedError* outer_;
  std::string text_;
};

inline AVRational to_av(Rational value) { return {value.num, value.den}; }
inline Rational from_av(AVRational value) { return {value.num, value.den}; }

}  // namespace framepipe::av
