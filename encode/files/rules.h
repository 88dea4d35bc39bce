#pragma once

// The one rule for what may be replaced or removed. Every file that framepipe writes obeys it.

#include <filesystem>
#include <functional>
#include <stop_token>

namespace framepipe::encode {

/// What a run allows one output and the files that go with it. By default, it may take a name that
/// is free or that an empty file has, and no other.
struct FileRules {
  using Test = std::function<bool(const std::filesystem::path&)>;

  bool overwrite = false;
  /// A file that nothing may replace or remove, such as an input. May be null.
  Test is_spared;
  /// A regular file that can go without `overwrite`, such as an earlier report. May be null.
  Test is_expendable;
  /// The file that stands for a group, such as a pyramid's first level. It goes in each Stamp.
  std::filesystem::path group;
  /// Ends any wait for a pipe's reader.
  std::stop_token stop;

  /// True if a new file may take this name. A link is in the way as a file is, but a folder, a
  /// pipe or a device is never replaced.
  bool may_replace(const std::filesystem::path& path) const;

  /// Throws an Error that says why `may_replace` is false: a UsageError, unless it is a folder.
  [[noreturn]] void refuse(const std::filesystem::path& path) const;

  /// Renames `from` to `to` if `may_replace` allows it at that moment, and else throws.
  void rename(const std::filesystem::path& from, const std::filesystem::path& to) const;

  /// Removes a file that the caller has shown to be framepipe's. False if it stays.
  bool remove(const std::filesystem::path& path) const;

  bool spares(const std::filesystem::path& path) const { return is_spared && is_spared(path); }
};

/// True if anything has this name, even a link that leads nowhere.
bool is_taken(const std::filesystem::path& path);

/// True for a regular file that is not reached by a link of this name.
bool is_plain_file(const std::filesystem::path& path);

/// True for `-`, a pipe, a device or an address: an output that is written to in order, and never
/// replaced.
bool is_stream(const std::filesystem::path& path);

/// Throws a UsageError for an address such as `tcp://HOST/live.ts`, which as a path would become a
/// local folder. An output may be one of those that `is_output_address` knows.
void refuse_address(const std::filesystem::path& path);

/// Makes the folders that lead to `path`.
void make_folder_for(const std::filesystem::path& path);

}  // namespace framepipe::encode
