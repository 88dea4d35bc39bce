#pragma once

#include <filesystem>
#include <thread>

#include "core/file.h"

namespace framepipe::encode {

/// Has a growing file reach the disk every second, where the system would take half a minute, so
/// that a power cut costs little of it. It has a thread, since a card can take seconds over that.
class Syncer {
 public:
  /// `name` is the one that the file has now. It must stay open for as long as this lives.
  Syncer(const Descriptor& file, const std::filesystem::path& name);

 private:
  std::jthread thread_;
};

}  // namespace framepipe::encode
