#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "encode/mux/file_io.h"
#include "encode/mux/metadata.h"
#include "encode/mux/track_plan.h"

namespace framepipe {

/// One open container. It writes packets in the order given, and buffers none.
class ContainerWriter {
 public:
  ContainerWriter(const Destination& destination, const Metadata& metadata, OutputFile& file);

  /// These return the stream's number. The video comes first.
  int add_video(const AVCodecParameters& parameters, const Recording& recording);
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

}  // namespace framepipe
