#pragma once

#include <exception>

#include "encode/output_file.h"
#include "media/compat.h"

namespace framepipe {

/// Lets a muxer write to an OutputFile, so that FFmpeg never sees a name that it could take for a
/// protocol or a pattern.
class FileIo {
 public:
  FileIo(OutputFile& file, bool is_seekable);
  FileIo(const FileIo&) = delete;
  FileIo& operator=(const FileIo&) = delete;

  AVIOContext* get() const { return context_.get(); }

  /// Throws the file's own error if it had one, as that names the cause; else as `av::check`.
  void check(int status, std::string_view action) const;

 private:
  static int write(void* self, av::WriteBuffer data, int size);
  static std::int64_t seek(void* self, std::int64_t offset, int whence);

  template <typename Call>
  std::int64_t guarded(Call call) noexcept;

  OutputFile& file_;
  std::exception_ptr error_;
  av::Io context_;
};

}  // namespace framepipe
