#include "decode/telemetry/telemetry.h"

#include <memory>
#include <mutex>
#include <span>
#include <utility>

#include "core/calendar.h"
#include "core/file.h"
#include "core/line_reader.h"
#include "core/log.h"
#include "core/text.h"
#include "decode/telemetry/camm.h"
#include "decode/telemetry/djmd.h"
#include "decode/telemetry/gpmd.h"
#include "decode/telemetry/klv.h"
#include "decode/telemetry/parrot.h"
#include "decode/telemetry/srt.h"
#include "decode/telemetry/track_reader.h"
#include "framepipe/error.h"
#include "media/ffmpeg.h"

namespace framepipe::decode::telemetry {
namespace {

struct LogSource {
  std::string name;
  std::function<FlightLog()> read;
};

using TrackParser = std::function<FlightLog(std::span<const Payload>)>;

/// Null for a track that holds no positions that can be read.
TrackParser parser_of_data(const media::Track& track) {
  if (track.kind != media::TrackKind::kData) return nullptr;
  if (track.codec->codec_id == AV_CODEC_ID_SMPTE_KLV) return parse_klv;
  if (track.codec->codec_tag == MKTAG('g', 'p', 'm', 'd')) return parse_gpmd;
  if (track.codec->codec_tag == MKTAG('d', 'j', 'm', 'd')) return parse_djmd;
  if (track.codec->codec_tag == MKTAG('c', 'a', 'm', 'm')) return parse_camm;
  const media::Box* entry =
      track.boxes ? media::find_box(track.boxes->sample_entries, "mett") : nullptr;
  const std::optional<ParrotLayout> layout =
      entry != nullptr ? parrot_layout(entry->body) : std::nullopt;
  if (!layout) return nullptr;
  return [layout](std::span<const Payload> samples) { return parse_parrot(samples, *layout); };
}

TrackParser parser_of_text(const media::Track& track) {
  return av::is_text_subtitle(track.codec->codec_id) ? parse_subtitles : nullptr;
}

FlightLog read_sidecar(const std::filesystem::path& path) {
  checked_file_size(path, kMaxTelemetryBytes);
  const InputFile file(path);
  return text::lower_extension(path) == ".ass" ? parse_substation(LineReader(file))
                                               : parse_srt(LineReader(file));
}

std::vector<LogSource> log_sources(const media::Recording& recording, double origin,
                                   const std::stop_token& stop) {
  std::vector<LogSource> sources;
  sources.reserve(recording.sidecars.size());
  for (const std::filesystem::path& path : recording.sidecars)
    sources.push_back({path.string(), [path] { return read_sidecar(path); }});
  for (const auto parser_of : {parser_of_data, parser_of_text}) {
    for (const media::Track& track : recording.other_tracks) {
      const TrackParser parse = parser_of(track);
      if (!parse) continue;
      const TrackPlace place{recording.path, track.index, recording.video.index, origin};
      sources.push_back({fmt::format("{}, stream {}", recording.path, track.index),
                         [=] { return parse(read_track(place, stop)); }});
    }
  }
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
