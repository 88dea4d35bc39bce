#include "encode/network/connection.h"

#include <cmath>
#include <new>
#include <random>
#include <utility>

#include "core/address.h"
#include "core/bytes.h"
#include "core/stopwatch.h"
#include "framepipe/error.h"

namespace framepipe::encode {

Connection::Connection(std::string address, av::Interrupt& interrupt)
    : address_(std::move(address)), interrupt_(interrupt), rtp_source_(std::random_device()()) {
  remember_secrets(address_);
  if (address_.starts_with("rtsp")) return;
  // The address's own options win over these.
  av::Dictionary options;
  options.set("tcp_nodelay", "1");
  if (address_.starts_with("udp")) {
    options.set("pkt_size", std::to_string(kDatagramBytes));
    options.set("buffer_size", std::to_string(1 << 20));  // for a key frame's burst
  }
  const AVIOInterruptCB stop = interrupt.callback();
  AVIOContext* io = nullptr;
  const int status = avio_open2(&io, address_.c_str(), AVIO_FLAG_WRITE, &stop, options.address());
  if (status < 0) throw Error(av::error_text(status));
  io_.reset(io);
}

void Connection::attach(AVFormatContext& muxer) const {
  muxer.interrupt_callback = interrupt_.callback();
  av_free(std::exchange(muxer.url, av_strdup(address_.c_str())));
  if (muxer.url == nullptr) throw std::bad_alloc();
}

void Connection::write(std::string_view bytes) {
  if (!address_.starts_with("rtp")) return send(bytes);
  for (; !bytes.empty(); bytes = part_of(bytes, kDatagramBytes))
    send(rtp_header().append(bytes.substr(0, kDatagramBytes)));
}

void Connection::send(std::string_view bytes) {
  avio_write(io_.get(), reinterpret_cast<const unsigned char*>(bytes.data()),
             static_cast<int>(bytes.size()));
  avio_flush(io_.get());
  if (io_->error < 0) throw Error(av::error_text(io_->error));
}

/// RFC 2250, section 2. FFmpeg's own muxer for this keeps the end of each frame until the next, and
/// hides the transport stream from the editor that gives KLV its description.
std::string Connection::rtp_header() {
  constexpr int kVersionAndType = 0x8000 | 33;
  constexpr double kClockRate = 90'000;
  const auto time = static_cast<std::uint32_t>(std::llround(steady_seconds() * kClockRate));
  return to_big_endian(kVersionAndType, 2) + to_big_endian(rtp_sequence_++, 2) +
         to_big_endian(time, 4) + to_big_endian(rtp_source_, 4);
}

}  // namespace framepipe::encode
