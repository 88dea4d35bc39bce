#include "decode/live/feed.h"

#include <fmt/core.h>

#include <algorithm>
#include <new>
#include <span>
#include <string_view>
#include <utility>

#include "core/bytes.h"
#include "core/log.h"
#include "core/stopwatch.h"
#include "decode/live/connecting.h"
#include "decode/timeline/first_frame.h"
#include "framepipe/error.h"
#include "media/call_scope.h"

namespace framepipe::decode {
namespace {

std::string_view extradata_of(const AVCodecParameters& codec) {
  return as_text({codec.extradata, static_cast<std::size_t>(codec.extradata_size)});
}

/// Whether an output that was begun for `track` can take `stream`'s packets.
bool goes_on_with(const AVStream& stream, const media::Track& track) {
  const AVCodecParameters& now = *stream.codecpar;
  const AVCodecParameters& before = *track.codec;
  return now.codec_type == before.codec_type && now.codec_id == before.codec_id &&
         now.sample_rate == before.sample_rate &&
         now.ch_layout.nb_channels == before.ch_layout.nb_channels;
}

}  // namespace

Feed::Feed(InputOptions options, Demuxer& demuxer, const VideoTraits& video,
           const media::Recording& recording)
    : options_(std::move(options)),
      first_(demuxer),
      video_(video),
      recording_(recording),
      clock_(video.time_base, video.usual_duration()),
      parameters_(extradata_of(*video.codec)),
      last_frame_(steady_seconds()),
      backlog_(recording.video.index, 1 / recording.frame_rate.value(), options_.live.max_backlog),
      on_stop_(std::exchange(options_.stop, stop_.get_token()), [this] { stop(); }),
      thread_([this] { run(); }) {}

Feed::~Feed() { stop(); }

void Feed::run() {
  const av::CallScope scope;
  const std::stop_callback pass_on(stop_.get_token(), [this] { first_.stop(); });
  std::exception_ptr failure;
  try {
    std::unique_ptr<Demuxer> later;
    for (Demuxer* demuxer = &first_; demuxer != nullptr; demuxer = later.get()) {
      relay(*demuxer, later != nullptr || demuxer->has_hidden());
      const Demuxer::End end = demuxer->end();
      // With no `idle_timeout` to end the run, a sender ends it by closing its connection.
      const bool may_return = is_network_address(options_.path) &&
                              (end != Demuxer::End::kClosed || options_.live.idle_timeout);
      if (stop_.stop_requested()) break;
      if (may_return && idle_seconds_left() > 0) {
        log::warn("{}: the feed {}; waiting for it to return", recording_.path,
                  end == Demuxer::End::kSilent ? "has gone silent" : "was cut off");
        demuxer->disconnect();
        later = connect_again();
        if (later) continue;
      }
      if (!stop_.stop_requested() && (may_return || end == Demuxer::End::kSilent))
        log_idle_end(recording_.path, options_.live.idle_timeout.value_or(0));
      break;
    }
  } catch (const Error& error) {
    push({.fault = error.what(), .arrival = steady_seconds(), .ends_feed = true});
  } catch (...) {
    failure = std::current_exception();
  }
  const std::scoped_lock lock(mutex_);
  failure_ = failure;
  has_ended_ = true;
  has_changed_.notify_all();
}

/// `restarts` says that the first frame lacks what came before it.
void Feed::relay(Demuxer& demuxer, bool restarts) {
  const Routes routes = routes_of(demuxer);
  bool is_first_frame = true;
  while (std::optional<Demuxed> item = demuxer.read()) {
    if (demuxer.is_video(*item)) {
      // What FFmpeg gives up at a timeout came before the silence.
      if (demuxer.end() != Demuxer::End::kSilent) last_frame_ = item->arrival;
      if (std::exchange(is_first_frame, false)) {
        item->follows_join = restarts;
        if (&demuxer != &first_) announce_parameters(*item->packet, *demuxer.video().codecpar);
      }
    }
    if (item->packet && !place(*item, demuxer, routes)) item->packet.reset();
    if (item->packet || !item->fault.empty()) push(std::move(*item));
  }
}

Feed::Routes Feed::routes_of(const Demuxer& demuxer) const {
  const AVFormatContext& context = demuxer.container().context();
  const std::span streams(context.streams, context.nb_streams);
  Routes routes{{demuxer.video().index, &recording_.video}};
  for (const media::Track& track : recording_.other_tracks) {
    const auto found = std::find_if(streams.begin(), streams.end(), [&](const AVStream* stream) {
      if (&demuxer == &first_) return stream->index == track.index;
      return !routes.contains(stream->index) && goes_on_with(*stream, track);
    });
    if (found != streams.end()) {
      routes[(*found)->index] = &track;
    } else {
      log::warn("{}: the feed is back, but with nothing like its stream {}", recording_.path,
                track.index);
    }
  }
  return routes;
}

/// Makes a packet one of the recording's. False if it has no place there.
bool Feed::place(Demuxed& item, const Demuxer& demuxer, const Routes& routes) {
  AVPacket& packet = *item.packet;
  const auto route = routes.find(packet.stream_index);
  if (route == routes.end()) return false;
  const media::Track& track = *route->second;
  const AVRational time_base = av::to_av(track.time_base);
  av_packet_rescale_ts(&packet, demuxer.container().context().streams[route->first]->time_base,
                       time_base);
  packet.stream_index = track.index;
  if (track.kind == media::TrackKind::kAudio) time_sound(packet, track);
  // Data with no time is timed by its position, so positions must not go back either.
  if (packet.pos >= 0) last_position_ = packet.pos += position_offset_;
  if (&track != &recording_.video) return clock_.mend_other(packet, time_base, item.arrival);
  clock_.mend_video(packet, item.arrival);
  return true;
}

/// A short probe leaves the first packets of sound with no duration, and so the next with no time.
void Feed::time_sound(AVPacket& packet, const media::Track& track) {
  const AVCodecParameters& codec = *track.codec;
  if (packet.duration == 0 && codec.sample_rate > 0)
    packet.duration =
        av_rescale_q(codec.frame_size, {1, codec.sample_rate}, av::to_av(track.time_base));
  std::int64_t& end = sound_ends_.try_emplace(track.index, AV_NOPTS_VALUE).first->second;
  if (packet.pts == AV_NOPTS_VALUE && packet.dts == AV_NOPTS_VALUE) packet.pts = packet.dts = end;
  const bool has_end = packet.pts != AV_NOPTS_VALUE && packet.duration > 0;
  end = has_end ? packet.pts + packet.duration : AV_NOPTS_VALUE;
}

/// RTMP and RTSP give the parameter sets once for each connection, and not in the frames.
void Feed::announce_parameters(AVPacket& packet, const AVCodecParameters& codec) {
  const std::string_view bytes = extradata_of(codec);
  if (bytes.empty() || bytes == parameters_) return;
  parameters_ = bytes;
  std::uint8_t* data = av_packet_new_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, bytes.size());
  if (data == nullptr) throw std::bad_alloc();
  std::copy(bytes.begin(), bytes.end(), data);
}

