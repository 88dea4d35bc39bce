#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <stop_token>
#include <system_error>

#include "core/file.h"

namespace framepipe {

/// Writes in order to a pipe, a device or a standard stream, and waits for its reader for as long
/// as that takes. Once `stop` is requested, a reader that has left or stalls is given up, and the
/// rest of the bytes are dropped. A closed pipe is an error, and never a signal.
class StreamWriter {
 public:
  explicit StreamWriter(std::stop_token stop = {}) : stop_(std::move(stop)) {}

  /// Opens a pipe or a device by name, or standard output for `-`. It waits for a pipe's reader.
  [[nodiscard]] std::error_code open(const std::filesystem::path& path);

  /// Writes to a descriptor that the process shares with others, whose flags must not change.
  [[nodiscard]] std::error_code attach(int descriptor);

  [[nodiscard]] std::error_code write(std::span<const std::byte> bytes);
  [[nodiscard]] std::error_code close();

  void stop_with(std::stop_token stop) { stop_ = std::move(stop); }

  /// True once the reader has been given up.
  bool is_cut_short() const { return is_cut_short_; }

 private:
  static constexpr double kPatienceSeconds = 1;

  /// Waits a moment for room; false if there is none yet.
  bool wait_for_room();

  std::stop_token stop_;
  Descriptor file_;
  bool may_block_ = false;                      ///< the descriptor is a blocking one
  double patience_seconds_ = kPatienceSeconds;  ///< that are left
  bool is_cut_short_ = false;
};

/// The descriptor of standard output for `-`, and of it or standard error if `path` leads to the
/// same file, as `/dev/stdout` does.
std::optional<int> standard_descriptor(const std::filesystem::path& path);

}  // namespace framepipe
