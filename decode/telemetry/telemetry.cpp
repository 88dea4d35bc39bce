#include "decode/telemetry/telemetry.h"

#include <memory>
#include <mutex>
#include <span>
#include <utility>

#include "core/bytes.h"
#include "core/calendar.h"
#include "core/file.h"
#include "core/line_reader.h"
#include "core/log.h"
#include "core/text.h"
#include "decode/demux/container_reader.h"
#include "decode/telemetry/gpmd.h"
#include "decode/telemetry/srt.h"
#include "framepipe/error.h"
#include "media/call_scope.h"

namespace framepipe::decode::telemetry {
namespace {

/// Several hours of the wordiest sidecar or track.
constexpr std::size_t kMaxTelemetryBytes = std::size_t{512} << 20;

struct LogSource {
  std::string name;
  std::function<FlightLog()> read;
};

bool is_gpmd_track(const media::Track& track) {
  return track.kind == media::TrackKind::kData &&
         track.codec->codec_tag == MKTAG('g', 'p', 'm', 'd');
}

bool is_text_track(const media::Track& track) {
  return av::is_text_subtitle(track.codec->codec_id);
}

/// An MP4's subtitle is its length in two bytes, its text, then its styles.
std::string_view text_of_mp4_subtitle(std::string_view bytes) {
  if (bytes.size() < 2) return {};
  return bytes.substr(2, big_endian(bytes.substr(0, 2)));
}

/// Opens the file again, since a frame needs the fix after it too. An MP4's index lets this skip
/// the video.
std::vector<Payload> read_track(const std::string& path, int index, double origin,
                                const std::stop_token& stop) {
  std::error_code ignored;
  if (path == "-" || !std::filesystem::is_regular_file(path, ignored))
    throw Error("positions can be read only from a file, not from a pipe or an address");
  const av::CallScope scope;
  const ContainerReader container(path, stop);
  AVFormatContext& context = container.context();
  for (AVStream* stream : std::span(context.streams, context.nb_streams))
    stream->discard = stream->index == index ? AVDISCARD_DEFAULT : AVDISCARD_ALL;

  std::vector<Payload> payloads;
  std::size_t total = 0;
  for (const av::Packet packet = av::make_packet(); av_read_frame(&context, packet.get()) >= 0;
       av_packet_unref(packet.get())) {
    if (packet->stream_index != index || packet->pts == AV_NOPTS_VALUE) continue;
    const AVStream& stream = *context.streams[index];
    std::string_view bytes = as_text(av::bytes_of(*packet));
    if (stream.codecpar->codec_id == AV_CODEC_ID_MOV_TEXT) bytes = text_of_mp4_subtitle(bytes);
    total += sizeof(Payload) + bytes.size();
    if (total > kMaxTelemetryBytes) throw Error("it is too large to be telemetry");
    const double tick = av_q2d(stream.time_base);
    payloads.push_back({static_cast<double>(packet->pts) * tick - origin,
                        static_cast<double>(packet->duration) * tick, std::string(bytes)});
  }
  return payloads;
}

FlightLog read_srt(const std::filesystem::path& path) {
  checked_file_size(path, kMaxTelemetryBytes);
  const InputFile file(path);
  return parse_srt(LineReader(file));
}

std::vector<LogSource> log_sources(const media::Recording& recording, double origin,
                                   const std::stop_token& stop) {
  std::vector<LogSource> sources;
  for (const std::filesystem::path& path : recording.sidecars) {
    if (text::lower_extension(path) == ".srt")
      sources.push_back({path.string(), [path] { return read_srt(path); }});
  }
  const auto add_tracks = [&](bool (*suits)(const media::Track&),
                              FlightLog (*parse)(std::span<const Payload>)) {
    for (const media::Track& track : recording.other_tracks) {
      if (!suits(track)) continue;
      sources.push_back({fmt::format("{}, stream {}", recording.path, track.index),
                         [=, path = recording.path, index = track.index] {
                           return parse(read_track(path, index, origin, stop));
                         }});
    }
  };
  add_tracks(is_gpmd_track, parse_gpmd);
  add_tracks(is_text_track, parse_subtitles);
  return sources;
}

FlightLog read_and_warn(const LogSource& source) {
  FlightLog flight;
  try {
    flight = source.read();
  } catch (const Error& error) {
    flight.add_problem(error.what());
  }
  for (const std::string& problem : flight.problems()) log::warn("{}: {}", source.name, problem);
  if (const std::size_t more = flight.problem_count() - flight.problems().size(); more > 0)
    log::warn("{}: and {} more such faults", source.name, more);
  return flight;
}

FlightLog best_log(const std::vector<LogSource>& sources, std::optional<double> created) {
  FlightLog best;
  for (const LogSource& source : sources) {
    FlightLog flight = read_and_warn(source);
    if (flight.has_positions() || !best.has_clock()) std::swap(best, flight);
    best.adopt_camera(flight);
    if (best.has_positions()) break;
  }
  if (!best.has_clock() && created) best.add_clock(0, *created, true);
  return best;
}

}  // namespace

std::function<media::Fix(double seconds)> make_locator(const media::Recording& recording,
                                                       double first_frame_seconds,
                                                       const std::stop_token& stop) {
  const auto tag = recording.tags.find("creation_time");
  const std::optional<double> created =
      tag != recording.tags.end() ? find_date_and_time(tag->second) : std::nullopt;
  std::vector<LogSource> sources = log_sources(recording, first_frame_seconds, stop);
  if (sources.empty() && !created) return nullptr;

  struct LazyLog {
    std::once_flag is_read;
    FlightLog flight;
  };
  return
      [sources = std::move(sources), created, lazy = std::make_shared<LazyLog>()](double seconds) {
        std::call_once(lazy->is_read, [&] { lazy->flight = best_log(sources, created); });
        return lazy->flight.at(seconds);
      };
}

}  // namespace framepipe::decode::telemetry
