#include "decode/demux/demuxer.h"

#include <fmt/core.h>
#include <algorithm>
#include <set>
#include <span>
#include <utility>
#include "core/address.h"
#include "core/log.h"
#include "core/stopwatch.h"
#include "decode/demux/entry_points.h"
#include "decode/demux/playing_time.h"
#include "decode/demux/sequence.h"
#include "decode/demux/ticks.h"
#include "decode/limits.h"
#include "framepipe/error.h"
#include "media/call_scope.h"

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

/// Any file that comes before it is damage, as it would be later in the sequence.
std::filesystem::path first_readable(const std::vector<std::filesystem::path>& files) {
  const auto found = std::find_if(files.begin(), files.end(), [](const auto& file) {
    try {
      return read_image(file, 1) != nullptr;
    } catch (const Error&) {
      return false;
    }
  });
  return found != files.end() ? *found : files.front();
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

/// So that sums and differences of timestamps cannot overflow.
void drop_absurd_times(AVPacket& packet) {
  for (std::int64_t* time : {&packet.pts, &packet.dts})
    if (*time <= -kNever || *time >= kNever) *time = AV_NOPTS_VALUE;
  if (packet.duration < 0 || packet.duration >= kNever) packet.duration = 0;
}

void apply(Demuxer::Fate fate, Demuxed& item) {
  if (fate == Demuxer::Fate::kHidden) item.packet->flags |= AV_PKT_FLAG_DISCARD;
  if (fate == Demuxer::Fate::kDropped) item.packet.reset();
}

/// A web server need not give a download's size, and a download must lose no frame and must not be
/// fetched twice. So what comes from one is a feed only if the user says so.
bool may_be_feed(const InputOptions& options) {
  return options.live.latency == Latency::kLow ||
         (is_network_address(options.path) && !address_scheme(options.path).starts_with("http"));
}

/// MPEG's transport and program streams.
bool is_mpeg_stream(const ContainerReader& container) {
  return container.is("mpegts") || container.is("mpeg");
}

}  // namespace

void log_idle_end(const std::string& name, double seconds) {
  log::info("{}: no frame has come for {:g} s, so the run ends", name, seconds);
}

