#include "decode/demux/byte_source.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <new>
#include <utility>

#include "framepipe/error.h"

namespace framepipe::decode {
namespace {

class Descriptor {
 public:
  explicit Descriptor(int value) : value_(value) {
    if (value < 0) throw Error(av::error_text(AVERROR(errno)));
  }
  ~Descriptor() { close(value_); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int get() const { return value_; }

 private:
  int value_;
};

class LocalSource final : public ByteSource {
 public:
  // Without O_NONBLOCK, opening a named pipe would wait for its writer.
  LocalSource(const std::string& path, std::stop_token stop)
      : file_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                          : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)),
        stop_(std::move(stop)) {
    struct stat status {};
    fstat(file_.get(), &status);
    if (S_ISDIR(status.st_mode)) throw Error("it is a folder");
    if (S_ISREG(status.st_mode) && status.st_size == 0) throw Error("the file is empty");
    if (S_ISFIFO(status.st_mode)) fcntl(file_.get(), F_SETPIPE_SZ, kPipeBytes);
    size_ = status.st_size;
    can_seek_ = S_ISREG(status.st_mode) && lseek(file_.get(), 0, SEEK_CUR) == 0;

    auto* buffer = static_cast<std::uint8_t*>(av_malloc(kBufferBytes));
    if (buffer == nullptr) throw std::bad_alloc();
    io_.reset(avio_alloc_context(buffer, kBufferBytes, 0, this, read_bytes, nullptr,
                                 can_seek_ ? seek_to : nullptr));
    if (!io_) {
      av_free(buffer);
      throw std::bad_alloc();
    }
  }

  AVIOContext& io() override { return *io_; }

 private:
  static constexpr int kBufferBytes = 1 << 16;
  static constexpr int kPipeBytes = 1 << 20;  // raw video crawls through the usual 64 KiB
  static constexpr int kStopCheckMilliseconds = 50;

  struct FreeContext {
    void operator()(AVIOContext* io) const {
      av_freep(&io->buffer);
      avio_context_free(&io);
    }
  };

  static int read_bytes(void* opaque, std::uint8_t* data, int size) {
    const auto& self = *static_cast<LocalSource*>(opaque);
    while (!self.stop_.stop_requested()) {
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
    if (whence == AVSEEK_SIZE) return self.size_;
    const off_t position = lseek(self.file_.get(), offset, whence);
    return position >= 0 ? position : AVERROR(errno);
  }

  Descriptor file_;
  std::stop_token stop_;
  std::int64_t size_ = 0;
  bool can_seek_ = false;
  std::unique_ptr<AVIOContext, FreeContext> io_;
};

class NetworkSource final : public ByteSource {
 public:
  NetworkSource(const std::string& address, const AVIOInterruptCB& stop) {
    AVIOContext* io = nullptr;
    av::check(avio_open2(&io, address.c_str(), AVIO_FLAG_READ, &stop, nullptr), "connect");
    io_.reset(io);
  }

  AVIOContext& io() override { return *io_; }

 private:
  struct Disconnect {
    void operator()(AVIOContext* io) const { avio_closep(&io); }
  };

  std::unique_ptr<AVIOContext, Disconnect> io_;
};

}  // namespace

std::unique_ptr<ByteSource> open_local(const std::string& path, std::stop_token stop) {
  return std::make_unique<LocalSource>(path, std::move(stop));
}

std::unique_ptr<ByteSource> open_address(const std::string& address, const AVIOInterruptCB& stop) {
  return std::make_unique<NetworkSource>(address, stop);
}

}  // namespace framepipe::decode
