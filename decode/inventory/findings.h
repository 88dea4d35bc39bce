#pragma once

#include <algorithm>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "media/recording.h"

namespace framepipe::decode {

/// The parts of an input that no output can have, each named once. Thread-safe.
class Findings {
 public:
  void add(std::string what, std::string reason = media::kCannotCarry) {
    constexpr std::size_t kMost = 32;  // a damaged file could name thousands
    const std::scoped_lock lock(mutex_);
    const auto is_same = [&](const media::UnreadPart& part) { return part.what == what; };
    if (parts_.size() > kMost || std::any_of(parts_.begin(), parts_.end(), is_same)) return;
    if (parts_.size() == kMost) {
      parts_.push_back({"further parts of the input", "there are too many to name"});
    } else {
      parts_.push_back({std::move(what), std::move(reason)});
    }
  }

  std::vector<media::UnreadPart> list() const {
    const std::scoped_lock lock(mutex_);
    return parts_;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<media::UnreadPart> parts_;
};

}  // namespace framepipe::decode
