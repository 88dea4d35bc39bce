#pragma once

// A live input. Its packets come when the sender sends them, whether or not the run is ready, so a
// thread reads them from the moment that the input is open. It gives them one timeline (FeedClock),
// keeps them until the decoder wants them (Backlog), and connects again if the feed is lost.

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>

#include "decode/demux/demuxer.h"
#include "decode/input.h"
#include "decode/live/backlog.h"
#include "decode/live/feed_clock.h"
#include "decode/video_traits.h"
#include "media/interrupt.h"
#include "media/recording.h"

namespace framepipe::decode {

/// Every method is thread-safe.
class Feed {
 public:
  /// Takes `demuxer` over: from now on, others may ask it only what does not need its container.
  /// All but the options must outlive the feed.
  Feed(InputOptions options, Demuxer& demuxer, const VideoTraits& video,
       const media::Recording& recording);
  ~Feed();

  /// Waits for an item, whose stream and time base are those of the first connection. Empty at the
  /// end.
  std::optional<Demuxed> read();

  void stop() { stop_.request_stop(); }

  /// Has `read` give nothing more once `seconds` have passed.
  void stop_after(double seconds);

  /// As Backlog's.
  void begin();

  /// True if a frame has waited too long. Once the feed has ended, none has.
  bool is_overdue(double arrival);

  /// Those that `read` has left out.
  std::int64_t frames_dropped();

 private:
  /// The track of the recording that each of a connection's streams goes on with.
  using Routes = std::map<int, const media::Track*>;

  void run();
  void relay(Demuxer& demuxer, bool restarts);
  Routes routes_of(const Demuxer& demuxer) const;
  bool place(Demuxed& item, const Demuxer& demuxer, const Routes& routes);
  void time_sound(AVPacket& packet, const media::Track& track);
  void announce_parameters(AVPacket& packet, const AVCodecParameters& codec);
  std::unique_ptr<Demuxer> connect_again();
  double idle_seconds_left() const;
  void push(Demuxed item);

  std::stop_source stop_;
  InputOptions options_;
  Demuxer& first_;
  const VideoTraits& video_;
  const media::Recording& recording_;

  // The thread's own.
  FeedClock clock_;
  std::string parameters_;                  ///< the extradata that the decoder has
  double last_frame_;                       ///< when it arrived
  std::map<int, std::int64_t> sound_ends_;  ///< of each track's last packet, by the sender's clock
  std::int64_t last_position_ = 0;
  std::int64_t position_offset_ = 0;

  std::mutex mutex_;
  std::condition_variable_any has_changed_;
  Backlog backlog_;
  double stop_time_ = av::Interrupt::kNoLimit;
  bool has_ended_ = false;
  std::exception_ptr failure_;

  std::stop_callback<std::function<void()>> on_stop_;
  std::jthread thread_;
};

}  // namespace framepipe::decode
