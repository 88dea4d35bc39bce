#include "encode/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "core/log.h"
#include "encode/files/provenance.h"
#include "framepipe/error.h"

namespace framepipe::encode {
namespace {

namespace fs = std::filesystem;

constexpr const char* kPartialMark = ".partial";
constexpr int kStagingBytes = 1 << 18;  // stays in the cache between the copy and the write

std::string name_of_output(const fs::path& path) {
  return path == "-" ? "standard output" : path.string();
}

fs::path numbered_partial(const fs::path& partial, int number) {
  std::string name = partial;
  return name.insert(name.rfind(kPartialMark), fmt::format("~{}", number));
}

bool has_name(const Descriptor& file, const fs::path& name) {
  struct stat held {};
  struct stat named {};
  return ::fstat(file.get(), &held) == 0 && ::lstat(name.c_str(), &named) == 0 &&
         held.st_ino == named.st_ino;
}

bool is_empty_file(const fs::path& path) {
  std::error_code ignored;
  return fs::file_size(path, ignored) == 0;
}

}  // namespace

fs::path partial_path(const fs::path& path) {
  return fs::path(path).replace_extension(kPartialMark + path.extension().string());
}

bool is_partial_path(const fs::path& path) { return path.stem().extension() == kPartialMark; }

void mark_unfinished(const fs::path& path) {
  if (is_own_work(path, path)) FileRules().rename(path, partial_path(path));
}

void fail_on_output(std::string_view action, const fs::path& path, std::error_code cause) {
  const std::string message =
      fmt::format("could not {} {}: {}", action, name_of_output(path),
                  cause == std::errc::broken_pipe ? "its reader closed the pipe" : cause.message());
  // Standard output may be a socket.
  if (cause == std::errc::broken_pipe || cause == std::errc::connection_reset)
    throw ReaderGone(message);
  throw Error(message);
}

void warn_of_cut_stream(const fs::path& path) {
  log::warn("{} was not being read when the run stopped, and is cut short", name_of_output(path));
}

OutputFile::OutputFile(fs::path path, FileRules rules, const Options& options)
    : path_(std::move(path)), rules_(std::move(rules)), location_(path_) {
  if (encode::is_stream(path_)) {
    open_stream(options.access);
  } else {
    open_partial(options);
  }
}

OutputFile::~OutputFile() {
  if (stream_ || !file_.is_open() || (is_salvaged_ && !is_empty_file(location_))) return;
  if (has_name(file_, location_)) ::unlink(location_.c_str());
}

void OutputFile::open_stream(Access access) {
  if (const std::error_code error = stream_.emplace(rules_.stop).open(path_))
    fail_on_output("open", path_, error);
  if (access == Access::kInOrder) return;

  file_ = open_temporary_file();
  if (!file_.is_open()) fail("make a temporary file for");
}

void OutputFile::open_partial(const Options& options) {
  std::error_code ignored;
  if (fs::is_directory(path_, ignored)) {
    throw Error(fmt::format("could not create {}: a folder has that name", path_.string()));
  }
  make_folder_for(path_);

  const fs::path usual = options.partial.empty() ? partial_path(path_) : options.partial;
  location_ = usual;
  for (int number = 2; !clear_partial(location_, options); ++number) {
    log::warn("{} stays, since it {}", location_.string(),
              is_live_recording(location_)
                  ? "is a live feed's recording, which cannot be made again"
              : options.is_live ? "may be an earlier recording"
                                : "is not known to be framepipe's unfinished work");
    location_ = numbered_partial(usual, number);
  }
  file_ = Descriptor(::open(location_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file_.is_open() && errno != EEXIST) fail("create");
  claim(file_, location_);
  Stamp::begin(file_, path_);
  if (!options.is_live) return;
  mark_as_live(file_);
  syncer_.emplace(file_, location_);
}

/// Removes what an earlier run left as `partial`. False if something else has that name.
bool OutputFile::clear_partial(const fs::path& partial, const Options& options) const {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(partial, ignored);
  if (!fs::exists(status)) return true;
  if (!fs::is_regular_file(status) || rules_.spares(partial)) return false;
  const Descriptor earlier(::open(partial.c_str(), O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!earlier.is_open()) return errno == ENOENT;
  claim(earlier, partial);
  // Not every file can show that it is live, so a live run takes no chance.
  if (!is_empty_file(partial) && (options.is_live || is_live_recording(partial))) return false;
  if (!is_own_work(partial, path_) && !(rules_.is_expendable && rules_.is_expendable(partial)))
    return false;
  if (options.on_unfinished) options.on_unfinished(partial);
  if (::unlink(partial.c_str()) != 0) fail("create");
  return true;
}

/// A lock tells a partial file that is still growing from one that an earlier run left behind. Only
/// the run that holds it, on the file that still has the name, may remove or rename that name.
void OutputFile::claim(const Descriptor& file, const fs::path& partial) const {
  // Some file systems have no locks, and are written all the same.
  const bool is_ours = file.is_open() &&
                       (::flock(file.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
                       has_name(file, partial);
  if (!is_ours)
    throw Error(fmt::format("could not create {}: another run is writing it", path_.string()));
}

void OutputFile::write(std::span<const std::byte> bytes) {
  if (stream_ && !file_.is_open()) return write_to_stream(bytes);
  while (!bytes.empty()) {
    const ssize_t written = ::write(file_.get(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail("write");
    bytes = bytes.subspan(std::max<ssize_t>(written, 0));
  }
}

void OutputFile::write_to_stream(std::span<const std::byte> bytes) {
  if (const std::error_code error = stream_->write(bytes)) fail_on_output("write", path_, error);
  size_ += std::ssize(bytes);
}

void OutputFile::write(const Plane& plane, int frame) {
  const std::size_t row_bytes = plane.row_bytes();
  if (plane.pitch == plane.row_bytes()) {
    write({plane.row<std::byte>(frame, 0), row_bytes * plane.height});
    return;
  }
  const int rows_at_once = std::clamp(kStagingBytes / plane.row_bytes(), 1, plane.height);
  std::vector<std::byte> staging(row_bytes * rows_at_once);
  for (int top = 0; top < plane.height; top += rows_at_once) {
    const int rows = std::min(rows_at_once, plane.height - top);
    for (int row = 0; row < rows; ++row) {
      std::memcpy(&staging[row * row_bytes], plane.row<std::byte>(frame, top + row), row_bytes);
    }
    write({staging.data(), rows * row_bytes});
  }
}

std::int64_t OutputFile::seek(std::int64_t offset, int whence) {
  const off_t position = ::lseek(file_.get(), offset, whence);
  if (position < 0) fail("seek in");
  return position;
}

std::span<std::byte> OutputFile::read(std::span<std::byte> bytes) {
  const ssize_t count = ::read(file_.get(), bytes.data(), bytes.size());
  if (count < 0) fail("read back");
  return bytes.first(count);
}

void OutputFile::drain(Ending ending) {
  if (stream_) {
    if (file_.is_open()) {
      seek(0);
      std::vector<std::byte> staging(kStagingBytes);
      for (auto part = read(staging); !part.empty() && !is_cut_short(); part = read(staging))
        write_to_stream(part);
      file_.close();
    }
    if (const std::error_code error = stream_->close()) fail_on_output("write", path_, error);
    if (is_cut_short()) warn_of_cut_stream(path_);
  } else {
    size_ = seek(0, SEEK_END);
    syncer_.reset();
    // A network file system reports a full disk only at a close. It is a duplicate that is closed,
    // because the lock must be held until the rename.
    if (!Descriptor(::fcntl(file_.get(), F_DUPFD_CLOEXEC, 0)).close()) fail("write");
    Stamp::put(file_, path_, rules_.group);
  }
  ending_ = ending;
}

bool OutputFile::check_name() const {
  if (stream_) return false;
  if (rules_.may_replace(path_)) return true;
  if (!have_same_bytes(location_, path_)) rules_.refuse(path_);
  return false;
}

bool OutputFile::commit() {
  if (!ending_ || !file_.is_open()) return false;
  if (!has_name(file_, location_)) {
    release();
    throw Error(fmt::format("could not finish {}: {} was moved or replaced while it grew",
                            path_.string(), location_.string()));
  }
  if (check_name()) {
    rules_.rename(location_, path_);
  } else {
    ::unlink(location_.c_str());
  }
  location_ = path_;
  release();
  return true;
}

bool OutputFile::keep_as_partial(const fs::path& name) {
  if (!ending_ || !file_.is_open()) return false;
  try {
    if (!name.empty() && name != location_ && clear_partial(name)) {
      FileRules().rename(location_, name);
      location_ = name;
    }
  } catch (const Error& error) {
    log::warn("{}; it stays as {}", error.what(), location_.string());
  }
  release();
  return true;
}

bool OutputFile::salvage() {
  is_salvaged_ = true;
  return !stream_;
}

void OutputFile::release() {
  ::flock(file_.get(), LOCK_UN);  // or a forked child would hold on to the lock
  file_.close();
}

void OutputFile::fail(std::string_view action) const {
  fail_on_output(action, path_, {errno, std::generic_category()});
}

}  // namespace framepipe::encode
