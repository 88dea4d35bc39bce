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

namespace framepipe {

/// `NAME.partial.EXT`
std::filesystem::path partial_path(const std::filesystem::path& path);
bool is_partial_path(const std::filesystem::path& path);

/// True for `-`, a pipe or a device: an output that is written to in order, and never replaced.
bool is_stream(const std::filesystem::path& path);

/// A file that grows under its partial name and takes its own only in `commit`. Destroyed before
/// that, it is removed. Every failure is an Error that names the output and the cause.
class OutputFile {
 public:
  enum class Access {
    kInOrder,
    kRandom,  ///< even for a stream, which then gets all its bytes in `drain`
  };

  explicit OutputFile(std::filesystem::path path, Access access = Access::kInOrder);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(std::span<const std::byte> bytes) { write_to(file_, bytes); }
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }

  /// One frame of `plane`, without the gaps between its rows.
  void write(const Plane& plane, int frame);

  /// As `lseek`. This and `read` need a file, or random access.
  std::int64_t seek(std::int64_t offset, int whence = SEEK_SET);

  /// Fills `bytes`, or as much of it as the file has left, and returns that part.
  std::span<std::byte> read(std::span<std::byte> bytes);

  /// Ends the writing, and reports any failure that the file system has held back.
  void drain(Ending ending = Ending::kComplete);

  /// After `drain`: takes the final name, or after an interrupt keeps the partial one. Does nothing
  /// to a file that has not been drained.
  void commit();

 private:
  void open_stream(Access access);
  void open_partial();
  void claim(const Descriptor& file, const std::filesystem::path& partial) const;
  void write_to(const Descriptor& target, std::span<const std::byte> bytes) const;
  [[noreturn]] void fail(std::string_view action) const;

  std::filesystem::path path_;
  std::filesystem::path partial_;  ///< empty for a stream, and once committed
  std::optional<Ending> ending_;   ///< set once drained
  Descriptor file_;
  Descriptor deferred_stream_;
};

}  // namespace framepipe
