#pragma once

#include <functional>
#include <string_view>

#include "framepipe/export.h"

/// Messages for the user. The level and the writer are those of the whole process.
namespace framepipe::log {

enum class Level { kDebug, kInfo, kWarning, kError };

/// Receives each message, with no line end, from any thread. Calls never overlap.
using Writer = std::function<void(Level, std::string_view message)>;

/// Drops the messages below `level`. It starts as kInfo.
FRAMEPIPE_API void set_level(Level level);

/// Sends messages to `writer`; an empty one restores standard error.
FRAMEPIPE_API void set_writer(Writer writer);

}  // namespace framepipe::log
