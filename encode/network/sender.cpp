#include "encode/network/sender.h"

#include <algorithm>
#include <utility>

#include "core/address.h"
#include "core/log.h"
#include "core/stopwatch.h"
#include "encode/network/connection.h"
#include "framepipe/error.h"
#include "media/call_scope.h"

namespace framepipe::encode {
namespace {

/// A receiver that takes nothing for this many seconds is given up.
constexpr double kLongestStall = 5;

/// Whether the address waits for its receiver to call.
bool is_listener(const std::string& address) {
  const std::size_t options = address.find('?');
  return options != std::string::npos && address.find("listen", options) != std::string::npos;
}

}  // namespace

Sender::Sender(std::string address, const Destination& destination,
               const media::Recording& recording, const Metadata& metadata, std::stop_token stop)
    : address_(std::move(address)),
      name_(shown_name(address_)),
      destination_(destination),
      recording_(recording),
      metadata_(metadata),
      stop_(std::move(stop)) {}

Sender::~Sender() { abort_.request_stop(); }

int Sender::add_video(const AVCodecParameters& parameters) {
  video_ = &parameters;
  return 0;
}

int Sender::add_track(const TrackPlan& plan) {
  tracks_.push_back(&plan);
  return static_cast<int>(tracks_.size());
}

void Sender::write_header() {
  thread_ = std::jthread([this] { run(); });
  if (recording_.is_live) return;
  // A file can wait a little, so that its receiver gets its start.
  std::unique_lock lock(mutex_);
  has_changed_.wait_until(lock, stop_, steady_time(steady_seconds() + kLongestStall),
                          [this] { return has_tried_ || is_done_; });
}

/// Waits until the frame that is `seconds` into the timeline is due.
void Sender::pace(double seconds) {
  // After a longer hold-up it goes on from where it is, as a burst would flood the receiver.
  constexpr double kMostCatchingUp = 0.5;
  const double now = steady_seconds();
  if (!time_zero_) time_zero_ = now - seconds;
  if (const double late = now - (*time_zero_ + seconds); late > kMostCatchingUp) {
    *time_zero_ += late;
    seconds_lost_ += late;
  }
  seconds_paced_ = std::max(seconds_paced_, seconds);
  sleep_until(*time_zero_ + seconds, stop_);
}

void Sender::write(int stream, AVPacket& packet) {
  if (stream == 0) {
    ++frames_given_;
    if (!recording_.is_live) pace(static_cast<double>(packet.dts) * recording_.time_base.value());
  }
  av::Packet copy = av::clone(packet);
  copy->stream_index = stream;
  std::unique_lock lock(mutex_);
  if (is_done_ && error_) std::rethrow_exception(error_);
  const bool is_behind = !queue_.empty() && is_connected_;
  const std::int64_t dropped = queue_.frames_dropped();
  queue_.push(std::move(copy), steady_seconds());
  has_changed_.notify_all();
  if (!is_behind || queue_.frames_dropped() == dropped) return;
  if (std::exchange(has_warned_of_drops_, true)) return;
  lock.unlock();
  log::warn("{}: its receiver or its link is too slow, so this output drops frames", name_);
}

void Sender::write_trailer() {
  constexpr double kSecondsAfterStop = 1;
  {
    std::unique_lock lock(mutex_);
    is_closing_ = true;
    has_changed_.notify_all();
    const auto is_done = [this] { return is_done_; };
    has_changed_.wait_until(lock, stop_, steady_time(steady_seconds() + kLongestStall), is_done);
    if (stop_.stop_requested())
      has_changed_.wait_until(lock, steady_time(steady_seconds() + kSecondsAfterStop), is_done);
  }
  abort_.request_stop();
  thread_.join();
  if (error_) std::rethrow_exception(error_);
  transmission_.frames_dropped = frames_given_ - frames_sent_;
  constexpr double kMostShareLost = 0.1;
  transmission_.has_kept_pace = time_zero_ && seconds_lost_ <= kMostShareLost * seconds_paced_;
}

std::optional<std::string> Sender::failure() const {
  if (frames_sent_ > 0) return std::nullopt;
  return last_cause_.empty() ? "no receiver came in time" : last_cause_;
}

void Sender::run() {
  try {
    while (true) {
      const av::CallScope scope;
      try {
        serve_receiver();
        break;
      } catch (const Error& error) {
        // FFmpeg's status says little of why a server refused.
        const std::string cause = interrupt_.has_expired()       ? "it does not answer"
                                  : scope.logged_error().empty() ? error.what()
                                                                 : scope.logged_error();
        if (abort_.stop_requested() || !wait_to_try_again(cause)) break;
      }
    }
  } catch (...) {
    error_ = std::current_exception();
  }
  const std::scoped_lock lock(mutex_);
  is_done_ = true;
  has_changed_.notify_all();
}

/// Returns once every packet has been sent. Throws if the receiver cannot be reached, or is lost.
void Sender::serve_receiver() {
  interrupt_.allow(is_listener(address_) ? av::Interrupt::kNoLimit : kLongestStall);
  Connection connection(address_, interrupt_);
  ContainerWriter writer(destination_, recording_, metadata_, connection);
  writer.add_video(*video_);
  for (const TrackPlan* track : tracks_) writer.add_track(*track);
  interrupt_.allow(kLongestStall);
  writer.write_header();
  note_connection();
  try {
    send_packets(writer);
  } catch (...) {
    writer.abandon();
    throw;
  }
  interrupt_.allow(kLongestStall);
  writer.write_trailer();
  // SRT throws away what its receiver has not yet played when the connection closes.
  constexpr double kSrtSeconds = 0.5;
  if (address_.starts_with("srt")) sleep_until(steady_seconds() + kSrtSeconds, abort_.get_token());
}

void Sender::send_packets(ContainerWriter& writer) {
  std::optional<double> start;
  while (const av::Packet packet = next_packet()) {
    const int stream = packet->stream_index;
    const double tick =
        stream == 0 ? recording_.time_base.value() : av_q2d(tracks_[stream - 1]->time_base());
    const double seconds = static_cast<double>(packet->dts) * tick;
    if (!start) start = seconds;
    // FLV has no times before its first packet's, and a feed's sound comes late.
    if (stream != 0 && seconds < *start && destination_.container.id == Container::Id::kFlv)
      continue;
    const int bytes = packet->size;
    interrupt_.allow(kLongestStall);
    writer.write(stream, *packet);
    transmission_.bytes += bytes;
    if (stream == 0) ++frames_sent_;
  }
}

/// Null at the end.
av::Packet Sender::next_packet() {
  std::unique_lock lock(mutex_);
  has_changed_.wait(lock, abort_.get_token(), [this] { return !queue_.empty() || is_closing_; });
  return queue_.empty() || abort_.stop_requested() ? nullptr : queue_.pop();
}

void Sender::note_connection() {
  ++transmission_.connections;
  if (!std::exchange(last_cause_, "").empty()) log::info("{}: connected", name_);
  const std::scoped_lock lock(mutex_);
  has_tried_ = is_connected_ = true;
  has_changed_.notify_all();
}

/// False if the run has ended meanwhile.
bool Sender::wait_to_try_again(const std::string& cause) {
  constexpr double kSecondsBetweenAttempts = 0.5;
  if (std::exchange(last_cause_, cause).empty())
    log::warn("{}: cannot send: {}; this output drops frames until it connects", name_, cause);
  std::unique_lock lock(mutex_);
  if (std::exchange(is_connected_, false)) queue_.skip_to_key_frame();
  has_tried_ = true;
  has_changed_.notify_all();
  has_changed_.wait_until(lock, abort_.get_token(),
                          steady_time(steady_seconds() + kSecondsBetweenAttempts),
                          [this] { return is_closing_; });
  return !is_closing_ && !abort_.stop_requested();
}

}  // namespace framepipe::encode
