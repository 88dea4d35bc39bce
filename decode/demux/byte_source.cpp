#include "decode/demux/byte_source.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <new>
#include <utility>

#include "core/file.h"
#include "framepipe/error.h"

namespace framepipe::decode {
namespace {

constexpr int kSourceBufferBytes = 1 << 16;

class LocalSource final : public ByteSource {
 public:
  // Without O_NONBLOCK, opening a named pipe would wait for its writer.
  LocalSource(const std::string& path, const av::Interrupt& interrupt)
      : file_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                          : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)),
        interrupt_(interrupt) {
    if (!file_.is_open()) throw Error(av::error_text(AVERROR(errno)));
    struct stat status {};
    fstat(file_.get(), &status);
    if (S_ISDIR(status.st_mode)) throw Error("it is a folder");
    if (S_ISREG(status.st_mode) && status.st_size == 0) throw Error("the file is empty");
    if (S_ISFIFO(status.st_mode)) fcntl(file_.get(), F_SETPIPE_SZ, kPipeBytes);
    can_seek_ = S_ISREG(status.st_mode) && lseek(file_.get(), 0, SEEK_CUR) == 0;
    io_ = av::make_io(kSourceBufferBytes, this,
                      {.read = read_bytes, .seek = can_seek_ ? seek_to : nullptr});
  }

  AVIOContext& io() override { return *io_; }

 private:
  static constexpr int kPipeBytes = 1 << 20;  // raw video crawls through the usual 64 KiB
  static constexpr int kStopCheckMilliseconds = 50;

  static int read_bytes(void* opaque, std::uint8_t* data, int size) {
    const auto& self = *static_cast<LocalSource*>(opaque);
    while (!self.interrupt_.is_due()) {
      pollfd wanted{.fd = self.file_.get(), .events = POLLIN};
      if (!self.can_seek_ && poll(&wanted, 1, kStopCheckMilliseconds) <= 0) continue;
      const ssize_t count = read(self.file_.get(), data, size);
      if (count >= 0) return count > 0 ? static_cast<int>(count) : AVERROR_EOF;
      if (errno != EINTR && errno != EAGAIN) return AVERROR(errno);
    }
    return AVERROR_EXIT;
  }

  static std::int64_t seek_to(void* opaque, std::int64_t offset, int whence) {
    const auto& self = *static_cast<LocalSource*>(opaque);
    if (whence == AVSEEK_SIZE) {  // asked anew each time, as the file may be growing
      struct stat status {};
      return fstat(self.file_.get(), &status) == 0 ? status.st_size : AVERROR(errno);
    }
    const off_t position = lseek(self.file_.get(), offset, whence);
    return position >= 0 ? position : AVERROR(errno);
  }

  Descriptor file_;
  const av::Interrupt& interrupt_;
  bool can_seek_ = false;
  av::Io io_;
};

class NetworkSource final : public ByteSource {
 public:
  NetworkSource(const std::string& address, av::Interrupt& interrupt, AVDictionary** options) {
    const AVIOInterruptCB stop = interrupt.callback();
    AVIOContext* io = nullptr;
    av::check(avio_open2(&io, address.c_str(), AVIO_FLAG_READ, &stop, options), "connect");
    io_.reset(io);
  }

  AVIOContext& io() override { return *io_; }

 private:
  av::OpenedIo io_;
};

class WatchedSource final : public ByteSource {
 public:
  WatchedSource(std::unique_ptr<ByteSource> source, ByteWatcher watcher)
      : source_(std::move(source)),
        watcher_(std::move(watcher)),
        io_(av::make_io(
            kSourceBufferBytes, this,
            {.read = read_bytes, .seek = source_->io().seekable != 0 ? seek_to : nullptr})) {}

  AVIOContext& io() override { return *io_; }

 private:
  static int read_bytes(void* opaque, std::uint8_t* data, int size) {
    const auto& self = *static_cast<WatchedSource*>(opaque);
    AVIOContext& source = self.source_->io();
    const std::int64_t position = avio_tell(&source);
    int count = 0;
    while (count == 0) count = avio_read_partial(&source, data, size);
    try {
      if (count > 0) self.watcher_(position, {data, static_cast<std::size_t>(count)});
    } catch (const std::bad_alloc&) {
      return AVERROR(ENOMEM);
    }
    return count;
  }

  static std::int64_t seek_to(void* opaque, std::int64_t offset, int whence) {
    AVIOContext& source = static_cast<WatchedSource*>(opaque)->source_->io();
    return whence == AVSEEK_SIZE ? avio_size(&source) : avio_seek(&source, offset, whence);
  }

  std::unique_ptr<ByteSource> source_;
  ByteWatcher watcher_;
  av::Io io_;
};

}  // namespace

std::unique_ptr<ByteSource> open_local(const std::string& path, av::Interrupt& interrupt) {
  return std::make_unique<LocalSource>(path, interrupt);
}

std::unique_ptr<ByteSource> open_address(const std::string& address, av::Interrupt& interrupt,
                                         av::Dictionary* options) {
  return std::make_unique<NetworkSource>(address, interrupt,
                                         options != nullptr ? options->address() : nullptr);
}

std::unique_ptr<ByteSource> watch(std::unique_ptr<ByteSource> source, ByteWatcher watcher) {
  return std::make_unique<WatchedSource>(std::move(source), std::move(watcher));
}

}  // namespace framepipe::decode
