#pragma once

#include <memory>
#include <string>

#include "decode/demux/byte_source.h"
#include "media/interrupt.h"

namespace framepipe::decode {

/// What a socket for datagrams asks of the system, which may allow less.
inline constexpr int kSocketBufferBytes = 4 << 20;

/// The bytes that come to a `udp://` address. A thread takes them from the socket, where they would
/// be lost while the first frames are studied. FFmpeg's own thread does that too, but its ring of a
/// fixed size is either too small for 4K, or takes more and more memory until it has gone round.
std::unique_ptr<ByteSource> open_datagrams(const std::string& address, av::Interrupt& interrupt);

}  // namespace framepipe::decode
