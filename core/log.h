#pragma once

#include <fmt/core.h>

#include <functional>
#include <string_view>
#include <utility>

/// Messages for the user. A thin front on spdlog, whose headers are slow to compile.
namespace framepipe::log {

enum class Level { kDebug, kInfo, kWarning, kError };

/// Receives each finished line, newline included. Calls never overlap.
using Writer = std::function<void(Level, std::string_view line)>;

void set_level(Level level);
bool enabled(Level level);

/// Sends lines to `writer`; an empty one restores standard error.
void set_writer(Writer writer);

void write(Level level, std::string_view message);

template <typename... Args>
void debug(fmt::format_string<Args...> text, Args&&... args) {
  if (enabled(Level::kDebug)) write(Level::kDebug, fmt::format(text, std::forward<Args>(args)...));
}

template <typename... Args>
void info(fmt::format_string<Args...> text, Args&&... args) {
  write(Level::kInfo, fmt::format(text, std::forward<Args>(args)...));
}

template <typename... Args>
void warn(fmt::format_string<Args...> text, Args&&... args) {
  write(Level::kWarning, fmt::format(text, std::forward<Args>(args)...));
}

template <typename... Args>
void error(fmt::format_string<Args...> text, Args&&... args) {
  write(Level::kError, fmt::format(text, std::forward<Args>(args)...));
}

}  // namespace framepipe::log
