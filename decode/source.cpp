#include "decode/source.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <thread>
#include <utility>
#include <vector>

#include "core/log.h"
#include "core/stopwatch.h"
#include "decode/schedule/packet_reader.h"
#include "decode/schedule/session.h"
#include "decode/timeline/frame_clock.h"
#include "framepipe/error.h"
#include "media/call_scope.h"

namespace framepipe::decode {
namespace {

constexpr double kNoDeadline = std::numeric_limits<double>::infinity();

std::optional<std::int64_t> declared_end(const Demuxer& demuxer) {
  if (demuxer.is_live()) return std::nullopt;
  const AVStream& stream = demuxer.video();
  const auto is_sane = [](std::int64_t ticks) { return ticks >= 0 && ticks < kNever; };
  if (!demuxer.container().is("mov") || !is_sane(stream.start_time) || !is_sane(stream.duration))
    return std::nullopt;
  return stream.start_time + stream.duration;
}

class ThreadedSource final : public FrameSource {
 public:
  ThreadedSource(OpenedInput& input, Strategy strategy, media::PacketHandler on_packet)
      : input_(input),
        strategy_(std::move(strategy)),
        start_pts_(input.video.first_pts +
                   first_tick_at(input.recording.trim.start_seconds, input.video.time_base)),
        queue_(strategy_.limits),
        tracks_(input.recording, start_pts_, std::move(on_packet)),
        reader_(input.demuxer, input.feed.get(), input.video, start_pts_,
                Splitter(queue_, strategy_.cuts), tracks_),
        clock_(input.recording, input.video, input.lead, declared_end(input.demuxer)),
        on_stop_(input.stop, [this] { cancel(); }) {}

  ~ThreadedSource() override {
    cancel();
    gate_.closing.count_down();
    if (reading_.joinable()) stop_reading();
  }

  DecoderPlan plan() const override {
    DecoderPlan plan = strategy_.plan;
    if (strategy_.amend_plan) strategy_.amend_plan(plan);
    return plan;
  }

  std::optional<Batch> next() override {
    prepare_next(kNoDeadline);
    return std::exchange(next_, std::nullopt);
  }

  bool has_next_by(double deadline) override { return !input_.feed || prepare_next(deadline); }

  std::int64_t frames_dropped() const override {
    return frames_dropped_ + (input_.feed ? input_.feed->frames_dropped() : 0);
  }

  std::optional<std::string> damage() const override { return damage_; }

 private:
  /// False if `deadline` comes before both the next frame and the end.
  bool prepare_next(double deadline) {
    if (sessions_.empty()) start();
    while (!next_ && !has_ended_) {
      if (clock_.is_past_end()) {
        if (deadline != kNoDeadline) return false;  // finishing waits for a feed's other tracks
        finish();
        break;
      }
      if (!queue_.has_frame_by(deadline)) return false;
      std::optional<Decoded> decoded = queue_.next_frame();
      if (input_.stop.stop_requested()) break;
      next_ = decoded ? accept(std::move(*decoded)) : clock_.flush();
      if (next_) {
        tracks_.begin(clock_.origin());
        tracks_.release(clock_.end(), false);
      }
      if (!decoded || (clock_.is_past_end() && !input_.feed)) finish();
      if (next_ && input_.feed) keep_up_with_feed();
    }
    return true;
  }

  /// Drops the next frame if it has waited too long. That helps only while the decoder is faster
  /// than the feed; a slower one is spared whole GOPs by the Backlog.
  void keep_up_with_feed() {
    const double period = 1 / input_.recording.frame_rate.value();
    if (!clock_.is_past_end() && input_.feed->is_overdue(next_->frames.front().arrival) &&
        queue_.has_frame_by(steady_seconds() + period)) {
      next_.reset();
      ++frames_dropped_;
    }
    if (has_warned_of_drops_ || frames_dropped() == 0) return;
    has_warned_of_drops_ = true;
    log::warn("{}: the run cannot keep up with the feed, so frames are dropped", path());
  }

  void cancel() {
    queue_.cancel();
    gate_.cancelled.request_stop();
  }

  void stop_reading() {
    if (input_.feed) return input_.feed->stop();
    input_.demuxer.stop();
  }

  void start() {
    if (std::exchange(input_.is_spent, true)) throw Error("an input can be decoded only once");
    if (!strategy_.plan.note.empty()) log::info("{}: {}", path(), strategy_.plan.note);
    gate_.clock = {};
    if (strategy_.pool != nullptr) gate_.borrower.emplace(*strategy_.pool, strategy_.order);
    if (input_.feed) input_.feed->begin();
    reading_ = start_thread([this] { reader_.run(); });
    for (int session = 0; session < strategy_.sessions; ++session) {
      sessions_.push_back(start_thread([this] {
        if (strategy_.own_session) return strategy_.own_session(queue_);
        run_session(queue_, gate_, input_.video, strategy_.make_decoder);
      }));
    }
  }

