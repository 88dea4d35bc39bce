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
#include "encode/network/connection.h"
#include "encode/output_file.h"
#include "media/compat.h"

namespace framepipe::encode {

/// Where a muxer's bytes go: to an OutputFile, so that FFmpeg never sees a name that it could take
/// for a protocol or a pattern, or to a Connection.
class ByteSink {
 public:
  ByteSink(OutputFile& file, bool is_seekable);
  explicit ByteSink(Connection& connection);
  ByteSink(const ByteSink&) = delete;
  ByteSink& operator=(const ByteSink&) = delete;

  /// Null for a connection.
  OutputFile* file() const { return file_; }

  AVIOContext* get() const { return context_.get(); }

  /// From now on the output gets what `filter` makes of the bytes, which must come in order.
  using Filter = std::function<std::string(std::string_view bytes)>;
  void set_filter(Filter filter) { filter_ = std::move(filter); }

  /// Throws the output's own error if it had one, as that names the cause; else as `av::check`.
  void check(int status, std::string_view action) const;

 private:
  static int write(void* self, av::WriteBuffer data, int size);
  static std::int64_t seek(void* self, std::int64_t offset, int whence);

  template <typename Call>
  std::int64_t guarded(Call call) noexcept;

  OutputFile* file_ = nullptr;
  Connection* connection_ = nullptr;
  Filter filter_;
  std::exception_ptr error_;
  av::Io context_;
};

/// Takes the streams of a container, and then their packets in the order that they are stored.
class PacketWriter {
 public:
  virtual ~PacketWriter() = default;

  /// These return the stream's number. The video comes first.
  virtual int add_video(const AVCodecParameters& parameters) = 0;
  virtual int add_track(const TrackPlan& plan) = 0;

  virtual void write_header() = 0;

  /// `packet` has both its timestamps, in the time base that its stream was added with.
  virtual void write(int stream, AVPacket& packet) = 0;

  virtual void write_trailer() = 0;
};

/// One open container. It buffers no packets.
class ContainerWriter final : public PacketWriter {
 public:
  ContainerWriter(const Destination& destination, const media::Recording& recording,
                  const Metadata& metadata, OutputFile& file);
  ContainerWriter(const Destination& destination, const media::Recording& recording,
                  const Metadata& metadata, Connection& connection);

  int add_video(const AVCodecParameters& parameters) override;
  int add_track(const TrackPlan& plan) override;
  void write_header() override;
  void write(int stream, AVPacket& packet) override;
  void write_trailer() override;

  /// Takes the trailer's place after a failure, as only a trailer closes RTSP's connection.
  void abandon() { av_write_trailer(context_.get()); }

 private:
  struct StreamState {
    AVRational given_time_base;
    std::optional<std::int64_t> last_dts;
  };

  void prepare();
  int add_source(AVStream& stream, const media::Track& track, bool is_opaque);
  void set_quicktime_options(av::Dictionary& options) const;
  void set_transport_options(av::Dictionary& options);
  void stop_waiting_for_silent_tracks(const AVPacket& frame);

  Destination destination_;
  const media::Recording& recording_;
  const Metadata& metadata_;
  std::optional<MovieEditor> movie_;
  std::optional<TransportEditor> transport_;
  ByteSink io_;
  MuxerContext context_;
  std::vector<StreamState> streams_;
  std::optional<double> first_frame_seconds_;
};

}  // namespace framepipe::encode
