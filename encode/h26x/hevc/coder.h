#pragma once

#include <memory>

#include "encode/h26x/group_coder.h"

namespace framepipe::encode::h26x::hevc {

/// Main profile at 8 bits, and Main 10 at 10. The frames' size must have a level.
std::unique_ptr<GroupCoder> make_coder(const Settings& settings, Device& device);

}  // namespace framepipe::encode::h26x::hevc
