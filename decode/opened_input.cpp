#include "decode/opened_input.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>
#include <utility>
#include "core/log.h"
#include "decode/demux/ticks.h"
#include "decode/photo/colors.h"
#include "decode/sidecar_names.h"
#include "decode/telemetry/telemetry.h"
#include "media/compat.h"
#include "media/pixel_format.h"

namespace framepipe::decode {
namespace {

media::Tags tags_of(const AVDictionary* dictionary) {
  media::Tags tags;
  const AVDictionaryEntry* entry = nullptr;
  while ((entry = av_dict_get(dictionary, "", entry, AV_DICT_IGNORE_SUFFIX)) != nullptr)
    tags[entry->key] = entry->value;
  return tags;
}

media::TrackKind kind_of(const AVStream& stream) {
  if ((stream.disposition & AV_DISPOSITION_ATTACHED_PIC) != 0) return media::TrackKind::kPicture;
  switch (stream.codecpar->codec_type) {
    case AVMEDIA_TYPE_VIDEO:
      return media::TrackKind::kVideo;
    case AVMEDIA_TYPE_AUDIO:
      return media::TrackKind::kAudio;
    case AVMEDIA_TYPE_SUBTITLE:
      return media::TrackKind::kSubtitle;
    case AVMEDIA_TYPE_ATTACHMENT:
      return media::TrackKind::kAttachment;
    default:
      return media::TrackKind::kData;
  }
}

media::Track track_of(const AVStream& stream) {
  const bool is_timed = stream.time_base.num > 0 && stream.time_base.den > 0;
  media::Track track{.index = stream.index,
                     .kind = kind_of(stream),
                     .codec = av::clone(*stream.codecpar),
                     .time_base = is_timed ? av::from_av(stream.time_base) : Rational{1, 1000},
                     .disposition = stream.disposition,
                     .tags = tags_of(stream.metadata)};
  for (const AVPacketSideData& entry : av::side_data(stream))
    track.side_data[entry.type].assign(entry.data, entry.data + entry.size);
  return track;
}

/// Cameras often put what holds for the whole stream only in its frames.
void add_hdr_metadata(const AVFrame& frame, media::Track& track) {
  constexpr std::array<std::pair<AVFrameSideDataType, AVPacketSideDataType>, 2> kKinds{{
      {AV_FRAME_DATA_MASTERING_DISPLAY_METADATA, AV_PKT_DATA_MASTERING_DISPLAY_METADATA},
      {AV_FRAME_DATA_CONTENT_LIGHT_LEVEL, AV_PKT_DATA_CONTENT_LIGHT_LEVEL},
  }};
  for (const auto& [in_frame, in_stream] : kKinds) {
    if (const AVFrameSideData* entry = av_frame_get_side_data(&frame, in_frame))
      track.side_data.try_emplace(in_stream, entry->data, entry->data + entry->size);
  }
}

/// Infinite if the part runs to the end.
double longest_seconds(const media::Recording& recording) {
  const Trim& trim = recording.trim;
  double seconds = trim.duration_seconds.value_or(std::numeric_limits<double>::infinity());
  if (trim.frames) seconds = std::min(seconds, *trim.frames / recording.frame_rate.value());
  return seconds;
}

std::optional<std::int64_t> expected_frames(const Demuxer& demuxer, const VideoTraits& video,
                                            const media::Recording& recording) {
  const double rate = recording.frame_rate.value();
  double frames = demuxer.estimate_frames(rate, video.first_pts)
                      .value_or(std::numeric_limits<double>::infinity());
  frames =
      std::min(frames - recording.trim.start_seconds * rate, longest_seconds(recording) * rate);
  if (frames >= kNever) return std::nullopt;
  return std::llround(std::max(frames, 0.0));
}

/// `origin` is the input's time, in seconds, that becomes 0.
std::vector<media::Chapter> chapters_of(const AVFormatContext& context, double origin,
                                        double length) {
  std::vector<media::Chapter> chapters;
  for (const AVChapter* chapter : std::span(context.chapters, context.nb_chapters)) {
    const double start = to_seconds(chapter->start, chapter->time_base) - origin;
    const double end = to_seconds(chapter->end, chapter->time_base) - origin;
    if ((start >= 0 || end > 0) && start < length) {
      chapters.push_back({std::max(start, 0.0), std::min(std::max(start, end), length),
                          tags_of(chapter->metadata)});
    }
  }
  return chapters;
}

/// The ticks by which another track starts before the first frame. The outputs' timeline starts
/// that much earlier, so that none of it is lost.
std::int64_t lead_of_other_tracks(const Demuxer& demuxer, const VideoTraits& video) {
  // A track that is further off than this has a clock of its own.
  std::int64_t longest = first_tick_at(10, video.time_base);
  // The others also run beside any video that was left out.
  if (const std::int64_t start = demuxer.video().start_time;
      start > -kNever && start < video.first_pts)
    longest += video.first_pts - start;
  const AVFormatContext& context = demuxer.container().context();
  std::int64_t lead = 0;
  for (const AVStream* stream : std::span(context.streams, context.nb_streams)) {
    if (stream == &demuxer.video() || stream->start_time == AV_NOPTS_VALUE ||
        kind_of(*stream) == media::TrackKind::kPicture) {
      continue;
    }
    // Sound before 0 is an encoder's warm-up, which is not played.
    const std::int64_t start = std::max<std::int64_t>(stream->start_time, 0);
    const std::int64_t ahead = video.first_pts - rescale(start, stream->time_base, video.time_base);
    if (ahead <= longest) lead = std::max(lead, ahead);
  }
  return lead;
}

media::Recording describe(Demuxer& demuxer, const VideoTraits& video, const InputOptions& options,
                          std::int64_t lead) {
  const AVFormatContext& context = demuxer.container().context();
  media::Recording recording{.path = options.path,
                             .format = video.format,
                             .time_base = av::from_av(video.time_base),
                             .frame_rate = av::from_av(video.frame_rate),
                             .trim = options.trim,
                             .is_photo = demuxer.is_photo(),
                             .tags = tags_of(context.metadata),
                             .video = track_of(demuxer.video())};
  recording.expected_frames = expected_frames(demuxer, video, recording);
  add_hdr_metadata(*video.first_frame, recording.video);
  for (const AVStream* stream : std::span(context.streams, context.nb_streams))
    if (stream != &demuxer.video()) recording.other_tracks.push_back(track_of(*stream));
  const double origin =
      to_seconds(video.first_pts - lead, video.time_base) + options.trim.start_seconds;
  recording.chapters = chapters_of(context, origin, longest_seconds(recording));

  if (video.photos) {
    recording.holds_photos = true;
    if (recording.is_photo) {
      recording.photo = video.photos->first.metadata;
      recording.unread = video.photos->first.unread;
    }
  } else {
    demuxer.inventory().describe(context, recording);
    recording.sidecars = find_sidecars(options.path);
    recording.locate = telemetry::make_locator(
        recording, to_seconds(video.first_pts, video.time_base), options.stop);
  }
  return recording;
}

}  // namespace

OpenedInput::OpenedInput(const InputOptions& options)
    : stop(options.stop),
      demuxer(options),
      video(study_video(demuxer)),
      lead(options.trim.is_whole() ? lead_of_other_tracks(demuxer, video) : 0),
      recording(describe(demuxer, video, options, lead)) {
  if (av::has_float_samples(video.pixel_format))
    log::warn("{}: {}", options.path, kFloatsAreRounded);
  if (options.sequence_fps && !demuxer.container().is_image_file()) {
    log::warn("{}: --fps is ignored, as it times only image files; this input stays at {:.5g} fps",
              options.path, recording.frame_rate.value());
  }
}

}  // namespace framepipe::decode