double Feed::idle_seconds_left() const {
  return last_frame_ + options_.live.idle_timeout.value_or(av::Interrupt::kNoLimit) -
         steady_seconds();
}

/// Null once the feed is stopped, or has been idle for too long.
std::unique_ptr<Demuxer> Feed::connect_again() {
  InputOptions options = options_;
  options.live.latency = Latency::kLow;
  std::unique_ptr<Demuxer> demuxer;
  try {
    demuxer = connect_patiently(options, idle_seconds_left());
  } catch (const Error& error) {
    log::debug("{}: {}", recording_.path, error.what());
    return nullptr;
  }
  const AVStream& stream = demuxer->video();
  if (stream.codecpar->codec_id != video_.codec->codec_id) {
    throw Error(fmt::format("it came back as {}, and began as {}",
                            avcodec_get_name(stream.codecpar->codec_id),
                            avcodec_get_name(video_.codec->codec_id)));
  }
  log::info("{}: the feed is back", recording_.path);
  skip_to_first_frame(*demuxer,
                      {.codec = av::clone(*stream.codecpar), .time_base = stream.time_base});
  clock_.restart();
  sound_ends_.clear();
  position_offset_ = last_position_ + 1;
  return demuxer;
}

void Feed::push(Demuxed item) {
  std::unique_lock lock(mutex_);
  if (!has_changed_.wait(lock, stop_.get_token(), [this] { return !backlog_.is_full(); })) return;
  backlog_.push(std::move(item));
  has_changed_.notify_all();
}

std::optional<Demuxed> Feed::read() {
  std::unique_lock lock(mutex_);
  while (!stop_.stop_requested() && steady_seconds() < stop_time_) {
    if (!backlog_.empty()) {
      has_changed_.notify_all();
      return backlog_.pop();
    }
    if (failure_) std::rethrow_exception(failure_);
    if (has_ended_) break;
    has_changed_.wait_until(lock, stop_.get_token(), steady_time(stop_time_),
                            [this, planned = stop_time_] {
                              return !backlog_.empty() || has_ended_ || stop_time_ != planned;
                            });
  }
  return std::nullopt;
}

void Feed::stop_after(double seconds) {
  const std::scoped_lock lock(mutex_);
  stop_time_ = std::min(stop_time_, steady_seconds() + seconds);
  has_changed_.notify_all();
}

void Feed::begin() {
  const std::scoped_lock lock(mutex_);
  backlog_.begin(steady_seconds());
}

bool Feed::is_overdue(double arrival) {
  const std::scoped_lock lock(mutex_);
  return !has_ended_ && backlog_.is_overdue(arrival, steady_seconds());
}

std::int64_t Feed::frames_dropped() {
  const std::scoped_lock lock(mutex_);
  return backlog_.frames_dropped();
}

}  // namespace framepipe::decode
