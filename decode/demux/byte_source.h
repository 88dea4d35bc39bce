#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "media/ffmpeg.h"
#include "media/interrupt.h"

namespace framepipe::decode {

/// The bytes of one input. Files are opened here and not by FFmpeg, which reads protocols and
/// patterns into their names and cannot be woken from a read on a pipe.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  virtual AVIOContext& io() = 0;
};

// `interrupt` must outlive the source.

/// A file, pipe or device by its literal name, or standard input for `-`.
std::unique_ptr<ByteSource> open_local(const std::string& path, av::Interrupt& interrupt);

std::unique_ptr<ByteSource> open_address(const std::string& address, av::Interrupt& interrupt,
                                         av::Dictionary* options = nullptr);

using ByteWatcher = std::function<void(std::int64_t position, std::span<const std::uint8_t> bytes)>;

/// The bytes of `source`, which is at its start. `watcher` sees them as they are read.
std::unique_ptr<ByteSource> watch(std::unique_ptr<ByteSource> source, ByteWatcher watcher);

}  // namespace framepipe::decode
