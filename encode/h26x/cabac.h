#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "encode/h26x/cabac_kernels.h"

namespace framepipe::encode::h26x {

/// The state that the standards' `m` and `n` give a context at a slice's quantizer (9.3.1.1).
std::uint8_t initial_context_state(int m, int n, int slice_qp);

/// Turns slices' bins into their arithmetic codes, on the device. More bins than there is room for
/// go through in several windows, and give the same codes.
class CabacCoder {
 public:
  struct Slice {
    std::vector<std::uint8_t> contexts;  ///< the starting state of each that its bins use
    std::uint32_t bin_count = 0;         ///< of which the last ends the slice
    std::vector<std::uint8_t> bytes;     ///< its header, which the code and the stop bit follow
  };

  /// Queues the writing of each range's bins.
  using BinSource = std::function<void(std::span<const BinRange> ranges)>;

  static MemoryAmount memory(int window_bins);

  CabacCoder(Device& device, int window_bins);

  /// Completes each slice's `bytes`. Waits for `queue` once for each window.
  void encode(const WorkQueue& queue, std::span<Slice> slices, const BinSource& source) const;

 private:
  int window_bins_;
  Buffer work_;
  Buffer download_;
};

}  // namespace framepipe::encode::h26x