Demuxer::Demuxer(const InputOptions& options, double patience)
    : on_stop_(options.stop, [this] { stop(); }),
      path_(is_network_address(options.path) ? shown_name(options.path) : options.path),
      sequence_(sequence_of(options.path)),
      container_(sequence_.empty() ? options.path : first_readable(sequence_).string(),
                 stop_.get_token(), std::bind_front(&Inventory::watcher_for, &inventory_), patience,
                 may_be_feed(options) && options.live.latency != Latency::kNormal),
      is_feed_(looks_like_feed(options)),
      is_live_(is_feed_ && options.live.latency != Latency::kNormal),
      longest_silence_(options.live.idle_timeout.value_or(av::Interrupt::kNoLimit)) {
  if (container_.is_file()) longest_silence_ = av::Interrupt::kNoLimit;
  if (is_live_ && is_network_address(options.path))
    longest_silence_ = std::min(longest_silence_, kLongestSilence);
  inventory_.take_stock(container_.context(), !options.trim.is_whole());
  find_video();
  if (container_.is_image_file()) {
    video_->avg_frame_rate = video_->r_frame_rate =
        av_d2q(options.sequence_fps.value_or(kDefaultFps), 100'000);
    video_->time_base = av_inv_q(video_->avg_frame_rate);
    const std::int64_t count = is_photo() ? 1 : std::ssize(sequence_);
    index_ = {count, count, count};
  } else if (!sequence_.empty()) {
    throw Error(fmt::format("{} is not an image", first_readable(sequence_).filename().string()));
  } else if (container_.is("mov") && video_->nb_frames > 0) {
    // Fragments may follow, which this does not count: the index is a lower bound.
    index_ = summarize_index(avformat_index_get_entries_count(video_));
  }
  if (video_->time_base.num <= 0 || video_->time_base.den <= 0)
    throw Error("its video has no valid time scale");

  if (container_.is("mov") && container_.is_file()) fragments_.emplace(container_);
  if (!is_live_ && (container_.context().iformat->flags & AVFMT_TS_DISCONT) != 0) {
    clock_.emplace(ClockMender::Setup{.context = container_.context(),
                                      .video = *video_,
                                      .transport = container_.transport(),
                                      .closes_gaps = is_mpeg_stream(container_),
                                      .name = path_,
                                      .read = [this] { return read_finished_packet(); }});
  }
}

bool Demuxer::looks_like_feed(const InputOptions& options) const {
  const AVStream* listed = main_video(container_.context());
  const bool lists_frames = container_.is("mov") && listed != nullptr && listed->nb_frames > 0;
  if (container_.is_file() || container_.is_download() || container_.holds_images() || lists_frames)
    return false;
  // Only a camera sends JPEGs that each replace the last.
  return may_be_feed(options) || (is_network_address(options.path) && container_.is("mpjpeg"));
}

void Demuxer::find_video() {
  AVFormatContext& context = container_.context();
  constexpr int kProbeSeconds = 1;
  if (is_live_) {
    // The probe ends sooner if every track has shown itself. What it reads is kept.
    context.max_analyze_duration = std::int64_t{kProbeSeconds} * AV_TIME_BASE;
    context.fps_probe_size = 10;
  }
  container_.interrupt().allow(longest_silence_ + context.max_analyze_duration / 1e6);
  // An MP4's header has all that is needed here, and each 4K frame decoded is a tenth of a second.
  const AVStream* listed = main_video(context);
  av::CallScope scope(&context);
  scope.mute();  // FFmpeg complains of the frames that it is told to skip
  if (!container_.is_image_file()) study_tracks(context, container_.is("mov") ? listed : nullptr);
  // The packets read meanwhile come again, but not the complaints about them.
  early_fault_ = scope.logged_error();
  if (context.pb != nullptr) early_fault_end_ = avio_tell(context.pb);
  video_ = main_video(context);
  if (video_ == nullptr) throw Error("it holds no video");
  video_index_ = video_->index;
  if (container_.interrupt().has_expired()) end_ = End::kSilent;
}

IndexSummary Demuxer::summarize_index(int entries) const {
  IndexSummary summary{.packets = entries};
  for (int position = 0; position < entries; ++position) {
    const AVIndexEntry& entry = *avformat_index_get_entry(video_, position);
    const bool is_shown = (entry.flags & AVINDEX_DISCARD_FRAME) == 0 && !fates_.contains(entry.pos);
    summary.shown += is_shown ? 1 : 0;
    summary.empty += is_shown && entry.size == 0 ? 1 : 0;
    summary.key_frames += (entry.flags & AVINDEX_KEYFRAME) != 0 ? 1 : 0;
  }
  return summary;
}

std::optional<double> Demuxer::estimate_frames(double rate, std::int64_t first_pts) const {
  if (index_) return static_cast<double>(index_->shown);
  std::optional<double> seconds;
  if (is_mpeg_stream(container_) && container_.is_file() && path_ != "-")
    seconds = playing_time_across_jumps(path_, *video_, stop_.get_token());
  if (!seconds && video_->duration > 0) {
    // The duration counts from the first packet's time, which need not be the earliest.
    const auto time_of = [&](std::int64_t ticks) { return to_seconds(ticks, video_->time_base); };
    if (left_out_ > 0 && video_->start_time != AV_NOPTS_VALUE)
      return (time_of(video_->start_time) + time_of(video_->duration) - time_of(first_pts)) * rate;
    seconds = time_of(video_->duration);
  }
  if (const std::int64_t whole = container_.context().duration; !seconds && whole > 0)
    seconds = to_seconds(whole, {1, AV_TIME_BASE});
  if (!seconds) return std::nullopt;
  return *seconds * rate - static_cast<double>(left_out_);
}

std::optional<Demuxed> Demuxer::read() {
  if (ahead_.empty()) return fetch();
  Demuxed item = std::move(ahead_.front());
  ahead_.pop_front();
  return item;
}

bool Demuxer::take_join() {
  if (ahead_.empty()) {
    std::optional<Demuxed> item = fetch();
    if (!item) return false;
    ahead_.push_back(std::move(*item));
  }
  return std::exchange(ahead_.front().follows_join, false);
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

std::int64_t Demuxer::leave_out(const std::vector<Fate>& fates) {
  std::int64_t lost = 0;
  auto item = ahead_.begin();
  for (const Fate fate : fates) {
    while (!is_video(*item)) ++item;
    if (fate != Fate::kKept) {
      lost += is_shown(*item->packet) ? 1 : 0;
      has_hidden_ |= fate == Fate::kHidden;
      if (index_) fates_[item->packet->pos] = fate;
      apply(fate, *item);
    }
    ++item;
  }
  left_out_ += lost;
  if (index_) index_->shown -= lost;
  return lost;
}

bool Demuxer::lists_as_first_key_frame(const AVPacket& packet) const {
  // The other formats' indexes only repeat what FFmpeg has found in the packets.
  const AVIndexEntry* first = avformat_index_get_entry(video_, 0);
  if (first == nullptr || (first->flags & AVINDEX_KEYFRAME) == 0) return false;
  return container_.is("mov") ? first->pos == packet.pos
                              : container_.is("matroska") && first->timestamp == packet.pts;
}

std::optional<Demuxed> Demuxer::fetch() {
  if (stop_.stop_requested()) return std::nullopt;
  std::optional<Demuxed> item = container_.is_image_file() ? read_next_image()
                                : clock_                   ? clock_->next()
                                                           : read_finished_packet();
  if (item && item->packet && reveals_corruption(*item))
    item->fault = "a packet is cut short or corrupt";
  if (has_jumped_ && item && is_video(*item)) {
    if (const auto fate = fates_.find(item->packet->pos); fate != fates_.end())
      apply(fate->second, *item);
  }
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
  return item;
}

/// Returns FFmpeg's status. When the time is up, FFmpeg first gives the packets that it holds.
int Demuxer::read_in_time(AVPacket& packet) {
  if (fragments_) return fragments_->read(packet);
  if (longest_silence_ == av::Interrupt::kNoLimit)
    return av_read_frame(&container_.context(), &packet);
  container_.interrupt().allow(end_ == End::kSilent ? 0 : longest_silence_ - silence_);
  const Stopwatch wait;
  const int status = av_read_frame(&container_.context(), &packet);
  if (container_.interrupt().has_expired()) end_ = End::kSilent;
  silence_ = status >= 0 && packet.stream_index == video_index_ ? 0 : silence_ + wait.seconds();
  return status;
}

std::optional<Demuxed> Demuxer::read_next_packet() {
  constexpr int kMostFailuresInARow = 64;
  if (ended_) return std::nullopt;
  AVFormatContext& context = container_.context();
  av::Packet packet = av::make_packet();
  av::CallScope scope(&context);
  scope.mute([this](const void*) { return stop_.stop_requested(); });
  const int status = read_in_time(*packet);
  Demuxed item{.fault = scope.logged_error(), .arrival = is_live_ ? steady_seconds() : 0};
  if (item.fault.empty() && (status < 0 || packet->pos >= early_fault_end_))
    item.fault = std::exchange(early_fault_, "");

  // RTMP and SRT report a sender's leaving as an error of input or output.
  const bool has_left = is_live_ && (status == AVERROR_EOF || status == AVERROR(EIO));
  if (status < 0 && (has_left || end_ == End::kSilent)) {
    ended_ = true;
    if (!is_live_) log_idle_end(path_, longest_silence_);
    if (status == AVERROR_EOF && end_ != End::kSilent && ends_in_mid_packet())
      return Demuxed{.fault = "it is cut short", .arrival = item.arrival};
    return std::nullopt;
  }
  if (status < 0) {
    ended_ = status != AVERROR_INVALIDDATA || ++failures_in_a_row_ == kMostFailuresInARow;
    if (ended_ && status != AVERROR_EOF) end_ = End::kBroken;
    if (status == AVERROR_EOF) note_end(item.fault);
    if (status != AVERROR_EOF && item.fault.empty()) item.fault = av::error_text(status);
    if (item.fault.empty()) return std::nullopt;
    return item;
  }
  failures_in_a_row_ = 0;
  packets_end_ = packet->pos + packet->size;
  drop_absurd_times(*packet);
  inventory_.inspect(*packet, context, *video_);
  item.packet = std::move(packet);
  return item;
}

/// The end of a file that is still being written may be anywhere, and is no damage.
std::optional<Demuxed> Demuxer::read_finished_packet() {
  constexpr std::size_t kLongestTail = 1024;
  while (tail_.empty()) {
    std::optional<Demuxed> item = read_next_packet();
    const AVIOContext* io = container_.context().pb;
    if (!item || io == nullptr || io->eof_reached == 0 || io->error < 0 || !container_.has_grown())
      return item;
    // Only now does FFmpeg give the last packets of a transport stream's tracks.
    do {
      tail_.push_back(std::move(*item));
    } while (container_.transport() != nullptr && tail_.size() < kLongestTail &&
             (item = read_next_packet()));
    leave_out_unfinished();
  }
  Demuxed item = std::move(tail_.front());
  tail_.pop_front();
  return item;
}

void Demuxer::leave_out_unfinished() {
  const bool is_cut = container_.transport() != nullptr && ends_in_mid_packet();
  std::set<int> tracks_seen;
  for (std::size_t at = tail_.size(); at-- > 0;) {
    av::Packet& packet = tail_[at].packet;
    if (packet == nullptr) continue;
    const bool ends_track = tracks_seen.insert(packet->stream_index).second;
    if (ends_track && (is_cut || (packet->flags & AV_PKT_FLAG_CORRUPT) != 0)) packet.reset();
  }
  if (std::erase_if(tail_, [](const Demuxed& item) { return !item.packet; }) > 0)
    warn_of_unfinished_end();
}

void Demuxer::warn_of_unfinished_end() {
  if (!std::exchange(has_warned_of_growth_, true))
    log::warn("{}: it is still being written, so its unfinished end is left out", path_.string());
}

/// A transport stream also flags the last packets before a place where two recordings were joined.
/// So there, a flag counts only if neither a jump nor a key frame follows at once.
bool Demuxer::reveals_corruption(const Demuxed& item) {
  constexpr int kPacketsOfDoubt = 3;
  const AVPacket& packet = *item.packet;
  const bool is_flagged = (packet.flags & AV_PKT_FLAG_CORRUPT) != 0;
  if (!container_.is("mpegts")) return is_flagged;
  if (packet.stream_index != video_->index) return false;
  if ((packet.flags & AV_PKT_FLAG_KEY) != 0 || item.follows_jump) doubt_left_ = 0;
  if (doubt_left_ > 0) return --doubt_left_ == 0;
  if (is_flagged) doubt_left_ = kPacketsOfDoubt;
  return false;
}

void Demuxer::note_end(std::string& fault) {
  if (ends_in_mid_packet()) fault = "it is cut short";
  if (!container_.has_grown()) return;
  if (!std::exchange(fault, "").empty()) warn_of_unfinished_end();
  log::info("{}: it grew while it was read; whatever is added from now on is left out",
            path_.string());
}

/// For the formats that have no index, and whose demuxers take a cut for the end.
bool Demuxer::ends_in_mid_packet() const {
  if (container_.is("yuv4mpegpipe")) return avio_tell(container_.context().pb) > packets_end_;
  if (fragments_) return fragments_->ends_inside_fragment();
  return container_.transport() != nullptr && container_.transport()->ends_in_mid_packet();
}

bool Demuxer::jump_to(std::int64_t timestamp, int flags) {
  if (av_seek_frame(&container_.context(), video_->index, timestamp, flags) < 0) return false;
  has_jumped_ = true;
  ahead_.clear();
  tail_.clear();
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
  if (!index_ || index_->packets > video_->nb_frames || container_.context().pb->seekable == 0 ||
      (fragments_ && fragments_->has_reopened())) {
    return {};
  }

  // The margin covers frames that are stored out of order.
  const std::int64_t target = pts - first_tick_at(1, video_->time_base);
  const int latest = av_index_search_timestamp(video_, target, AVSEEK_FLAG_BACKWARD);
  if (latest <= 0 || !jump_to(target, AVSEEK_FLAG_BACKWARD)) return {};
  int landed = -1;
  look_ahead([&](const AVPacket& packet) {
    if (packet.pts > pts || !can_start(packet)) return false;
    for (int entry = latest; entry >= 0 && landed < 0; --entry)
      if (avformat_index_get_entry(video_, entry)->pos == packet.pos) landed = entry;
    return false;
  });
  if (landed >= 0) return summarize_index(landed);
  const std::int64_t start = avformat_index_get_entry(video_, 0)->timestamp;
  if (!jump_to(start, AVSEEK_FLAG_BACKWARD | AVSEEK_FLAG_ANY) && !stop_.stop_requested())
    throw Error("could not go back to the start of the input");
  return {};
}

}  // namespace framepipe::decode
