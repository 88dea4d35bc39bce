#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>
#include "decode/demux/container_reader.h"
#include "decode/input.h"
#include "media/ffmpeg.h"

namespace framepipe::decode {

/// A transport stream's clock starts again where two recordings were joined. This moves each later
/// piece to follow the one before, by one offset for all its tracks, so that they stay in step.
class SpliceMender {
 public:
  void mend(AVPacket& packet, AVRational time_base);

 private:
  struct TrackClock {
    std::size_t piece = 0;
    std::int64_t last = 0;
  };

  // All times are in microseconds.
  std::map<int, TrackClock> tracks_;
  std::vector<std::int64_t> piece_offsets_{0};
  std::int64_t end_ = INT64_MIN;
};

/// The result of one read: a packet, a description of damage, or both.
struct Demuxed {
  av::Packet packet;
  std::string fault;
};

/// What a container's index says of the video.
struct IndexSummary {
  std::int64_t packets = 0;
  std::int64_t shown = 0;  ///< less those that an edit list hides
  std::int64_t key_frames = 0;
};

/// The packets of every track of a video, a photo or a sequence of images, in the input's order.
class Demuxer {
 public:
  explicit Demuxer(const InputOptions& options);

  const ContainerReader& container() const { return container_; }
  const AVStream& video() const { return *video_; }
  bool is_video(const Demuxed& item) const {
    return item.packet && item.packet->stream_index == video_->index;
  }
  bool is_photo() const { return container_.is_image_file() && sequence_.empty(); }

  /// The files of an image sequence, indexed by pts. Empty for any other input.
  const std::vector<std::filesystem::path>& sequence() const { return sequence_; }

  /// Empty unless the container lists every frame.
  const std::optional<IndexSummary>& index() const { return index_; }

  /// Empty at the end, and once stopped.
  std::optional<Demuxed> read();

  /// Shows `visit` the coming video packets until it returns false, and leaves them to be read. It
  /// gives up when too many have piled up.
  void look_ahead(const std::function<bool(const AVPacket&)>& visit);

  /// Jumps to a key frame some way before `pts`, if the index allows and `can_start` accepts that
  /// frame. Returns the part of the index that was passed over.
  IndexSummary seek_before(std::int64_t pts, const std::function<bool(const AVPacket&)>& can_start);

  /// Ends any wait for data, for good. Thread-safe.
  void stop() { stop_.request_stop(); }

 private:
  void find_video();
  std::optional<Demuxed> read_next_image();
  std::optional<Demuxed> read_next_packet();
  std::optional<Demuxed> fetch();
  bool reveals_corruption(const AVPacket& packet);
  bool ends_in_mid_packet() const;
  IndexSummary summarize_index(int entries) const;
  bool jump_to(std::int64_t timestamp);

  std::stop_source stop_;
  std::stop_callback<std::function<void()>> on_stop_;
  std::filesystem::path path_;
  std::vector<std::filesystem::path> sequence_;
  ContainerReader container_;
  AVStream* video_ = nullptr;
  std::optional<IndexSummary> index_;
  SpliceMender splices_;
  std::deque<Demuxed> ahead_;
  std::int64_t next_image_ = 0;
  std::int64_t packets_end_ = 0;  ///< the byte after the last packet
  std::string early_fault_;       ///< damage met while probing, before the byte `early_fault_end_`
  std::int64_t early_fault_end_ = 0;
  int failures_in_a_row_ = 0;
  int doubt_left_ = 0;
  bool ended_ = false;
};

}  // namespace framepipe::decode
