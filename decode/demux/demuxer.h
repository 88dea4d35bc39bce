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
#include "decode/demux/clock_mender.h"
#include "decode/demux/container_reader.h"
#include "decode/demux/demuxed.h"
#include "decode/demux/fragments.h"
#include "decode/input.h"
#include "decode/inventory/inventory.h"
#include "media/ffmpeg.h"
#include "media/interrupt.h"

namespace framepipe::decode {

/// What a container's index says of the video.
struct IndexSummary {
  std::int64_t packets = 0;
  std::int64_t shown = 0;  ///< less those that an edit list hides, or that were left out
  std::int64_t key_frames = 0;
  std::int64_t empty = 0;  ///< of those shown; FFmpeg gives no packet for them
};

/// The seconds with no frame after which a live feed's connection is taken to be lost.
inline constexpr double kLongestSilence = 10;

/// Says that the input `name` ends because of its `idle_timeout`.
void log_idle_end(const std::string& name, double seconds);

/// The packets of every track of a video, a photo or a sequence of images, in the input's order.
class Demuxer {
 public:
  enum class Fate {
    kKept,
    kHidden,  ///< decoded, for the sake of later frames, but not shown
    kDropped,
  };

  /// Why no more packets come.
  enum class End {
    kClosed,  ///< by the sender, or at the end of a file
    kBroken,
    kSilent,  ///< no frame came for too long
  };

  /// It waits for a sender for `patience` seconds at most.
  explicit Demuxer(const InputOptions& options, double patience = av::Interrupt::kNoLimit);

  /// It has no secrets, and so cannot open an address again.
  const std::filesystem::path& path() const { return path_; }

  /// True for what comes at its sender's pace, and cannot be read again.
  bool is_feed() const { return is_feed_; }

  /// True for a feed that is read at low latency. Its packets then have their `arrival`, and their
  /// times are not mended.
  bool is_live() const { return is_live_; }

  End end() const { return end_; }

  /// Frees the connection. After that, nothing may be asked that needs the container or a stream.
  void disconnect() { container_.close(); }

  const ContainerReader& container() const { return container_; }
  Inventory& inventory() { return inventory_; }
  const AVStream& video() const { return *video_; }
  bool is_video(const Demuxed& item) const {
    return item.packet && item.packet->stream_index == video_index_;
  }
  bool is_photo() const { return container_.is_image_file() && sequence_.empty(); }

  /// The files of an image sequence, indexed by pts. Empty for any other input.
  const std::vector<std::filesystem::path>& sequence() const { return sequence_; }

  /// Empty unless the container lists every frame.
  const std::optional<IndexSummary>& index() const { return index_; }

  /// About how many frames the video has at `rate` from `first_pts` on; empty if there is no
  /// telling.
  std::optional<double> estimate_frames(double rate, std::int64_t first_pts) const;

  /// Empty at the end, and once stopped.
  std::optional<Demuxed> read();

  /// True, once, if the next packet is the first of the video of another recording.
  bool take_join();

  /// Shows `visit` the coming video packets until it returns false, and leaves them to be read. It
  /// gives up when too many have piled up.
  void look_ahead(const std::function<bool(const AVPacket&)>& visit);

  /// Applies `fates` to the coming video packets, which `look_ahead` has shown. Returns how many
  /// would otherwise have been shown.
  std::int64_t leave_out(const std::vector<Fate>& fates);

  bool has_left_out() const { return left_out_ > 0; }

  /// Whether `leave_out` has hidden any packet.
  bool has_hidden() const { return has_hidden_; }

  /// Whether the container's index starts with `packet`, and calls it a key frame.
  bool lists_as_first_key_frame(const AVPacket& packet) const;

  /// Jumps to a key frame some way before `pts`, if the index allows and `can_start` accepts that
  /// frame. Returns the part of the index that was passed over.
  IndexSummary seek_before(std::int64_t pts, const std::function<bool(const AVPacket&)>& can_start);

  /// Ends any wait for data, for good. Thread-safe.
  void stop() { stop_.request_stop(); }
  bool is_stopped() const { return stop_.stop_requested(); }

 private:
  bool looks_like_feed(const InputOptions& options) const;
  void find_video();
  int read_in_time(AVPacket& packet);
  std::optional<Demuxed> read_next_image();
  std::optional<Demuxed> read_next_packet();
  std::optional<Demuxed> read_finished_packet();
  std::optional<Demuxed> fetch();
  void note_end(std::string& fault);
  void leave_out_unfinished();
  void warn_of_unfinished_end();
  bool reveals_corruption(const Demuxed& item);
  bool ends_in_mid_packet() const;
  IndexSummary summarize_index(int entries) const;
  bool jump_to(std::int64_t timestamp, int flags);

  std::stop_source stop_;
  std::stop_callback<std::function<void()>> on_stop_;
  std::filesystem::path path_;
  std::vector<std::filesystem::path> sequence_;
  Inventory inventory_;
  ContainerReader container_;
  bool is_feed_;
  bool is_live_;
  double longest_silence_;
  double silence_ = 0;  ///< the seconds spent waiting since the last frame
  End end_ = End::kClosed;
  AVStream* video_ = nullptr;
  int video_index_ = 0;
  std::optional<IndexSummary> index_;
  std::optional<FragmentFollower> fragments_;
  std::optional<ClockMender> clock_;
  std::deque<Demuxed> ahead_;
  std::deque<Demuxed> tail_;            ///< what FFmpeg gave on meeting the end of a growing file
  std::map<std::int64_t, Fate> fates_;  ///< of an index's packets, by position, in case of a seek
  std::int64_t left_out_ = 0;
  bool has_hidden_ = false;
  bool has_jumped_ = false;
  std::int64_t next_image_ = 0;
  std::int64_t packets_end_ = 0;  ///< the byte after the last packet
  std::string early_fault_;       ///< damage met while probing, before the byte `early_fault_end_`
  std::int64_t early_fault_end_ = 0;
  int failures_in_a_row_ = 0;
  int doubt_left_ = 0;
  bool ended_ = false;
  bool has_warned_of_growth_ = false;
};

}  // namespace framepipe::decode