  std::jthread start_thread(std::function<void()> work) {
    return std::jthread([this, work = std::move(work)] {
      const av::CallScope scope;
      try {
        work();
      } catch (...) {
        queue_.fail(std::current_exception());
      }
    });
  }

  std::optional<Batch> accept(Decoded decoded) {
    const std::int64_t least = decoded.frame ? least_index(decoded) : reader_.frames_skipped();
    const std::int64_t index = std::max(clock_.next_index(), least);
    std::optional<Batch> frame;
    if (decoded.frame) {
      ++frames_decoded_;
      frame = clock_.push(std::move(*decoded.frame), least);
    }
    if (clock_.is_past_end()) return frame;

    if (!decoded.fault.empty() && !damage_)
      damage_ = fmt::format("{} near frame {}", decoded.fault, index);
    if (decoded.was_resized && !std::exchange(has_warned_of_size_, true)) {
      log::warn("{}: the frame size changes at frame {}; such frames are scaled to {}x{}", path(),
                index, input_.video.format.width, input_.video.format.height);
    }
    return frame;
  }

  /// A run that starts late counts packets to number its frames. So that it agrees with a whole
  /// run, frames that are lost keep their numbers too.
  std::int64_t least_index(const Decoded& decoded) const {
    if (!input_.video.can_skip_frames()) return 0;
    if (!input_.demuxer.container().is_image_file())
      return reader_.frames_skipped() + decoded.gop_start;
    const std::int64_t pts = decoded.frame->frames.front().pts;
    return pts != AV_NOPTS_VALUE ? pts - input_.video.first_pts : 0;
  }

  void finish() {
    has_ended_ = true;
    const bool is_cut = clock_.is_past_end();
    reader_.end_at(clock_.end());
    cancel();
    if (!tracks_.is_needed() || clock_.frames_kept() == 0) stop_reading();
    constexpr double kSecondsForLateTracks = 1;
    if (input_.feed) input_.feed->stop_after(kSecondsForLateTracks);
    reading_.join();
    if (input_.feed) input_.feed->stop();
    if (input_.stop.stop_requested()) return;
    if (clock_.frames_kept() == 0) throw Error(why_no_frames());
    tracks_.release(is_cut ? clock_.end() : kNever, true);

    const std::optional<Fault>& fault = reader_.fault();
    if (fault && (!is_cut || fault->pts < clock_.end())) damage_ = fault->text;
    if (input_.feed) return;
    const std::int64_t seen = reader_.frames_skipped() + frames_decoded_;
    if (const std::int64_t listed = frames_listed(); !is_cut && seen < listed) {
      damage_ = fmt::format("only {} of its {} frames can be read{}", seen, listed,
                            damage_ ? fmt::format(" ({})", *damage_) : "");
    }
  }

  /// The fewest frames that the input has if it is whole.
  std::int64_t frames_listed() const {
    const std::optional<IndexSummary>& index = input_.demuxer.index();
    const std::int64_t indexed = index ? index->shown : 0;
    if (input_.video.has_frame_per_packet()) return std::max(indexed, reader_.packets_shown());
    const bool may_list_fields = input_.video.is_interlaced() && reader_.packets_shown() >= indexed;
    return may_list_fields ? indexed / 2 : indexed;
  }

  std::string why_no_frames() const {
    const Trim& trim = input_.recording.trim;
    if (trim.is_whole()) return fmt::format("{}: no frame of it can be decoded", path());
    if (clock_.is_past_end()) return fmt::format("{}: the chosen part holds no frame", path());
    return fmt::format("{}: the start, {} s, is after its last frame", path(), trim.start_seconds);
  }

  const std::string& path() const { return input_.recording.path; }

  OpenedInput& input_;
  const Strategy strategy_;
  const std::int64_t start_pts_;
  SegmentQueue queue_;
  SessionGate gate_;
  TrackCutter tracks_;
  PacketReader reader_;
  FrameClock clock_;
  std::optional<std::string> damage_;
  std::optional<Batch> next_;
  std::int64_t frames_decoded_ = 0;
  std::int64_t frames_dropped_ = 0;
  bool has_ended_ = false;
  bool has_warned_of_size_ = false;
  bool has_warned_of_drops_ = false;
  std::stop_callback<std::function<void()>> on_stop_;
  std::jthread reading_;
  std::vector<std::jthread> sessions_;
};

}  // namespace

std::unique_ptr<FrameSource> make_source(OpenedInput& input, Strategy strategy,
                                         media::PacketHandler on_packet) {
  return std::make_unique<ThreadedSource>(input, std::move(strategy), std::move(on_packet));
}

}  // namespace framepipe::decode
