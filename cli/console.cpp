#include "cli/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "core/log.h"

namespace framepipe::cli {
namespace {

/// Names and tags come from files, and must not be able to command the terminal.
std::string without_controls(std::string_view text) {
  std::string safe(text);
  const auto is_control = [](unsigned char byte) { return byte < ' ' && byte != '\n'; };
  std::replace_if(safe.begin(), safe.end(), is_control, '?');
  return safe;
}

}  // namespace

Console::Console() {
  log::set_writer([this](log::Level level, std::string_view message) {
    const std::scoped_lock lock(mutex_);
    redraw(without_controls(log::as_line(level, message)), status_);
  });
}

Console::~Console() {
  log::set_writer({});
  set_status({});
}

int Console::columns() {
  constexpr int kUsualColumns = 80;
  const char* terminal = std::getenv("TERM");
  if (terminal != nullptr && std::string_view(terminal) == "dumb") return 0;
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) return 0;
  return (size.ws_col > 0 ? size.ws_col : kUsualColumns) - 1;
}

void Console::set_status(std::string status) {
  const std::scoped_lock lock(mutex_);
  redraw({}, std::move(status));
}

void Console::redraw(std::string_view above, std::string status) {
  constexpr std::string_view kEraseLine = "\r\033[K";
  std::string text(status_.empty() ? "" : kEraseLine);
  status_ = std::move(status);
  text.append(above).append(status_);
  std::fwrite(text.data(), 1, text.size(), stderr);
}

}  // namespace framepipe::cli
