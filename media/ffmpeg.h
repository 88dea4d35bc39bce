#pragma once

// FFmpeg's C API with an owner for each handle.

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/pixdesc.h>
}

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "core/numeric.h"

struct SwrContext;
struct SwsContext;

namespace framepipe::av {

struct Deleter {
  void operator()(AVBufferPool* pool) const { av_buffer_pool_uninit(&pool); }
  void operator()(AVBufferRef* buffer) const { av_buffer_unref(&buffer); }
  void operator()(AVCodecContext* context) const { avcodec_free_context(&context); }
  void operator()(AVCodecParameters* parameters) const { avcodec_parameters_free(&parameters); }
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  void operator()(AVIOContext* io) const;  ///< one from `make_io`
  void operator()(SwrContext* resampler) const;
  void operator()(SwsContext* scaler) const;
};

using BufferPool = std::unique_ptr<AVBufferPool, Deleter>;
using BufferRef = std::unique_ptr<AVBufferRef, Deleter>;
using CodecContext = std::unique_ptr<AVCodecContext, Deleter>;
using CodecParameters = std::unique_ptr<AVCodecParameters, Deleter>;
using Frame = std::unique_ptr<AVFrame, Deleter>;
using Io = std::unique_ptr<AVIOContext, Deleter>;
using Packet = std::unique_ptr<AVPacket, Deleter>;
using Resampler = std::unique_ptr<SwrContext, Deleter>;
using Scaler = std::unique_ptr<SwsContext, Deleter>;

struct IoCloser {
  void operator()(AVIOContext* io) const { avio_closep(&io); }
};

/// One from `avio_open2`, which unlike an Io has a file or a connection to close.
using OpenedIo = std::unique_ptr<AVIOContext, IoCloser>;

/// Gets an encoder's packets, in decoding order.
using PacketConsumer = std::function<void(Packet)>;

/// Options for a call that takes an `AVDictionary**` and leaves in it those it did not know.
class Dictionary {
 public:
  Dictionary() = default;
  ~Dictionary() { av_dict_free(&entries_); }
  Dictionary(const Dictionary&) = delete;
  Dictionary& operator=(const Dictionary&) = delete;

  void set(const std::string& key, const std::string& value);
  AVDictionary** address() { return &entries_; }

 private:
  AVDictionary* entries_ = nullptr;
};

Frame make_frame();
Packet make_packet();
Packet clone(const AVPacket& packet);
CodecParameters make_parameters();
CodecParameters clone(const AVCodecParameters& parameters);
CodecContext make_codec_context(const AVCodec* codec);

/// Gives `parameters` a copy of `bytes`, with the padding that FFmpeg needs after it.
void set_extradata(AVCodecParameters& parameters, std::span<const std::uint8_t> bytes);

/// Not yet opened. `time_base` is that of the stream's packets.
CodecContext make_decoder(const AVCodec& codec, const AVCodecParameters& stream,
                          AVRational time_base);

/// Either `read` or `write`, and `seek` if the bytes allow it.
struct IoCallbacks {
  decltype(AVIOContext::read_packet) read = nullptr;
  decltype(AVIOContext::write_packet) write = nullptr;
  decltype(AVIOContext::seek) seek = nullptr;
};

Io make_io(int buffer_bytes, void* opaque, const IoCallbacks& callbacks);

std::string error_text(int status);

/// Returns `status` unless it is an error, which it throws as "could not `action`: FFmpeg's
/// reason".
int check(int status, std::string_view action);

/// Sends `frame`, or null for the end, and hands on the packets that are ready. Returns FFmpeg's
/// status.
int encode(AVCodecContext& encoder, const AVFrame* frame, const PacketConsumer& consume);

bool is_text_subtitle(AVCodecID codec);

/// The bytes of the size before each unit of an H.264 or HEVC stream; 0 if it has start codes.
std::size_t unit_length_bytes(const AVCodecParameters& codec);

/// Puts `bytes` before the packet's byte at `offset`.
void insert_bytes(AVPacket& packet, std::size_t offset, std::string_view bytes);

inline std::span<const std::uint8_t> bytes_of(const AVPacket& packet) {
  return {packet.data, static_cast<std::size_t>(packet.size)};
}

inline AVRational to_av(Rational value) { return {value.num, value.den}; }
inline Rational from_av(AVRational value) { return {value.num, value.den}; }

}  // namespace framepipe::av
