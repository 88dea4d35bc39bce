#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

/// Reads YAML into nodes that know where they were written, so that any later error can say so.
namespace framepipe::pipeline {

inline constexpr std::size_t kMaxConfigBytes = std::size_t{256} << 10;
inline constexpr int kMaxConfigDepth = 16;
/// Counts keys and values, with each alias expanded. Their text may total 16 x kMaxConfigBytes.
inline constexpr std::size_t kMaxConfigValues = 100'000;

/// Where some YAML came from.
struct Origin {
  std::string name;              ///< for messages: a file, a preset or a flag
  std::filesystem::path folder;  ///< what its relative paths start from
  bool has_lines = true;
};

/// A YAML value, with aliases expanded, that remembers where it was written.
struct ConfigNode {
  enum class Kind { kNull, kScalar, kList, kMap };

  Kind kind = Kind::kNull;
  std::string key;                ///< as written, if this is a member of a map
  std::string text;               ///< of a scalar
  std::vector<ConfigNode> items;  ///< of a list or a map
  std::shared_ptr<const Origin> origin;
  int line = 0;
  /// True for the 6 of `[1,6]`: it follows a digit and a comma with no space, so the user may have
  /// meant a decimal comma.
  bool follows_digits = false;

  /// A value that no file holds. `source`, such as a flag, is its place in messages.
  static ConfigNode scalar(std::string text, std::string source);

  bool is(Kind wanted) const { return kind == wanted; }

  /// The member whose key has this canonical name; null if there is none.
  const ConfigNode* find(std::string_view name) const;
  ConfigNode* find(std::string_view name);

  /// `flight.yaml:3`
  std::string place() const;

  /// Throws a UsageError that begins with the place.
  [[noreturn]] void fail(std::string_view message) const;
};

/// Reads one YAML document as editors save it: UTF-8 or UTF-16, with any line ends. Throws a
/// UsageError, with the place, for bad syntax, a repeated key, or a document past the limits.
ConfigNode parse_yaml(std::string_view bytes, Origin origin);

}  // namespace framepipe::pipeline
