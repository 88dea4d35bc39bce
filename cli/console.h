#pragma once

#include <mutex>
#include <string>
#include <string_view>

namespace framepipe::cli {

/// Owns standard error while it lives: the log's lines scroll above one line of status.
class Console {
 public:
  Console();
  ~Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;

  /// The room for a status; 0 unless standard error is a terminal that can redraw a line.
  static int columns();

  /// Replaces the status, which is ASCII. An empty one clears it.
  void set_status(std::string status);

 private:
  void redraw(std::string_view above, std::string status);

  std::mutex mutex_;
  std::string status_;
};

}  // namespace framepipe::cli
