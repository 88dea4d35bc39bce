#include "core/stream_writer.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <climits>
#include <csignal>
#include <thread>

#include "core/stopwatch.h"

namespace framepipe {
namespace {

constexpr std::chrono::milliseconds kStopCheckInterval(10);
constexpr int kStreamFlags = O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;

std::error_code last_error() { return {errno, std::generic_category()}; }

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

std::error_code StreamWriter::open(const std::filesystem::path& path) {
  if (const std::optional<int> descriptor = standard_descriptor(path)) return attach(*descriptor);
  while (true) {
    // A regular file may have taken the name since the caller looked.
    std::error_code error;
    const std::filesystem::file_status status = std::filesystem::status(path, error);
    if (error) return error;
    if (!is_other(status)) return make_error_code(std::errc::file_exists);

    file_ = Descriptor(::open(path.c_str(), kStreamFlags));
    if (file_.is_open()) return {};
    if (errno != ENXIO || !is_fifo(status)) return last_error();
    is_cut_short_ = stop_.stop_requested();
    if (is_cut_short_) return {};
    std::this_thread::sleep_for(kStopCheckInterval);
  }
}

std::error_code StreamWriter::attach(int descriptor) {
  struct stat status {};
  if (::fstat(descriptor, &status) != 0) return last_error();
  // Opened anew, a pipe has flags of its own, and takes large writes without blocking.
  Descriptor own;
  if (S_ISFIFO(status.st_mode) && (::fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY)
    own = Descriptor(::open(fmt::format("/proc/self/fd/{}", descriptor).c_str(), kStreamFlags));
  may_block_ = !own.is_open() &&
               (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || ::isatty(descriptor) != 0);
  // The copy must not take the place of a standard stream that is closed.
  file_ = Descriptor(
      ::fcntl(own.is_open() ? own.get() : descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  return file_.is_open() ? std::error_code() : last_error();
}

std::error_code StreamWriter::write(std::span<const std::byte> bytes) {
  // Bytes that are taken restore patience at this rate, so a trickle cannot hold a stop off.
  constexpr double kSlowestBytesPerSecond = 1e6;
  const PipeSignalGuard guard;
  while (!bytes.empty() && !is_cut_short_) {
    if (may_block_ && !wait_for_room()) continue;
    // Room for this much is all that `poll` promises.
    const std::size_t size =
        may_block_ ? std::min<std::size_t>(bytes.size(), PIPE_BUF) : bytes.size();
    const ssize_t written = ::write(file_.get(), bytes.data(), size);
    if (written >= 0) {
      bytes = bytes.subspan(written);
      patience_seconds_ =
          std::min(kPatienceSeconds, patience_seconds_ + written / kSlowestBytesPerSecond);
    } else if (errno == EAGAIN) {
      wait_for_room();
    } else if (errno == EPIPE && stop_.stop_requested()) {
      is_cut_short_ = true;  // Ctrl-C ends the reader too
    } else if (errno != EINTR) {
      return last_error();
    }
  }
  return {};
}

bool StreamWriter::wait_for_room() {
  const Stopwatch waited;
  pollfd wanted{.fd = file_.get(), .events = POLLOUT};
  const bool has_room = ::poll(&wanted, 1, kStopCheckInterval.count()) > 0;
  if (stop_.stop_requested()) patience_seconds_ -= waited.seconds();
  is_cut_short_ = !has_room && patience_seconds_ <= 0;
  return has_room;
}

std::error_code StreamWriter::close() { return file_.close() ? std::error_code() : last_error(); }

std::optional<int> standard_descriptor(const std::filesystem::path& path) {
  if (path == "-") return STDOUT_FILENO;
  struct stat named {};
  if (::stat(path.c_str(), &named) != 0) return std::nullopt;
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat held {};
    if (::fstat(descriptor, &held) == 0 && held.st_dev == named.st_dev &&
        held.st_ino == named.st_ino) {
      return descriptor;
    }
  }
  return std::nullopt;
}

}  // namespace framepipe
