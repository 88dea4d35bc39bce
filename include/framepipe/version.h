#pragma once

#include <string_view>

#include "framepipe/export.h"

namespace framepipe {

/// Of the library that is loaded: `0.1.0`.
FRAMEPIPE_API std::string_view version();

}  // namespace framepipe
