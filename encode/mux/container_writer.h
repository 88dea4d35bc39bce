#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>
#include "encode/mux/metadata.h"
#include "encode/mux/movie_editor.h"
#include "encode/mux/track_plan.h"
#include "encode/mux/transport_editor.h"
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

  /// From now on the file gets what `filter` makes of the bytes, which must come in order.
  using Filter = std::function<std::string(std::string_view bytes)>;
  void set_filter(Filter filter) { filter_ = std::move(filter); }

  /// Throws the file's own error if it had one, as that names the cause; else as `av::check`.
  void check(int status, std::string_view action) const;

 private:
  static int write(void* self, av::WriteBuffer data, int size);
  static std::int64_t seek(void* self, std::int64_t offset, int whence);

  template <typename Call>
  std::int64_t guarded(Call call) noexcept;

  OutputFile& file_;
  Filter filter_;
  std::exception_ptr error_;
  av::Io context_;
};

/// One open container. It writes packets in the order given, and buffers none.
class ContainerWriter {
 public:
  ContainerWriter(const Destination& destination, const media::Recording& recording,
                  const Metadata& metadata, OutputFile& file);

  /// These return the stream's number. The video comes first.
  int add_video(const AVCodecParameters& parameters);
  int add_track(const TrackPlan& plan);

  void write_header();

  /// `packet` has both its timestamps, in the time base that its stream was added with.
  void write(int stream, AVPacket& packet);

  void write_trailer();

 private:
  struct StreamState {
    AVRational given_time_base;
    std::optional<std::int64_t> last_dts;
  };

  int add_source(AVStream& stream, const media::Track& track, bool is_opaque);
  void set_quicktime_options(av::Dictionary& options) const;
  void set_transport_options(av::Dictionary& options);

  Destination destination_;
  const media::Recording& recording_;
  const Metadata& metadata_;
  OutputFile& file_;
  std::optional<MovieEditor> movie_;
  std::optional<TransportEditor> transport_;
  FileIo io_;
  MuxerContext context_;
  std::vector<StreamState> streams_;
};

}  // namespace framepipe::encode
