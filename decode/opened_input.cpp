#include "decode/opened_input.h"

extern "C" {
#include <libavutil/timecode.h>
}

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>
#include <string>
#include <utility>
#include <vector>
#include "core/address.h"
#include "core/bytes.h"
#include "core/log.h"
#include "core/text.h"
#include "decode/demux/picture_order.h"
#include "decode/demux/ticks.h"
#include "decode/live/connecting.h"
#include "decode/photo/colors.h"
#include "decode/sidecar_names.h"
#include "decode/telemetry/camera_name.h"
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

std::vector<media::Tags*> tag_sets_of(media::Recording& recording) {
  std::vector<media::Tags*> places{&recording.tags, &recording.video.tags};
  for (media::Track& track : recording.other_tracks) places.push_back(&track.tags);
  return places;
}

/// The tags that give a timecode. Matroska has its keys in capitals.
std::vector<std::string*> timecodes_of(media::Recording& recording) {
  std::vector<std::string*> timecodes;
  for (media::Tags* tags : tag_sets_of(recording)) {
    for (auto& [key, value] : *tags)
      if (text::lower_case(key) == "timecode") timecodes.push_back(&value);
  }
  return timecodes;
}

/// MPEG-2 has a timecode in every GOP, which starts at zero unless somebody set it.
void add_gop_timecode(Demuxer& demuxer, media::Recording& recording) {
  constexpr int kDigits = 0xFFEFFF;  // less a marker bit and the drop-frame flag
  const AVCodecID codec = recording.video.codec->codec_id;
  if (codec != AV_CODEC_ID_MPEG1VIDEO && codec != AV_CODEC_ID_MPEG2VIDEO) return;
  int code = 0;
  demuxer.look_ahead([&](const AVPacket& packet) {
    code = gop_timecode(as_text(av::bytes_of(packet))).value_or(0);
    return false;
  });
  if ((code & kDigits) == 0 || !timecodes_of(recording).empty()) return;
  if (demuxer.has_left_out()) {
    recording.unread.push_back({"the GOPs' timecode", "the recording starts in mid-GOP"});
    return;
  }
  std::array<char, AV_TIMECODE_STR_SIZE> text{};
  recording.video.tags["timecode"] =
      av_timecode_make_mpeg_tc_string(text.data(), static_cast<std::uint32_t>(code));
}

/// In seconds. It is where the timecode's own track starts, or else the video with its lost frames.
double start_of_timecode(const Demuxer& demuxer) {
  const AVFormatContext& context = demuxer.container().context();
  const AVStream* owner = &demuxer.video();
  for (const AVStream* stream : std::span(context.streams, context.nb_streams))
    if (stream->codecpar->codec_tag == MKTAG('t', 'm', 'c', 'd')) owner = stream;
  return owner->start_time != AV_NOPTS_VALUE ? to_seconds(owner->start_time, owner->time_base) : 0;
}

/// One that does not fit the frame rate stays, and is named when an output drops it.
void advance_timecodes(media::Recording& recording, double seconds) {
  const double frames = std::round(seconds * recording.frame_rate.value());
  constexpr double kMostFrames = 1 << 24;
  if (frames <= 0 || frames > kMostFrames) return;
  for (std::string* timecode : timecodes_of(recording)) {
    AVTimecode clock{};
    if (av_timecode_init_from_string(&clock, av::to_av(recording.frame_rate), timecode->c_str(),
                                     nullptr) < 0) {
      continue;
    }
    clock.flags |= AV_TIMECODE_FLAG_24HOURSMAX;
    std::array<char, AV_TIMECODE_STR_SIZE> text{};
    *timecode = av_timecode_make_string(&clock, text.data(), static_cast<int>(frames));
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
  double frames = std::numeric_limits<double>::infinity();
  if (!demuxer.is_live()) frames = demuxer.estimate_frames(rate, video.first_pts).value_or(frames);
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

/// A server may name a stream by its address or its key.
void mask_secrets_in_tags(media::Recording& recording) {
  for (media::Tags* tags : tag_sets_of(recording))
    for (auto& [key, value] : *tags) value = without_secrets(value);
}

media::Recording describe(Demuxer& demuxer, const VideoTraits& video, const InputOptions& options,
                          std::int64_t lead) {
  const AVFormatContext& context = demuxer.container().context();
  media::Recording recording{.path = demuxer.path(),
                             .format = video.format,
                             .time_base = av::from_av(video.time_base),
                             .frame_rate = av::from_av(video.frame_rate),
                             .trim = options.trim,
                             .is_live = demuxer.is_feed(),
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
    if (demuxer.has_left_out()) {
      advance_timecodes(recording, to_seconds(video.first_pts - lead, video.time_base) -
                                       start_of_timecode(demuxer));
    }
    add_gop_timecode(demuxer, recording);
    recording.sidecars = find_sidecars(options.path);
    recording.camera = telemetry::find_camera_name(recording);
    recording.locate = telemetry::make_locator(
        recording, to_seconds(video.first_pts, video.time_base), options.stop);
  }
  if (is_network_address(options.path)) mask_secrets_in_tags(recording);
  return recording;
}

}  // namespace

OpenedInput::OpenedInput(const InputOptions& options)
    : stop(options.stop),
      own_demuxer(open_demuxer(options)),
      demuxer(*own_demuxer),
      video(study_video(demuxer)),
      lead(options.trim.is_whole() ? lead_of_other_tracks(demuxer, video) : 0),
      recording(describe(demuxer, video, options, lead)) {
  if (av::has_float_samples(video.pixel_format))
    log::warn("{}: {}", recording.path, kFloatsAreRounded);
  if (options.sequence_fps && !demuxer.container().is_image_file()) {
    log::warn("{}: --fps is ignored, as it times only image files; this input stays at {:.5g} fps",
              recording.path, recording.frame_rate.value());
  }
  if (demuxer.is_live()) feed = std::make_unique<Feed>(options, demuxer, video, recording);
}

}  // namespace framepipe::decode
