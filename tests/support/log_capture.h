#pragma once

#include <string>

#include "core/log.h"

namespace framepipe::test {

/// Keeps what is logged while it lives.
class LogCapture {
 public:
  LogCapture() {
    log::set_writer([this](log::Level level, std::string_view message) {
      text += log::as_line(level, message);
    });
  }
  ~LogCapture() { log::set_writer({}); }
  LogCapture(const LogCapture&) = delete;
  LogCapture& operator=(const LogCapture&) = delete;

  std::string text;
};

}  // namespace framepipe::test
