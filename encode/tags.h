#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "media/recording.h"

namespace framepipe {

/// The tag of the video, or else of the file or another track. `key` is in lower case, and matches
/// in any, as Matroska gives its keys in capitals.
std::optional<std::string> find_tag(const Recording& recording, std::string_view key);

}  // namespace framepipe
