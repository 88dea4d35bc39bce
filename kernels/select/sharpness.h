#pragma once

#include <memory>
#include <vector>

#include "core/device.h"

namespace framepipe {

/// The variance of the Laplacian of luma, in 8-bit code values at any depth. Luma is first averaged
/// over squares of 4x4, which keeps its edges and a sixteenth of the noise's variance.
class SharpnessMeter {
 public:
  SharpnessMeter(const FrameFormat& format, Device& device);

  std::size_t scratch_bytes(int frames) const;

  /// A score for each frame. Waits for `stream`, and for no other.
  std::vector<double> measure(Stream& stream, const Batch& batch, std::byte* scratch_memory);

 private:
  PlaneShape coarse_;
  BufferPool host_pool_;
  std::unique_ptr<Event> sums_have_arrived_;
};

}  // namespace framepipe
