#pragma once

#include <future>
#include <vector>

#include "encode/h26x/group.h"

namespace framepipe::encode::h26x {

/// The part of an encoder that belongs to one standard.
class GroupCoder {
 public:
  virtual ~GroupCoder() = default;

  /// What it takes with that many groups in flight, not counting their source frames.
  virtual MemoryAmount memory(int groups) const = 0;

  /// Starts on the next group, whose quantizers are set. Its pictures come in decoding order. The
  /// result must be taken or dropped before the coder is destroyed.
  virtual std::future<std::vector<CodedPicture>> submit(Group group) = 0;
};

}  // namespace framepipe::encode::h26x
