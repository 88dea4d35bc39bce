#include "decode/schedule/session.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>

#include "core/log.h"
#include "core/stopwatch.h"
#include "core/trace.h"
#include "decode/demux/entry_points.h"
#include "framepipe/error.h"
#include "media/compat.h"

namespace framepipe::decode {
namespace {

class Session {
 public:
  Session(SegmentQueue& queue, SessionGate& gate, const VideoTraits& video)
      : queue_(queue), gate_(gate), video_(video), turn_to_open_(gate.opening) {}

  void work(const DecoderFactory& make_decoder) {
    std::optional<Segment> segment = claim();
    if (!segment) return;
    number_ = gate_.sessions_opened++;
    log_step("begins to open");
    decoder_ = make_decoder();
    for (; segment || !unfinished_.empty(); segment = claim()) {
      if (!segment || segment->starts_open) drain();
      if (segment) decode(*segment);
    }
    gate_.closing.wait();
    log_step("begins to close");
    decoder_.reset();
    log_step("has closed");
  }

 private:
  struct Progress {
    Segment segment;
    std::optional<std::int64_t> first_gop_start;
    std::int64_t frames_due = 0;
    bool has_output = false;
    bool has_fault = false;
  };

  struct Arrival {
    std::int64_t pts = 0;
    double time = 0;
  };

  void log_step(const char* step) const {
    log::debug("decoder session {} {} at {:.0f} ms", number_, step, 1000 * gate_.clock.seconds());
  }

  std::optional<Segment> claim() {
    if (unfinished_.empty()) return queue_.claim_segment(std::nullopt);
    return queue_.claim_segment(unfinished_.front().segment);
  }

  void decode(Segment segment) {
    unfinished_.push_back({segment});
    if (segment.starts_open && !has_output_)
      log_step("starts in an open GOP, and so FFmpeg may miss earlier frames,");
    while (const std::optional<Coded> coded = queue_.next_packet(segment)) {
      Progress& progress = unfinished_.back();
      if (!progress.first_gop_start) progress.first_gop_start = coded->gop_start;
      if (is_shown(*coded->packet)) ++progress.frames_due;
      av::set_label(decoder_->context(), *coded->packet, coded->gop_start);
      if (coded->arrival > 0) note_arrival({coded->packet->pts, coded->arrival});
      is_fresh_ = false;
      send(coded->packet.get());
    }
    if (video_.has_frame_per_packet() && unfinished_.back().frames_due == 0) {
      while (!unfinished_.empty()) finish_oldest();
    }
  }

  void note_arrival(Arrival arrival) {
    constexpr std::size_t kMostRemembered = 64;  // more than a decoder holds back
    // A frame that the decoder has held through a pause in the feed has not waited for the run.
    constexpr double kShortestPause = 0.25;
    if (!arrivals_.empty() && arrival.time - arrivals_.front().time > kShortestPause)
      arrivals_.clear();
    arrivals_.push_front(arrival);
    if (arrivals_.size() > kMostRemembered) arrivals_.pop_back();
  }

  /// That of the frame's own packet, or else of the latest.
  double arrival_of(const AVFrame& frame) const {
    if (arrivals_.empty()) return 0;
    const auto own = std::find_if(arrivals_.begin(), arrivals_.end(),
                                  [&](const Arrival& each) { return each.pts == frame.pts; });
    return (own != arrivals_.end() ? *own : arrivals_.front()).time;
  }

  /// Gets the last frames out, and leaves the decoder as if new.
  void drain() {
    if (!is_fresh_ && !queue_.is_cancelled()) {
      if (!arrivals_.empty()) note_arrival({AV_NOPTS_VALUE, steady_seconds()});
      send(nullptr);
      avcodec_flush_buffers(&decoder_->context());
      is_fresh_ = true;
    }
    while (!unfinished_.empty()) finish_oldest();
  }

  void send(const AVPacket* packet) {
    constexpr int kMostErrors = 64;  // more than a decoder's threads can have in store
    const TraceRange range("decode");
    note_status(avcodec_send_packet(&decoder_->context(), packet));
    if (turn_to_open_) {  // FFmpeg makes the driver's decoder for the first packet
      turn_to_open_.unlock();
      log_step("has opened");
    }
    for (int errors = 0; errors < kMostErrors;) {
      av::Frame frame = av::make_frame();
      const int status = avcodec_receive_frame(&decoder_->context(), frame.get());
      if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) break;
      note_status(status);
      if (status >= 0) {
        deliver(std::move(frame));
      } else {
        ++errors;
      }
    }
  }

  void note_status(int status) {
    decoder_->rethrow_failure();
    if (status == AVERROR(ENOMEM)) throw OutOfMemory("the decoder ran out of memory");
    if (status >= 0 || unfinished_.empty()) return;
    Progress& progress = unfinished_.back();
    // The hidden frames that lead an open entry lack their references, as they may.
    if (progress.segment.starts_open && !progress.has_output) return;
    progress.has_fault = true;
  }

  void deliver(av::Frame frame) {
    const std::int64_t gop_start = av::label_of(*frame);
    while (unfinished_.size() > 1 && unfinished_[1].first_gop_start <= gop_start) finish_oldest();
    if (unfinished_.empty()) return;
    Progress& progress = unfinished_.front();

    report_fault(progress);
    Decoded decoded{.gop_start = gop_start};
    if (frame->decode_error_flags != 0 || (frame->flags & AV_FRAME_FLAG_CORRUPT) != 0)
      decoded.fault = "a frame has errors";
    decoded.was_resized =
        frame->width != video_.format.width || frame->height != video_.format.height;
    FrameInfo info{.pts = frame->best_effort_timestamp,
                   .duration = av::duration(*frame),
                   .arrival = arrival_of(*frame)};
    if (frame->nb_side_data > 0) info.side_data = std::shared_ptr<AVFrame>(properties_of(*frame));
    decoded.frame = decoder_->take(std::move(frame));
    decoded.frame->frames = {std::move(info)};
    if (!std::exchange(has_output_, true)) log_step("gives its first frame");
    queue_.push_frame(progress.segment, std::move(decoded));

    progress.has_output = true;
    if (--progress.frames_due == 0 && unfinished_.size() > 1) finish_oldest();
  }

  /// Only for the oldest segment: waiting for room in a later one could deadlock.
  void report_fault(Progress& progress) {
    if (std::exchange(progress.has_fault, false))
      queue_.push_frame(progress.segment, {.fault = "a packet cannot be decoded"});
  }

  void finish_oldest() {
    report_fault(unfinished_.front());
    queue_.finish_segment(unfinished_.front().segment);
    unfinished_.pop_front();
  }

  SegmentQueue& queue_;
  SessionGate& gate_;
  const VideoTraits& video_;
  std::unique_lock<std::mutex> turn_to_open_;
  int number_ = 0;
  std::unique_ptr<Decoder> decoder_;
  std::deque<Progress> unfinished_;
  std::deque<Arrival> arrivals_;  ///< of a live feed's packets, the latest first
  bool is_fresh_ = true;
  bool has_output_ = false;
};

}  // namespace

void run_session(SegmentQueue& queue, SessionGate& gate, const VideoTraits& video,
                 const DecoderFactory& make_decoder) {
  Session(queue, gate, video).work(make_decoder);
}

}  // namespace framepipe::decode
