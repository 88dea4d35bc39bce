#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "encode/h26x/cabac_kernels.h"

namespace framepipe::encode::h26x {

/// The state that the standards' `m` and `n` give a context at a slice's quantizer (9.3.1.1).
std::uint8_t initial_context_state(int m, int n, int slice_qp);

/// Turns a slice's bins into its arithmetic code, on the device. A slice with more bins than there
/// is room for goes through in several windows, and gives the same code.
class CabacCoder {
 public:
  /// Queues the writing of the slice's `count` bins from `first` on to the start of `bins`.
  using BinSource =
      std::function<void(std::uint32_t first, std::uint32_t count, Chunked<Bin> bins)>;

  static MemoryAmount memory(int window_bins);

  CabacCoder(Device& device, int window_bins);

  /// The bytes of `bin_count` bins, of which the last ends the slice, with the stop bit after them.
  /// `contexts` has the starting state of each context that they use. Waits for `queue`.
  std::vector<std::uint8_t> encode(const WorkQueue& queue, std::span<const std::uint8_t> contexts,
                                   std::uint32_t bin_count, const BinSource& source);

 private:
  void code_window(Stream& stream) const;

  int window_bins_;
  CabacWindow window_{};
  std::byte* scan_scratch_ = nullptr;
  Buffer work_;
  Buffer download_;
};

}  // namespace framepipe::encode::h26x
