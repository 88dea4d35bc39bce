#pragma once

#include <optional>
#include <string>

#include "core/device.h"
#include "tests/reference/image.h"

namespace framepipe::bench {

/// The pictures that are timed. Histograms and table lookups run at a speed that depends on them.
class Footage {
 public:
  /// From the first frame of `path`, or made up if there is none.
  explicit Footage(const std::optional<std::string>& path);

  /// Flat but for one sample in a hundred.
  static Footage sky();

  /// Fills every plane of every frame with another view of the picture, at the batch's depth.
  void fill(Device& device, const Batch& batch) const;

 private:
  explicit Footage(reference::Image picture) : picture_(std::move(picture)) {}

  reference::Image picture_;  ///< from 0 to 255
};

}  // namespace framepipe::bench
