#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "core/device.h"

namespace framepipe {

/// Moves lookup tables toward each frame's own by `1 - exp(-dt / seconds)`, and jumps at a scene
/// cut. The state stays on the device and passes from stream to stream by an event, so the host
/// never waits.
class TableSmoother {
 public:
  TableSmoother(double seconds, int table_entries, CodeRange range, Device& device);

  static std::size_t scratch_bytes(int frames);

  /// Replaces the frames' `tables`. Call it in batch order.
  void run(Stream& stream, const Plane& luma, std::span<const FrameInfo> frames,
           std::uint16_t* tables, std::byte* scratch_memory);

 private:
  /// The share for the next frame in order.
  double advance_to(double frame_seconds);

  double seconds_;
  int entries_;
  CodeRange range_;
  Buffer table_;
  Buffer last_sketch_;
  std::unique_ptr<Event> state_is_written_;
  std::optional<double> last_frame_seconds_;
};

}  // namespace framepipe
