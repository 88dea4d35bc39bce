#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "encode/h26x/cabac_kernels.h"

namespace framepipe::encode::h26x {

/// The state that the standards' `m` and `n` give a context at a slice's quantizer (9.3.1.1).
std::uint8_t initial_context_state(int m, int n, int slice_qp);

/// Turns streams of bins into their arithmetic codes, on the device. More than there is room for go
/// through in several windows, and give the same codes.
class CabacCoder {
 public:
  struct BinStream {
    /// Without these, it starts with the states that the stream before it had at its fork.
    std::optional<ContextStates> contexts;
    std::uint32_t bin_count = 0;  ///< of which the last ends the stream
    std::uint32_t fork = 0;       ///< how many bins come before its fork; 0 for none
  };

  /// What a window has room for.
  struct Capacity {
    int bins;
    int streams;
  };

  /// With its stop bit.
  using Code = std::vector<std::uint8_t>;

  /// Queues the writing of the bins of a window's parts, of which it also gets the host's copy.
  using BinSource = std::function<void(const CabacWindow&, std::span<const CabacPart>)>;

  static MemoryAmount memory(Capacity capacity);

  CabacCoder(Device& device, Capacity capacity);

  /// Waits for `queue` once for each window.
  std::vector<Code> encode(const WorkQueue& queue, std::span<const BinStream> streams,
                           const BinSource& source) const;

 private:
  Capacity capacity_;
  Buffer work_;
  Buffer pinned_;
};

}  // namespace framepipe::encode::h26x
