#pragma once

#include <cstdint>
#include <future>
#include <memory>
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

// These two are for the settings' standard, which must have a level for the frames' size.

std::unique_ptr<GroupCoder> make_group_coder(const Settings& settings, Device& device);

/// Each is a NAL unit after a start code.
std::vector<std::uint8_t> parameter_sets_of(const Settings& settings);

}  // namespace framepipe::encode::h26x
