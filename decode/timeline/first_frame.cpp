#include "decode/timeline/first_frame.h"

#include <algorithm>
#include <set>
#include <vector>

#include "core/log.h"
#include "core/text.h"
#include "decode/codec/decoder.h"
#include "decode/demux/entry_points.h"
#include "decode/demux/ticks.h"
#include "media/call_scope.h"
#include "media/compat.h"

namespace framepipe::decode {
namespace {

constexpr int kMostReorderedFrames = 16;

/// The codecs that are captured in mid-stream, and whose key frames can be told.
bool has_gops(AVCodecID codec) {
  return codec == AV_CODEC_ID_H264 || codec == AV_CODEC_ID_HEVC || codec == AV_CODEC_ID_AV1 ||
         codec == AV_CODEC_ID_VP8 || codec == AV_CODEC_ID_VP9 || codec == AV_CODEC_ID_MPEG4 ||
         codec == AV_CODEC_ID_MPEG1VIDEO || codec == AV_CODEC_ID_MPEG2VIDEO;
}

/// Decodes the coming packets until a frame comes out, to learn which of them give none: those that
/// lead an open GOP, and those before an intra refresh is complete.
class DecodingTrial {
 public:
  DecodingTrial(Demuxer& demuxer, const VideoTraits& video)
      : context_(make_decoder_context(find_software_decoder(*video.codec), video)) {
    av::CallScope scope;
    scope.mute();
    context_->skip_loop_filter = AVDISCARD_ALL;
    av::check(avcodec_open2(context_.get(), nullptr, nullptr), "open its decoder");
    int further = 0;
    demuxer.look_ahead([&](const AVPacket& packet) {
      const av::Packet shown = av::clone(packet);
      shown->flags &= ~AV_PKT_FLAG_DISCARD;
      av::set_label(*context_, *shown, std::ssize(times_));
      if (decoded_.empty()) times_.push_back(packet.pts);
      const bool is_refused = packet.size > 0 && !decode(shown.get());
      key_is_ruined_ |= is_refused && demuxer.lists_as_first_key_frame(packet);
      // With no times, only its frame shows that a packet is good, and a flush may lose that.
      return decoded_.empty() ||
             (first_pts_ == AV_NOPTS_VALUE && ++further <= kMostReorderedFrames);
    });
    decode(nullptr);
  }

  std::vector<Demuxer::Fate> fates() const {
    // Frames that a ruined key frame costs are damage, which the decoder will report.
    if (decoded_.empty() || key_is_ruined_) return {};
    // A second field gives no frame of its own, nor does an MPEG-4 packet that repeats one.
    const bool all_give_frames = context_->codec_id != AV_CODEC_ID_MPEG4 &&
                                 (context_->codec_id != AV_CODEC_ID_H264 || !is_interlaced_);
    std::vector<Demuxer::Fate> fates;
    for (const std::int64_t pts : times_) {
      const bool is_timed = pts != AV_NOPTS_VALUE && first_pts_ != AV_NOPTS_VALUE;
      const bool is_lost =
          !decoded_.contains(std::ssize(fates)) && (is_timed ? pts < first_pts_ : all_give_frames);
      fates.push_back(is_lost ? Demuxer::Fate::kHidden : Demuxer::Fate::kKept);
    }
    return fates;
  }

 private:
  /// False if the decoder refuses the packet.
  bool decode(const AVPacket* packet) {
    const bool is_taken = avcodec_send_packet(context_.get(), packet) >= 0;
    for (const av::Frame frame = av::make_frame();
         avcodec_receive_frame(context_.get(), frame.get()) >= 0;) {
      if (decoded_.empty()) first_pts_ = frame->pts;
      is_interlaced_ |= av::interlacing(*frame).interlaced;
      decoded_.insert(av::label_of(*frame));
    }
    return is_taken;
  }

  av::CodecContext context_;
  std::vector<std::int64_t> times_;  ///< of each packet, until a frame came
  std::set<std::intptr_t> decoded_;  ///< the positions of the packets that gave a frame
  std::int64_t first_pts_ = AV_NOPTS_VALUE;
  bool is_interlaced_ = false;
  bool key_is_ruined_ = false;
};

}  // namespace

void skip_to_first_frame(Demuxer& demuxer, const VideoTraits& video) {
  if (!has_gops(video.codec->codec_id)) return;
  const EntryFinder entries(*video.codec);
  Entry key = Entry::kNone;
  std::size_t packets_before = 0;
  demuxer.look_ahead([&](const AVPacket& packet) {
    key = entries.key_frame_kind(packet);
    // If only the index calls it a key frame, it is a damaged one, which the decoder will report.
    if (key == Entry::kNone && demuxer.lists_as_first_key_frame(packet)) key = Entry::kClosed;
    if (key == Entry::kNone) ++packets_before;
    return key == Entry::kNone;
  });

  if (demuxer.is_stopped()) return;

  std::int64_t lost = 0;
  if (key != Entry::kNone)
    lost += demuxer.leave_out(std::vector(packets_before, Demuxer::Fate::kDropped));
  if (key != Entry::kClosed) lost += demuxer.leave_out(DecodingTrial(demuxer, video).fates());
  if (lost > 0) {
    log::warn("{}: a recording starts in mid-GOP, so {} cannot be decoded, and will be left out",
              demuxer.path().string(), text::counted(lost, "picture"));
  } else if (key == Entry::kNone && packets_before > 0) {
    log::warn("{}: no key frame was found, so the first frames may be incomplete",
              demuxer.path().string());
  }
}

std::optional<std::int64_t> find_first_pts(Demuxer& demuxer) {
  std::optional<std::int64_t> first;
  int seen = 0;
  demuxer.look_ahead([&](const AVPacket& packet) {
    if (!is_shown(packet)) return true;
    if (packet.pts == AV_NOPTS_VALUE) return first && ++seen <= kMostReorderedFrames;
    first = std::min(first.value_or(kNever), packet.pts);
    return packet.dts < *first && ++seen <= kMostReorderedFrames;
  });
  return first;
}

}  // namespace framepipe::decode
