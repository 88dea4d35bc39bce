#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>

#include "core/file.h"
#include "core/plane.h"
#include "encode/sink.h"

namespace framepipe::encode {

/// `NAME.partial.EXT`
std::filesystem::path partial_path(const std::filesystem::path& path);
bool is_partial_path(const std::filesystem::path& path);

/// True for `-`, a pipe or a device: an output that is written to in order, and never replaced.
bool is_stream(const std::filesystem::path& path);

/// Renames `from` to `to`, replacing any file there. Throws an Error that names `to`.
void rename_output(const std::filesystem::path& from, const std::filesystem::path& to);

/// A file that grows under its partial name and takes its own only in `commit`. Destroyed before
/// that, it is removed. Every failure is an Error that names the output and the cause.
class OutputFile {
 public:
  enum class Access {
    kInOrder,
    kRandom,  ///< allows `seek` and `read`; a stream then gets all its bytes in `drain`
  };

  /// It grows as `partial` if that is given, and otherwise as `partial_path(path)`.
  explicit OutputFile(std::filesystem::path path, Access access = Access::kInOrder,
                      const std::filesystem::path& partial = {});
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  const std::filesystem::path& path() const { return path_; }

  void write(std::span<const std::byte> bytes) { write_to(file_, bytes); }
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }

  /// Writes one frame of `plane`, without the gaps between its rows.
  void write(const Plane& plane, int frame);

  /// As `lseek`. This and `read` need a file, or random access.
  std::int64_t seek(std::int64_t offset, int whence = SEEK_SET);

  /// Fills `bytes`, or as much of it as the file has left, and returns that part.
  std::span<std::byte> read(std::span<std::byte> bytes);

  /// Ends the writing, and reports any failure that the file system has held back.
  void drain(Ending ending = Ending::kComplete);

  // These two do nothing, and return false, for a stream or a file that has not been drained.

  /// Takes the final name and returns true. After an interrupt, leaves the file as
  /// `partial_path(path)` and returns false.
  bool commit();

  /// Leaves the file on disk under the name that it grew with.
  bool keep_as_partial();

 private:
  void open_stream(Access access);
  void open_partial(std::filesystem::path partial);
  void claim(const Descriptor& file, const std::filesystem::path& partial) const;
  void release();
  void write_to(const Descriptor& target, std::span<const std::byte> bytes) const;
  [[noreturn]] void fail(std::string_view action) const;

  std::filesystem::path path_;
  std::filesystem::path partial_;  ///< empty for a stream, and once committed
  std::optional<Ending> ending_;   ///< set once drained
  Descriptor file_;
  Descriptor deferred_stream_;
};

}  // namespace framepipe::encode
