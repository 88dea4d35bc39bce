#pragma once

// The proof that a file on disk is framepipe's, which it needs before it removes one.

#include <cstdint>
#include <filesystem>
#include <optional>

#include "core/file.h"

namespace framepipe::encode {

/// An extended attribute that each output gets once it is written. It tells what the file's bytes
/// cannot: which name it was made for, what it belongs with, and whether it has changed since. A
/// file has none if it was copied without its attributes, or if its file system has no room for
/// them.
class Stamp {
 public:
  /// `name` is the file's final one. Of it and `group`, only the last part counts, so that folders
  /// can be moved.
  static void put(const Descriptor& file, const std::filesystem::path& name,
                  const std::filesystem::path& group);

  /// Marks a new file, in case its run is killed before `put`.
  static void begin(const Descriptor& file, const std::filesystem::path& name);

  /// True if the file has that mark, or the stamp that follows it.
  static bool was_begun(const std::filesystem::path& path);

  /// Empty if there is none. A link has none, nor has a file that was only begun.
  static std::optional<Stamp> of(const std::filesystem::path& path);

  bool is_unchanged() const { return is_unchanged_; }
  bool is_for(const std::filesystem::path& name) const;
  bool is_in(const std::filesystem::path& group) const;

 private:
  std::uint32_t name_ = 0;
  std::uint32_t group_ = 0;
  bool is_unchanged_ = false;
};

/// True if a stamp shows that `path` was written under this name, in `group`, and is as it was.
bool is_stamped_in(const std::filesystem::path& path, const std::filesystem::path& group);

/// Marks a new file as a live feed's recording, for good.
void mark_as_live(const Descriptor& file);

/// True if `path` has that mark, or a tag that says the same.
bool is_live_recording(const std::filesystem::path& path);

/// True if `path` is a regular file whose bytes are like those of framepipe's work. That alone
/// proves little, since editors and FFmpeg carry the output tag over to the files that they save.
bool has_own_bytes(const std::filesystem::path& path);

/// True if `path` is a regular file that holds framepipe's work, finished or not, on the output
/// `name`. The bytes alone decide that only where the file system keeps no stamps.
bool is_own_work(const std::filesystem::path& path, const std::filesystem::path& name);

}  // namespace framepipe::encode
