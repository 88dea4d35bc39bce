#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <system_error>

#include "core/file.h"
#include "core/plane.h"
#include "core/stream_writer.h"
#include "encode/files/rules.h"
#include "encode/files/syncer.h"
#include "encode/sink.h"

namespace framepipe::encode {

/// `NAME.partial.EXT`
std::filesystem::path partial_path(const std::filesystem::path& path);
bool is_partial_path(const std::filesystem::path& path);

/// Gives a finished output its partial name again, so that the next run replaces it. Leaves any
/// file that is not provably framepipe's.
void mark_unfinished(const std::filesystem::path& path);

/// Throws an Error that says that `action` failed on the output `path`, and why.
[[noreturn]] void fail_on_output(std::string_view action, const std::filesystem::path& path,
                                 std::error_code cause);

/// Warns that the reader of the stream `path` was given up.
void warn_of_cut_stream(const std::filesystem::path& path);

/// A file that grows under a partial name and takes its own only in `commit`. Destroyed before
/// that, it is removed. Every failure is an Error that names the output and the cause.
///
/// It replaces what an earlier run left unfinished, unless that came from a live feed. If any other
/// file has its partial name, it grows as `NAME~2.partial.EXT`, or with the next number that is
/// free.
class OutputFile {
 public:
  enum class Access {
    kInOrder,
    kRandom,  ///< allows `seek` and `read`; a stream then gets all its bytes in `drain`
  };

  struct Options {
    Access access;
    /// Stands in for `partial_path(path)`.
    std::filesystem::path partial;
    /// Is given an earlier run's partial file, just before that is removed.
    std::function<void(const std::filesystem::path&)> on_unfinished;
    /// It records a feed, which cannot be read again. So it is kept on the disk as it grows.
    bool is_live;
  };

  explicit OutputFile(std::filesystem::path path, FileRules rules = {},
                      const Options& options = {});
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  const std::filesystem::path& path() const { return path_; }

  /// The name that it has now.
  const std::filesystem::path& location() const { return location_; }

  bool is_stream() const { return stream_.has_value(); }

  /// True if it is a stream whose reader was given up after a stop.
  bool is_cut_short() const { return stream_ && stream_->is_cut_short(); }

  /// After `drain`: the bytes that it holds, or that a stream was given.
  std::int64_t size() const { return size_; }

  /// Empty until it is drained.
  std::optional<Ending> ending() const { return ending_; }

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }

  /// Writes one frame of `plane`, without the gaps between its rows.
  void write(const Plane& plane, int frame);

  /// As `lseek`. This and `read` need a file, or random access.
  std::int64_t seek(std::int64_t offset, int whence = SEEK_SET);

  /// Fills `bytes`, or as much of it as the file has left, and returns that part.
  std::span<std::byte> read(std::span<std::byte> bytes);

  /// Ends the writing, and reports any failure that the file system has held back.
  void drain(Ending ending = Ending::kComplete);

  /// After `drain`: throws if the rules do not let it have its name. Returns false if there is no
  /// need, since it is a stream or a file with the same bytes is there.
  bool check_name() const;

  // These two do nothing, and return false, for a stream or a file that has not been drained.

  /// Takes the final name.
  bool commit();

  /// Leaves the file on disk, unfinished. It takes the partial name `name` if that is given, and
  /// nothing but earlier unfinished work has it.
  bool keep_as_partial(const std::filesystem::path& name = {});

  /// Has it stay when it is destroyed, as far as it was written. False for a stream. Another thread
  /// may still be writing.
  bool salvage();

 private:
  void open_stream(Access access);
  void open_partial(const Options& options);
  bool clear_partial(const std::filesystem::path& partial, const Options& options = {}) const;
  void claim(const Descriptor& file, const std::filesystem::path& partial) const;
  void write_to_stream(std::span<const std::byte> bytes);
  void release();
  [[noreturn]] void fail(std::string_view action) const;

  std::filesystem::path path_;
  FileRules rules_;
  std::filesystem::path location_;
  std::optional<Ending> ending_;
  std::int64_t size_ = 0;
  std::optional<StreamWriter> stream_;
  Descriptor file_;  ///< the partial file, or a stream's temporary one; closed once released
  std::optional<Syncer> syncer_;
  bool is_salvaged_ = false;
};

}  // namespace framepipe::encode
