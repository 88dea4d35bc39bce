#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "core/channel.h"
#include "encode/codec/encoder.h"
#include "encode/mux/container_writer.h"
#include "encode/network/sender.h"
#include "media/packet_spool.h"

namespace framepipe::encode {

/// Interleaves the encoded video with the input's other tracks, and writes them on a thread of its
/// own, so that the disk and the encoder do not wait for each other.
///
/// The other tracks come straight from the demuxer, ahead of the video, and each packet waits only
/// until the video reaches its time. Video never waits for them, so a sparse track costs no memory.
/// Sparse video can be hours behind them, since an encoder holds many frames, so they are spooled.
class Muxer {
 public:
  /// Decides which tracks and tags the output keeps, and adds the rest to `losses`, which also has
  /// the output's path. `is_whole` is false if the frames are cropped, zoomed or tiled.
  Muxer(const Container& container, const media::Recording& recording, const SinkSetup& setup,
        const FrameFormat& format, bool is_whole, Losses& losses);
  ~Muxer();

  /// The input's other tracks that the output keeps.
  std::vector<const media::Track*> tracks() const;

  /// `encoder` is the one whose packets will come.
  void start(const Encoder& encoder, OutputFile& file);

  /// The same, for an address. The sender lives as long as the muxer.
  const Sender& start(const Encoder& encoder, const std::string& address, std::stop_token stop);

  /// Waits while the disk is behind. Throws if writing has failed. The Nth packet comes with the
  /// time of the Nth frame, which is another's where frames are reordered.
  void write_video(av::Packet packet, std::int64_t frame_pts);

  /// Thread-safe, and never waits for the output.
  void offer(const AVPacket& packet);

  void finish(Ending ending);

 private:
  struct TrackQueue {
    TrackPlan plan;
    media::PacketSpool waiting{std::size_t{8} << 20};
    int stream = -1;  ///< in the output; below 0 if it takes no packets
    bool has_warned = false;
  };

  struct VideoPacket {
    av::Packet packet;
    std::int64_t frame_pts = 0;
  };

  void start_thread(const Encoder& encoder, std::function<void()> work);
  bool write_all(PacketWriter& writer);
  void add_tracks(PacketWriter& writer);
  void write_tracks_until(PacketWriter& writer, double seconds);
  std::vector<av::Packet> convert(TrackQueue& queue, const AVPacket& packet) const;
  std::pair<TrackQueue*, av::Packet> take_earliest(double until_seconds);

  const media::Recording& recording_;
  av::CodecParameters video_;
  Metadata metadata_;
  Destination destination_;
  bool moves_index_;
  std::vector<TrackQueue> queues_;
  std::mutex waiting_mutex_;
  bool has_failed_ = false;  ///< under that mutex
  Channel<VideoPacket> video_packets_{16};
  /// Data with no time is timed by the frame that is stored after it, so it is due this much early.
  double untimed_lead_seconds_ = 0;
  std::optional<Ending> ending_;  ///< set before the channel closes; empty if the file is abandoned
  std::exception_ptr error_;      ///< set before the thread closes the channel
  std::optional<Sender> sender_;
  std::jthread thread_;
};

}  // namespace framepipe::encode
