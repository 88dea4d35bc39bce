#pragma once

// Decodes a baseline JPEG's scan (ITU-T T.81) on a device, to just libjpeg's samples.
//
// nvJPEG is not used for this, since it decodes damaged data without a word, and checking a scan on
// the CPU takes a third as long as decoding it there. This decoder takes only a scan that is beyond
// doubt, and leaves any other to libjpeg, which says what is wrong with it.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "core/device.h"

namespace framepipe::kernels::jpeg {

/// A scan that interleaves three components, with what the file's header says of it.
struct Scan {
  /// As a DHT segment gives it (B.2.4.2).
  struct HuffmanTable {
    std::span<const std::uint8_t, 16> counts;  ///< of the codes of each length
    std::span<const std::uint8_t, 256> symbols;
  };

  struct Component {
    HuffmanTable dc;
    HuffmanTable ac;
    std::span<const std::uint16_t, 64> steps;  ///< of the quantizer, row by row
    int columns = 1;                           ///< of blocks in an MCU
    int rows = 1;
  };

  std::vector<Component> components;  ///< luma first, which has the most blocks
  int restart_interval = 0;           ///< in MCUs; 0 for none
  std::string_view data;              ///< as stored, up to and with the end marker
};

/// Has a stream and buffers of its own, which it keeps from scan to scan.
class Decoder {
 public:
  explicit Decoder(Device& device);

  /// The most memory that one takes for frames of `format`, on the host and on the device alike.
  static std::size_t most_bytes(const FrameFormat& format);

  /// `frame` is in the device's space, and is complete on return. Returns false, and leaves it
  /// undefined, if the scan is damaged or unusual in any way, or needs more than `most_bytes`.
  bool decode(const Scan& scan, const Batch& frame);

 private:
  void reserve(std::size_t bytes, std::size_t most);
  void wait();

  Device& device_;
  std::unique_ptr<Stream> stream_;
  std::unique_ptr<Event> done_;
  std::size_t capacity_ = 0;
  Buffer on_host_;
  Buffer on_device_;
};

}  // namespace framepipe::kernels::jpeg
