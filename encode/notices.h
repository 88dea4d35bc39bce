#pragma once

#include <filesystem>
#include <mutex>
#include <string>
#include <vector>

#include "framepipe/log.h"

namespace framepipe::encode {

/// What the outputs of one input tell the user. A thing that is true of several of them, such as a
/// pyramid's levels, is logged once. Thread-safe.
class Notices {
 public:
  /// Keeps what is added until `release`, so that each line can name all its outputs.
  void hold();
  void release();

  void add(log::Level level, const std::filesystem::path& output, const std::string& text);

 private:
  struct Notice {
    log::Level level;
    std::string text;
    std::vector<std::string> outputs;
  };

  void log_new_ones();

  std::mutex mutex_;
  std::vector<Notice> notices_;
  std::size_t logged_ = 0;
  bool is_held_ = false;
};

}  // namespace framepipe::encode
