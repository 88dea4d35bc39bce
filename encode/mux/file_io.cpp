#include "encode/mux/file_io.h"

namespace framepipe {

FileIo::FileIo(OutputFile& file, bool is_seekable) : file_(file) {
  constexpr int kBufferBytes = 1 << 18;
  context_ =
      av::make_io(kBufferBytes, this, {.write = write, .seek = is_seekable ? seek : nullptr});
}

void FileIo::check(int status, std::string_view action) const {
  if (error_) std::rethrow_exception(error_);
  av::check(status, action);
}

/// An exception cannot pass through FFmpeg's C, so it waits in `error_` for `check`.
template <typename Call>
std::int64_t FileIo::guarded(Call call) noexcept {
  try {
    return call(file_);
  } catch (...) {
    if (!error_) error_ = std::current_exception();
    return AVERROR(EIO);
  }
}

int FileIo::write(void* self, av::WriteBuffer data, int size) {
  return static_cast<int>(static_cast<FileIo*>(self)->guarded([&](OutputFile& file) {
    file.write(std::as_bytes(std::span(data, size)));
    return size;
  }));
}

std::int64_t FileIo::seek(void* self, std::int64_t offset, int whence) {
  if ((whence & AVSEEK_SIZE) != 0) return AVERROR(ENOSYS);
  return static_cast<FileIo*>(self)->guarded(
      [&](OutputFile& file) { return file.seek(offset, whence & ~AVSEEK_FORCE); });
}

}  // namespace framepipe
