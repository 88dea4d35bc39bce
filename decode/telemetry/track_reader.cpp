#include "decode/telemetry/track_reader.h"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <optional>
#include <span>
#include <utility>

#include "core/bytes.h"
#include "decode/demux/clock_mender.h"
#include "decode/demux/container_reader.h"
#include "decode/timeline/frame_places.h"
#include "framepipe/error.h"
#include "media/call_scope.h"

namespace framepipe::decode::telemetry {
namespace {

/// An MP4's subtitle is its length in two bytes, its text, then its styles.
std::string_view text_of_mp4_subtitle(std::string_view bytes) {
  if (bytes.size() < 2) return {};
  return bytes.substr(2, big_endian(bytes.substr(0, 2)));
}

class PayloadCollector {
 public:
  PayloadCollector(const AVFormatContext& context, const TrackPlace& place)
      : track_(*context.streams[place.index]),
        video_(*context.streams[place.video_index]),
        origin_(place.origin) {}

  void take(const AVPacket& packet) {
    if (packet.stream_index == video_.index) places_.add(packet);
    if (packet.stream_index == track_.index) add(packet);
    place_waiting();
  }

  std::vector<Payload> finish() && {
    places_.finish();
    place_waiting();
    return std::move(payloads_);
  }

 private:
  void add(const AVPacket& packet) {
    std::string_view bytes = as_text(av::bytes_of(packet));
    if (track_.codecpar->codec_id == AV_CODEC_ID_MOV_TEXT) bytes = text_of_mp4_subtitle(bytes);
    total_ += sizeof(Payload) + bytes.size();
    if (total_ > kMaxTelemetryBytes) throw Error("it is too large to be telemetry");
    if (packet.pts != AV_NOPTS_VALUE) {
      const double tick = av_q2d(track_.time_base);
      payloads_.push_back({static_cast<double>(packet.pts) * tick - origin_,
                           static_cast<double>(packet.duration) * tick, std::string(bytes)});
    } else if (packet.pos >= 0) {
      waiting_.emplace_back(packet.pos, bytes);
    }
  }

  void place_waiting() {
    for (; !waiting_.empty(); waiting_.pop_front()) {
      auto& [position, bytes] = waiting_.front();
      const std::optional<std::int64_t> time = places_.time_at(position);
      if (!time) return;
      payloads_.push_back(
          {static_cast<double>(*time) * av_q2d(video_.time_base) - origin_, 0, std::move(bytes)});
    }
  }

  const AVStream& track_;
  const AVStream& video_;
  double origin_;
  FramePlaces places_;
  std::deque<std::pair<std::int64_t, std::string>> waiting_;  ///< with no time but their place
  std::vector<Payload> payloads_;
  std::size_t total_ = 0;
};

}  // namespace

std::vector<Payload> read_track(const TrackPlace& place, const std::stop_token& stop) {
  std::error_code ignored;
  if (place.path == "-" || !std::filesystem::is_regular_file(place.path, ignored))
    throw Error("positions can be read only from a file, not from a pipe or an address");
  const av::CallScope scope;
  const ContainerReader container(place.path, stop);
  AVFormatContext& context = container.context();
  if (std::max(place.index, place.video_index) >= static_cast<int>(context.nb_streams))
    throw Error("the file has changed since it was opened");

  // A transport stream's packets get their times as the frames do, so there the video is read too.
  const bool needs_video = container.transport() != nullptr;
  for (AVStream* stream : std::span(context.streams, context.nb_streams)) {
    stream->discard =
        needs_video || stream->index == place.index ? AVDISCARD_DEFAULT : AVDISCARD_ALL;
  }
  ClockMender::Reader read = [&]() -> std::optional<Demuxed> {
    av::Packet packet = av::make_packet();
    if (av_read_frame(&context, packet.get()) < 0) return std::nullopt;
    return Demuxed{std::move(packet)};
  };
  std::optional<ClockMender> clock;
  if (needs_video) {
    clock.emplace(ClockMender::Setup{.context = context,
                                     .video = *context.streams[place.video_index],
                                     .transport = container.transport(),
                                     .closes_gaps = true,
                                     .read = read});
  }
  PayloadCollector collector(context, place);
  while (const std::optional<Demuxed> item = clock ? clock->next() : read())
    collector.take(*item->packet);
  return std::move(collector).finish();
}

}  // namespace framepipe::decode::telemetry
