#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>

#include "framepipe/log.h"

/// Logging. It wraps spdlog, so that only one file includes those headers, which compile slowly.
namespace framepipe::log {

bool enabled(Level level);

/// `message` as standard error gets it: `warning: ...` and a line end.
std::string as_line(Level level, std::string_view message);

/// Masks the secrets of any address in `message`.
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
