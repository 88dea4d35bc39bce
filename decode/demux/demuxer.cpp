#include "decode/demux/demuxer.h"

extern "C" {
#include <libavutil/opt.h>
}

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <span>
#include <utility>
#include "core/log.h"
#include "decode/demux/photo.h"
#include "decode/demux/sequence.h"
#include "decode/demux/ticks.h"
#include "decode/limits.h"
#include "framepipe/error.h"
#include "media/call_scope.h"
#include "media/mp4_box.h"

namespace framepipe::decode {
namespace {

std::vector<std::filesystem::path> sequence_of(const std::string& path) {
  if (is_network_address(path)) return {};
  auto by_number = list_sequence(path);
  if (by_number.empty()) return {};

  const std::int64_t first = by_number.begin()->first;
  const std::int64_t last = by_number.rbegin()->first;
  if (const std::int64_t missing = last - first + 1 - std::ssize(by_number); missing > 0) {
    log::warn("{}: {} of the numbers from {} to {} have no file; the rest follow without a gap",
              path, missing, first, last);
  }
  std::vector<std::filesystem::path> files;
  files.reserve(by_number.size());
  for (auto& entry : by_number) files.push_back(std::move(entry.second));
  return files;
}

AVStream* main_video(const AVFormatContext& context) {
  for (AVStream* stream : std::span(context.streams, context.nb_streams)) {
    if (stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
        (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) == 0) {
      check_frame_size(stream->codecpar->width, stream->codecpar->height);
      return stream;
    }
  }
  return nullptr;
}

/// Fills in what headers leave out, by decoding a little of each track but `known`.
void study_tracks(AVFormatContext& context, const AVStream* known) {
  constexpr int kMostPixels = 8192 * 8192;  // nothing has checked these frames' size yet
  std::vector<AVDictionary*> options(context.nb_streams);
  for (AVDictionary*& entries : options) av_dict_set_int(&entries, "max_pixels", kMostPixels, 0);
  if (known != nullptr) av_dict_set(&options[known->index], "skip_frame", "all", 0);
  avformat_find_stream_info(&context, options.data());  // a track that it fails on may not matter
  for (AVDictionary*& entries : options) av_dict_free(&entries);
}

/// An MP4's fragments are in no index, so only the size that the last one claims shows a cut.
bool ends_inside_fragment(AVIOContext& io) {
  const std::int64_t file_size = avio_size(&io);
  bool has_fragments = false;
  for (std::int64_t start = 0; start + media::BoxHeader::kShortBytes <= file_size &&
                               avio_seek(&io, start, SEEK_SET) >= 0;) {
    std::array<std::uint8_t, media::BoxHeader::kLongBytes> bytes{};
    avio_read(&io, bytes.data(), bytes.size());
    const std::optional<media::BoxHeader> box = media::parse_box_header(as_text(bytes));
    if (!box) return false;
    has_fragments |= box->type == "moof";
    if (std::cmp_greater(box->box_bytes, file_size - start))
      return box->type == "moof" || (has_fragments && box->type == "mdat");
    start += static_cast<std::int64_t>(box->box_bytes);
  }
  return false;
}

/// So that sums and differences of timestamps cannot overflow.
void drop_absurd_times(AVPacket& packet) {
  for (std::int64_t* time : {&packet.pts, &packet.dts})
    if (*time <= -kNever || *time >= kNever) *time = AV_NOPTS_VALUE;
  if (packet.duration < 0 || packet.duration >= kNever) packet.duration = 0;
}

}  // namespace

void SpliceMender::mend(AVPacket& packet, AVRational time_base) {
  constexpr AVRational kMicroseconds{1, 1'000'000};
  constexpr std::int64_t kJitter = 200'000;
  if (due_time(packet) == AV_NOPTS_VALUE) return;
  const std::int64_t due = rescale(due_time(packet), time_base, kMicroseconds);

  TrackClock& track =
      tracks_.try_emplace(packet.stream_index, TrackClock{piece_offsets_.size() - 1, due})
          .first->second;
  if (due < track.last - kJitter) {
    if (track.piece + 1 == piece_offsets_.size())
      piece_offsets_.push_back(std::min(end_ - due, kNever));
    track.piece = piece_offsets_.size() - 1;
  }
  track.last = due;

  shift(packet, rescale(piece_offsets_[track.piece], kMicroseconds, time_base));
  const std::int64_t end = std::max(packet.pts, packet.dts) + packet.duration;
  end_ = std::max(end_, rescale(end, time_base, kMicroseconds));
}

Demuxer::Demuxer(const InputOptions& options)
    : on_stop_(options.stop, [this] { stop(); }),
      path_(options.path),
      sequence_(sequence_of(options.path)),
      container_(sequence_.empty() ? options.path : sequence_.front().string(), stop_.get_token()) {
  find_video();
  if (container_.is_image_file()) {
    video_->avg_frame_rate = video_->r_frame_rate = av_d2q(options.sequence_fps, 100'000);
    video_->time_base = av_inv_q(video_->avg_frame_rate);
    const std::int64_t count = is_photo() ? 1 : std::ssize(sequence_);
    index_ = {count, count, count};
  } else if (!sequence_.empty()) {
    throw Error(fmt::format("{} is not an image", sequence_.front().filename().string()));
  } else if (container_.is("mov") && video_->nb_frames > 0) {
    // Fragments may follow, which this does not count: the index is a lower bound.
    index_ = summarize_index(avformat_index_get_entries_count(video_));
  }
  if (video_->time_base.num <= 0 || video_->time_base.den <= 0)
    throw Error("its video has no valid time scale");
}

void Demuxer::find_video() {
  AVFormatContext& context = container_.context();
  // An MP4's header has all that is needed here, and each 4K frame decoded is a tenth of a second.
  const AVStream* listed = main_video(context);
  const av::CallScope scope(&context);
  if (!container_.is_image_file()) study_tracks(context, container_.is("mov") ? listed : nullptr);
  // The packets read meanwhile come again, but not the complaints about them.
  early_fault_ = scope.logged_error();
  if (context.pb != nullptr) early_fault_end_ = avio_tell(context.pb);
  video_ = main_video(context);
  if (video_ == nullptr) throw Error("it holds no video");
}

IndexSummary Demuxer::summarize_index(int entries) const {
  IndexSummary summary{.packets = entries};
  for (int position = 0; position < entries; ++position) {
    const int flags = avformat_index_get_entry(video_, position)->flags;
    summary.shown += (flags & AVINDEX_DISCARD_FRAME) == 0 ? 1 : 0;
    summary.key_frames += (flags & AVINDEX_KEYFRAME) != 0 ? 1 : 0;
  }
  return summary;
}

std::optional<Demuxed> Demuxer::read() {
  if (ahead_.empty()) return fetch();
  Demuxed item = std::move(ahead_.front());
  ahead_.pop_front();
  return item;
}

void Demuxer::look_ahead(const std::function<bool(const AVPacket&)>& visit) {
  constexpr std::size_t kMostBytes = std::size_t{128} << 20;
  constexpr std::size_t kMostPackets = 20'000;
  std::size_t bytes = 0;
  for (std::size_t position = 0; position < kMostPackets && bytes < kMostBytes; ++position) {
    if (position == ahead_.size()) {
      std::optional<Demuxed> item = fetch();
      if (!item) return;
      ahead_.push_back(std::move(*item));
    }
    const Demuxed& item = ahead_[position];
    if (is_video(item) && !visit(*item.packet)) return;
    if (item.packet) bytes += item.packet->size;
  }
}

std::optional<Demuxed> Demuxer::fetch() {
  if (ended_ || stop_.stop_requested()) return std::nullopt;
  std::optional<Demuxed> item = container_.is_image_file() ? read_next_image() : read_next_packet();
  // A read that was interrupted looks like a cut file.
  return stop_.stop_requested() ? std::nullopt : std::move(item);
}

std::optional<Demuxed> Demuxer::read_next_image() {
  if (next_image_ == index_->packets) return std::nullopt;
  const std::int64_t number = next_image_++;
  const std::filesystem::path& path = is_photo() ? path_ : sequence_[number];
  Demuxed item;
  try {
    item.packet = read_image(path);
  } catch (const Error& error) {
    item.fault = error.what();
    return item;
  }
  item.packet->pts = item.packet->dts = number;
  item.packet->duration = 1;
  if (is_cut_jpeg(av::bytes_of(*item.packet)))
    item.fault = fmt::format("{} is cut short", path.filename().string());
  return item;
}

std::optional<Demuxed> Demuxer::read_next_packet() {
  constexpr int kMostFailuresInARow = 64;
  AVFormatContext& context = container_.context();
  av::Packet packet = av::make_packet();
  const av::CallScope scope(&context);
  const int status = av_read_frame(&context, packet.get());
  Demuxed item{.fault = scope.logged_error()};
  if (item.fault.empty() && (status < 0 || packet->pos >= early_fault_end_))
    item.fault = std::exchange(early_fault_, "");

  if (status < 0) {
    ended_ = status != AVERROR_INVALIDDATA || ++failures_in_a_row_ == kMostFailuresInARow;
    if (status == AVERROR_EOF && ends_in_mid_packet()) item.fault = "it is cut short";
    if (status != AVERROR_EOF && item.fault.empty()) item.fault = av::error_text(status);
    if (item.fault.empty()) return std::nullopt;
    return item;
  }
  failures_in_a_row_ = 0;
  packets_end_ = packet->pos + packet->size;
  drop_absurd_times(*packet);
  if ((context.iformat->flags & AVFMT_TS_DISCONT) != 0)
    splices_.mend(*packet, context.streams[packet->stream_index]->time_base);
  if (reveals_corruption(*packet)) item.fault = "a packet is cut short or corrupt";
  item.packet = std::move(packet);
  return item;
}

/// A transport stream also flags the last packets before a place where two whole recordings were
/// joined. So there, a flag counts only if no key frame follows at once.
bool Demuxer::reveals_corruption(const AVPacket& packet) {
  constexpr int kPacketsOfDoubt = 3;
  const bool is_flagged = (packet.flags & AV_PKT_FLAG_CORRUPT) != 0;
  if (!container_.is("mpegts")) return is_flagged;
  if (packet.stream_index != video_->index) return false;
  if ((packet.flags & AV_PKT_FLAG_KEY) != 0) doubt_left_ = 0;
  if (doubt_left_ > 0) return --doubt_left_ == 0;
  if (is_flagged) doubt_left_ = kPacketsOfDoubt;
  return false;
}

/// For the formats that have no index, and whose demuxers take a cut for the end.
bool Demuxer::ends_in_mid_packet() const {
  const AVFormatContext& context = container_.context();
  if (container_.is("yuv4mpegpipe")) return avio_tell(context.pb) > packets_end_;
  if (container_.is("mov")) {
    return context.pb->seekable != 0 && !is_network_address(path_) &&
           ends_inside_fragment(*context.pb);
  }
  std::int64_t packet_size = 0;
  return container_.is("mpegts") && context.pb->seekable != 0 &&
         av_opt_get_int(context.priv_data, "ts_packetsize", 0, &packet_size) >= 0 &&
         packet_size > 0 && avio_size(context.pb) % packet_size != 0;
}

bool Demuxer::jump_to(std::int64_t timestamp) {
  if (av_seek_frame(&container_.context(), video_->index, timestamp, AVSEEK_FLAG_BACKWARD) < 0)
    return false;
  ahead_.clear();
  ended_ = false;
  return true;
}

IndexSummary Demuxer::seek_before(std::int64_t pts,
                                  const std::function<bool(const AVPacket&)>& can_start) {
  if (container_.is_image_file()) {
    ahead_.clear();
    next_image_ = std::min(pts, index_->packets);
    return {next_image_, next_image_, next_image_};
  }
  // With entries beyond the header's count, the file has fragments or repeats frames.
  if (!index_ || index_->packets > video_->nb_frames || container_.context().pb->seekable == 0)
    return {};

  // The margin covers frames that are stored out of order.
  const std::int64_t target = pts - first_tick_at(1, video_->time_base);
  const int latest = av_index_search_timestamp(video_, target, AVSEEK_FLAG_BACKWARD);
  if (latest <= 0 || !jump_to(target)) return {};
  int landed = -1;
  look_ahead([&](const AVPacket& packet) {
    if (packet.pts > pts || !can_start(packet)) return false;
    for (int entry = latest; entry >= 0 && landed < 0; --entry)
      if (avformat_index_get_entry(video_, entry)->pos == packet.pos) landed = entry;
    return false;
  });
  if (landed >= 0) return summarize_index(landed);
  if (!jump_to(avformat_index_get_entry(video_, 0)->timestamp) && !stop_.stop_requested())
    throw Error("could not go back to the start of the input");
  return {};
}

}  // namespace framepipe::decode
