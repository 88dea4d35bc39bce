#include "media/ffmpeg.h"

extern "C" {
#include <libswresample/swresample.h>
#include <libswscale/swscale.h>
}

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <new>
#include <utility>

#include "framepipe/error.h"
#include "media/call_scope.h"

namespace framepipe::av {
namespace {

template <typename T>
std::unique_ptr<T, Deleter> own(T* allocated) {
  if (allocated == nullptr) throw std::bad_alloc();
  return std::unique_ptr<T, Deleter>(allocated);
}

}  // namespace

void Deleter::operator()(AVIOContext* io) const {
  av_freep(&io->buffer);
  avio_context_free(&io);
}

void Deleter::operator()(SwrContext* resampler) const { swr_free(&resampler); }

void Deleter::operator()(SwsContext* scaler) const { sws_freeContext(scaler); }

void Dictionary::set(const std::string& key, const std::string& value) {
  check(av_dict_set(&entries_, key.c_str(), value.c_str(), 0), "set an option");
}

Frame make_frame() { return own(av_frame_alloc()); }

Packet make_packet() { return own(av_packet_alloc()); }

Packet clone(const AVPacket& packet) { return own(av_packet_clone(&packet)); }

CodecParameters make_parameters() { return own(avcodec_parameters_alloc()); }

CodecParameters clone(const AVCodecParameters& parameters) {
  CodecParameters copy = make_parameters();
  check(avcodec_parameters_copy(copy.get(), &parameters), "describe a stream");
  return copy;
}

CodecContext make_codec_context(const AVCodec* codec) {
  CodecContext context = own(avcodec_alloc_context3(codec));
  claim_messages(*context);
  return context;
}

void set_extradata(AVCodecParameters& parameters, std::span<const std::uint8_t> bytes) {
  auto* copy = static_cast<std::uint8_t*>(av_mallocz(bytes.size() + AV_INPUT_BUFFER_PADDING_SIZE));
  if (copy == nullptr) throw std::bad_alloc();
  std::copy(bytes.begin(), bytes.end(), copy);
  av_free(parameters.extradata);
  parameters.extradata = copy;
  parameters.extradata_size = static_cast<int>(bytes.size());
}

std::size_t unit_length_bytes(const AVCodecParameters& codec) {
  const int field = codec.codec_id == AV_CODEC_ID_H264 ? 4 : 21;  // in avcC and in hvcC
  const bool has_field = codec.extradata_size > field && codec.extradata[0] == 1;
  return has_field ? (codec.extradata[field] & 3) + 1 : 0;
}

void insert_bytes(AVPacket& packet, std::size_t offset, std::string_view bytes) {
  if (bytes.empty()) return;
  const int old_size = packet.size;
  check(av_packet_make_writable(&packet), "change a packet");
  check(av_grow_packet(&packet, static_cast<int>(bytes.size())), "change a packet");
  std::copy_backward(packet.data + offset, packet.data + old_size, packet.data + packet.size);
  std::copy(bytes.begin(), bytes.end(), packet.data + offset);
}

CodecContext make_decoder(const AVCodec& codec, const AVCodecParameters& stream,
                          AVRational time_base) {
  CodecContext decoder = make_codec_context(&codec);
  check(avcodec_parameters_to_context(decoder.get(), &stream), "set up a decoder");
  decoder->pkt_timebase = time_base;
  return decoder;
}

Io make_io(int buffer_bytes, void* opaque, const IoCallbacks& callbacks) {
  auto* buffer = static_cast<std::uint8_t*>(av_malloc(buffer_bytes));
  if (buffer == nullptr) throw std::bad_alloc();
  AVIOContext* io = avio_alloc_context(buffer, buffer_bytes, callbacks.write != nullptr ? 1 : 0,
                                       opaque, callbacks.read, callbacks.write, callbacks.seek);
  if (io == nullptr) av_free(buffer);
  return own(io);
}

std::string error_text(int status) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  av_strerror(status, text.data(), text.size());
  return text.data();
}

int check(int status, std::string_view action) {
  if (status < 0) throw Error(fmt::format("could not {}: {}", action, error_text(status)));
  return status;
}

int encode(AVCodecContext& encoder, const AVFrame* frame, const PacketConsumer& consume) {
  int status = avcodec_send_frame(&encoder, frame);
  while (status >= 0) {
    Packet packet = make_packet();
    status = avcodec_receive_packet(&encoder, packet.get());
    if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) return 0;
    if (status >= 0) consume(std::move(packet));
  }
  return status;
}

bool is_text_subtitle(AVCodecID codec) {
  const AVCodecDescriptor* about = avcodec_descriptor_get(codec);
  return about != nullptr && (about->props & AV_CODEC_PROP_TEXT_SUB) != 0;
}

}  // namespace framepipe::av
