#include "decode/schedule/session.h"

#include <algorithm>
#include <deque>
#include <memory>
#include <new>
#include <optional>
#include <utility>

#include "core/log.h"
#include "core/stopwatch.h"
#include "core/trace.h"
#include "decode/demux/entry_points.h"
#include "decode/demux/ticks.h"
#include "framepipe/error.h"
#include "media/compat.h"

namespace framepipe::decode {
namespace {

/// Times a decoder's frames by their own timestamps, unless those have failed to rise more often
/// than the packets' decoding times. FFmpeg's `best_effort_timestamp` follows that rule too, but it
/// would hold one input's faults against the next.
class TimestampChoice {
 public:
  std::int64_t time_of(const AVFrame& frame) {
    shown_.note(frame.pts, frame.pkt_dts);
    decoded_.note(frame.pkt_dts, frame.pts);
    if (frame.pts == AV_NOPTS_VALUE) return frame.pkt_dts;
    return frame.pkt_dts != AV_NOPTS_VALUE && decoded_.faults < shown_.faults ? frame.pkt_dts
                                                                              : frame.pts;
  }

  /// After a flush, time may go back.
  void restart() { shown_.last = decoded_.last = AV_NOPTS_VALUE; }

 private:
  struct Series {
    std::int64_t last = AV_NOPTS_VALUE;  ///< which is less than any time
    std::int64_t faults = 0;

    void note(std::int64_t time, std::int64_t stand_in) {
      if (time != AV_NOPTS_VALUE && time <= last) ++faults;
      if (time != AV_NOPTS_VALUE || stand_in != AV_NOPTS_VALUE)
        last = time != AV_NOPTS_VALUE ? time : stand_in;
    }
  };

  Series shown_;
  Series decoded_;
};

class Session {
 public:
  Session(SegmentQueue& queue, SessionGate& gate, const VideoTraits& video)
      : queue_(queue),
        gate_(gate),
        video_(video),
        entries_(*video.codec),
        turn_to_open_(gate.opening) {}

  void work(const DecoderFactory& make_decoder) {
    // The loan comes first, since a segment that waited for one would hold up all the later ones.
    if (gate_.borrower) {
      loan_ = gate_.borrower->borrow(gate_.cancelled.get_token());
      if (!loan_) return;
    }
    std::optional<Segment> segment = claim();
    if (!segment) return;
    begin(make_decoder);
    for (; segment || !unfinished_.empty(); segment = claim()) {
      if (!segment && loan_) push_out();
      if (segment ? segment->starts_open : !unfinished_.empty()) drain();
      if (segment) decode(*segment);
    }
    if (loan_ && give_back()) return;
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

  void begin(const DecoderFactory& make_decoder) {
    number_ = gate_.sessions_opened++;
    is_inherited_ = loan_ && loan_->decoder;
    log_step(is_inherited_ ? "comes from an earlier input" : "begins to open");
    if (is_inherited_) turn_to_open_.unlock();
    decoder_ = make_decoder(loan_ ? std::move(loan_->decoder) : nullptr);
  }

  /// Ends the loan. False if the decoder is not fit for another input, and so stays here.
  bool give_back() {
    if (!is_h264()) flush();
    const bool is_fit = !has_met_damage_ && decoder_->detach();
    if (is_fit) {
      log_step("is free for another input");
      loan_->decoder = std::move(decoder_);
    }
    loan_.reset();
    return is_fit;
  }

  bool is_h264() const { return video_.codec->codec_id == AV_CODEC_ID_H264; }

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
      if (loan_) prepare_shared_decoder(*coded->packet);
      is_fresh_ = false;
      send(coded->packet.get());
    }
    if (video_.has_frame_per_packet()) finish_if_all_are_out();
  }

  /// The newest segment alone does not tell, as it may be hidden, or cancelled before it began.
  bool all_frames_are_out() const {
    return std::ranges::all_of(unfinished_,
                               [](const Progress& each) { return each.frames_due == 0; });
  }

  void finish_if_all_are_out() {
    if (!all_frames_are_out()) return;
    while (!unfinished_.empty()) finish_oldest();
  }

  void prepare_shared_decoder(AVPacket& packet) {
    const bool is_closed = entries_.key_frame_kind(packet) == Entry::kClosed;
    if (is_closed) key_frame_ = av::clone(packet);
    if (!std::exchange(is_inherited_, false)) return;
    // The last input's pictures must not be references, and its stream may have replaced the
    // header's parameter sets.
    if (!is_closed) flush();
    const AVCodecParameters& codec = *video_.codec;
    if (codec.extradata_size == 0 ||
        av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, nullptr) != nullptr) {
      return;
    }
    std::uint8_t* header =
        av_packet_new_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, codec.extradata_size);
    if (header == nullptr) throw std::bad_alloc();
    std::copy_n(codec.extradata, codec.extradata_size, header);
  }

  /// Gets an H.264 decoder's last frames out with no flush, by sending hidden key frames after
  /// them. Any segment that it cannot finish is left for `drain`.
  void push_out() {
    if (!is_h264() || !key_frame_) return;
    key_frame_->flags |= AV_PKT_FLAG_DISCARD;
    key_frame_->dts = AV_NOPTS_VALUE;
    for (int left = decoder_->context().has_b_frames; left > 0 && !all_frames_are_out(); --left)
      send(key_frame_.get());
    finish_if_all_are_out();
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
    }
    if (!is_fresh_) flush();
    while (!unfinished_.empty()) finish_oldest();
  }

  void flush() {
    avcodec_flush_buffers(&decoder_->context());
    timestamps_.restart();
    is_fresh_ = true;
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
    progress.has_fault = has_met_damage_ = true;
  }

  void deliver(av::Frame frame) {
    const std::int64_t gop_start = av::label_of(*frame);
    while (unfinished_.size() > 1 && unfinished_[1].first_gop_start.value_or(kNever) <= gop_start)
      finish_oldest();
    if (unfinished_.empty()) return;
    Progress& progress = unfinished_.front();

    report_fault(progress);
    Decoded decoded{.gop_start = gop_start};
    if (frame->decode_error_flags != 0 || (frame->flags & AV_FRAME_FLAG_CORRUPT) != 0)
      decoded.fault = "a frame has errors";
    has_met_damage_ |= !decoded.fault.empty();
    decoded.was_resized =
        frame->width != video_.format.width || frame->height != video_.format.height;
    FrameInfo info{.pts = timestamps_.time_of(*frame),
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
  const EntryFinder entries_;
  std::unique_lock<std::mutex> turn_to_open_;
  std::unique_ptr<DecoderPool::Loan> loan_;  ///< null unless the decoder is a pool's
  int number_ = 0;
  std::unique_ptr<Decoder> decoder_;
  std::deque<Progress> unfinished_;
  std::deque<Arrival> arrivals_;  ///< of a live feed's packets, the latest first
  TimestampChoice timestamps_;
  av::Packet key_frame_;       ///< the latest closed one, for `push_out`
  bool is_inherited_ = false;  ///< the decoder's last packet was another input's
  bool is_fresh_ = true;       ///< it has had none of this input's since it was opened or flushed
  bool has_met_damage_ = false;
  bool has_output_ = false;
};

}  // namespace

void run_session(SegmentQueue& queue, SessionGate& gate, const VideoTraits& video,
                 const DecoderFactory& make_decoder) {
  Session(queue, gate, video).work(make_decoder);
}

}  // namespace framepipe::decode
