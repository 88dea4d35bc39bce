#include "encode/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <optional>
#include <system_error>
#include <utility>
#include <vector>

#include "framepipe/error.h"

namespace framepipe::encode {
namespace {

namespace fs = std::filesystem;

constexpr const char* kPartialMark = ".partial";
constexpr int kStagingBytes = 1 << 18;  // stays in the cache between the copy and the write

/// Turns a closed pipe into EPIPE for this thread, whatever the program does with SIGPIPE.
class PipeSignalGuard {
 public:
  PipeSignalGuard() {
    sigemptyset(&pipe_signal_);
    sigaddset(&pipe_signal_, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_signal_, &earlier_mask_);
  }
  ~PipeSignalGuard() {
    const timespec no_wait{};
    sigtimedwait(&pipe_signal_, nullptr, &no_wait);
    pthread_sigmask(SIG_SETMASK, &earlier_mask_, nullptr);
  }

 private:
  sigset_t pipe_signal_{};
  sigset_t earlier_mask_{};
};

}  // namespace

fs::path partial_path(const fs::path& path) {
  return fs::path(path).replace_extension(kPartialMark + path.extension().string());
}

bool is_partial_path(const fs::path& path) { return path.stem().extension() == kPartialMark; }

bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return path == "-" || fs::is_other(fs::status(path, ignored));
}

void rename_output(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::rename(from, to, error);
  if (error) throw Error(fmt::format("could not finish {}: {}", to.string(), error.message()));
}

OutputFile::OutputFile(fs::path path, Access access, const fs::path& partial)
    : path_(std::move(path)) {
  if (is_stream(path_)) {
    open_stream(access);
  } else {
    open_partial(partial.empty() ? partial_path(path_) : partial);
  }
}

OutputFile::~OutputFile() {
  if (!partial_.empty()) ::unlink(partial_.c_str());
}

void OutputFile::open_stream(Access access) {
  file_ = Descriptor(path_ == "-" ? ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                  : ::open(path_.c_str(), O_WRONLY | O_CLOEXEC));
  if (!file_.is_open()) fail("open");
  if (access == Access::kInOrder) return;

  deferred_stream_ = std::move(file_);
  std::string name = fs::temp_directory_path() / "framepipe-XXXXXX";
  file_ = Descriptor(::mkostemp(name.data(), O_CLOEXEC));
  if (!file_.is_open()) fail("make a temporary file for");
  ::unlink(name.c_str());
}

void OutputFile::open_partial(fs::path partial) {
  std::error_code error;
  if (fs::is_directory(path_, error)) {
    throw Error(fmt::format("could not create {}: a folder has that name", path_.string()));
  }
  const fs::path folder = path_.parent_path();
  if (!folder.empty() && !fs::create_directories(folder, error) && error) {
    throw Error(fmt::format("could not make the folder {}: {}", folder.string(), error.message()));
  }

  const Descriptor earlier(::open(partial.c_str(), O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  const bool has_earlier = earlier.is_open() || errno != ENOENT;
  if (earlier.is_open()) claim(earlier, partial);
  if (has_earlier && ::unlink(partial.c_str()) != 0) fail("create");
  file_ = Descriptor(::open(partial.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file_.is_open() && errno != EEXIST) fail("create");
  claim(file_, partial);
  partial_ = std::move(partial);
}

/// A lock tells a partial file that is still growing from one that an earlier run left behind. Only
/// the run that holds it, on the file that still has the name, may remove or rename that name.
void OutputFile::claim(const Descriptor& file, const fs::path& partial) const {
  struct stat held {};
  struct stat named {};
  // Some file systems have no locks, and are written all the same.
  const bool is_ours = file.is_open() &&
                       (::flock(file.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
                       ::fstat(file.get(), &held) == 0 && ::lstat(partial.c_str(), &named) == 0 &&
                       held.st_ino == named.st_ino;
  if (!is_ours)
    throw Error(fmt::format("could not create {}: another run is writing it", path_.string()));
}

void OutputFile::write_to(const Descriptor& target, std::span<const std::byte> bytes) const {
  std::optional<PipeSignalGuard> guard;
  if (partial_.empty()) guard.emplace();
  while (!bytes.empty()) {
    const ssize_t written = ::write(target.get(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail("write");
    bytes = bytes.subspan(std::max<ssize_t>(written, 0));
  }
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
  if (deferred_stream_.is_open()) {
    seek(0);
    std::vector<std::byte> staging(kStagingBytes);
    for (auto part = read(staging); !part.empty(); part = read(staging)) {
      write_to(deferred_stream_, part);
    }
    deferred_stream_.close();
  }
  // A network file system reports a full disk only at a close. It is a duplicate that is closed,
  // because the lock must be held until the rename.
  if (!Descriptor(::fcntl(file_.get(), F_DUPFD_CLOEXEC, 0)).close()) fail("write");
  if (partial_.empty() && !file_.close()) fail("write");
  ending_ = ending;
}

bool OutputFile::commit() {
  if (!ending_ || partial_.empty()) return false;
  const bool is_complete = ending_ == Ending::kComplete;
  const fs::path usual_partial = partial_path(path_);
  const fs::path& name = is_complete ? path_ : usual_partial;
  if (name != partial_) rename_output(partial_, name);
  // Growing under the usual partial name would have replaced what an interrupted run left there.
  if (is_complete && partial_ != usual_partial) ::unlink(usual_partial.c_str());
  release();
  return is_complete;
}

bool OutputFile::keep_as_partial() {
  if (!ending_ || partial_.empty()) return false;
  release();
  return true;
}

void OutputFile::release() {
  ::flock(file_.get(), LOCK_UN);  // or a forked child would hold on to the lock
  partial_.clear();
  file_.close();
}

void OutputFile::fail(std::string_view action) const {
  const int code = errno;
  throw Error(fmt::format(
      "could not {} {}: {}", action, path_ == "-" ? "standard output" : path_.string(),
      code == EPIPE ? "its reader closed the pipe" : std::generic_category().message(code)));
}

}  // namespace framepipe::encode
