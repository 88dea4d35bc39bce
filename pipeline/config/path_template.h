#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace framepipe::pipeline {

enum class Placeholder { kStem, kConfig, kLevel, kSigma, kFrame };

/// The text for each placeholder. It is inserted as it is, braces and all.
struct PlaceholderValues {
  std::string stem;
  std::string config;
  std::string level;
  std::string sigma;
  std::string frame;
};

/// An output's path, with `{placeholders}`. `{{` and `}}` stand for single braces.
class PathTemplate {
 public:
  /// Throws a UsageError for an unknown placeholder.
  explicit PathTemplate(std::string_view text);

  /// A regular expression for the text that it takes, with placeholders in lower case.
  static std::string pattern();

  bool has(Placeholder placeholder) const;

  /// Puts `_` and the placeholder before the extension.
  void append(Placeholder placeholder);

  std::string expand(const PlaceholderValues& values) const;

 private:
  std::vector<Placeholder> placeholders_;
  std::vector<std::string> literals_;  ///< before each placeholder, and after the last
};

}  // namespace framepipe::pipeline
