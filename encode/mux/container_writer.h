#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <string>
#include <vector>
#include "encode/mux/metadata.h"
#include "encode/mux/track_plan.h"
#include "encode/output_file.h"
#include "media/compat.h"

namespace framepipe::encode {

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

/// One open container. It writes packets in the order given, and buffers none.
class ContainerWriter {
 public:
  ContainerWriter(const Destination& destination, const Metadata& metadata, OutputFile& file);

  /// These return the stream's number. The video comes first.
  int add_video(const AVCodecParameters& parameters, const media::Recording& recording);
  int add_track(const TrackPlan& plan);

  void write_header();

  /// `packet` has both its timestamps, in the time base that its stream was added with.
  void write(int stream, AVPacket& packet);

  void write_trailer();

 private:
  struct StreamState {
    AVRational given_time_base;
    std::string telemetry_type;  ///< `gpmd`, `djmd` or empty
    std::optional<std::int64_t> last_dts;
  };

  void set_quicktime_options(av::Dictionary& options) const;

  Destination destination_;
  const Metadata& metadata_;
  OutputFile& file_;
  FileIo io_;
  MuxerContext context_;
  std::vector<StreamState> streams_;
};

/// FFmpeg can write a telemetry track only as `gpmd`. This gives those tracks of a finished MP4 or
/// MOV file their real sample entry types, `types`, in order.
void relabel_telemetry(OutputFile& file, std::span<const std::string> types);

}  // namespace framepipe::encode
