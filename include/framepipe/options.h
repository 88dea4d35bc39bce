#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace framepipe {

/// A config: `{.name = "enhance"}`, `{.name = "flight.yaml"}` or `{.text = "chain: [equalize]"}`.
struct ConfigSource {
  /// A YAML file, a preset or a stage. If `text` is set, this is only a label for messages and
  /// `{config}`.
  std::string name = "config";
  /// YAML, and so JSON. Its relative paths start from the current folder.
  std::optional<std::string> text;
  /// Overrides, as `--set` takes them: `clahe.clip=3`, `backend=cpu`.
  std::vector<std::string> set;
  /// Stages for the end of the shared chain, as `--add` takes them: `resize: {height: 1080}`.
  /// Its initializer spares a program that omits it a warning.
  std::vector<std::string> add = {};  // NOLINT(readability-redundant-member-init)
};

/// The part of an input to read, counted from its first shown frame.
struct Trim {
  double start_seconds = 0;
  std::optional<double> duration_seconds;
  std::optional<std::int64_t> frames;

  bool is_whole() const { return start_seconds == 0 && !duration_seconds && !frames; }
};

/// What to do about an output that exists.
enum class ExistingOutputs { kRefuse, kOverwrite, kSkip };

/// The frame rate of image sequences and arrays, which have no times of their own.
inline constexpr double kDefaultFps = 30;

}  // namespace framepipe
