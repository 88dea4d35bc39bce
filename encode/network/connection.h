#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "media/ffmpeg.h"
#include "media/interrupt.h"

namespace framepipe::encode {

/// One connection to an output's address. Every failure is an Error that gives the cause, without
/// the address.
class Connection {
 public:
  /// What fits in a datagram: seven packets of a transport stream.
  static constexpr int kDatagramBytes = 7 * 188;

  /// `interrupt` ends every wait, and must outlive the connection.
  Connection(std::string address, av::Interrupt& interrupt);

  /// False for RTSP, whose muxer makes the connection by itself, once `attach` has told it how.
  bool takes_bytes() const { return io_ != nullptr; }
  void attach(AVFormatContext& muxer) const;

  /// Sends them at once.
  void write(std::string_view bytes);

 private:
  void send(std::string_view bytes);
  std::string rtp_header();

  std::string address_;
  av::Interrupt& interrupt_;
  av::OpenedIo io_;
  std::uint32_t rtp_source_;
  std::uint16_t rtp_sequence_ = 0;
};

}  // namespace framepipe::encode
