#include "encode/mux/track_plan.h"

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "encode/mux/metadata.h"
#include "framepipe/error.h"

namespace framepipe::encode {
namespace {

// Each of these plans one kind of track, or throws an Error that says why it is dropped.

TrackPlan plan_copy(const media::Track& track) { return {&track, untagged_copy(*track.codec)}; }

TrackPlan plan_conversion(const media::Track& track, std::unique_ptr<TrackConverter> converter) {
  av::CodecParameters parameters = av::make_parameters();
  av::check(avcodec_parameters_from_context(parameters.get(), &converter->encoder()), "convert it");
  return {&track, std::move(parameters), std::move(converter)};
}

/// Advice on the type of file is of no use for an address.
std::string advice_for(const Destination& destination, std::string_view advice) {
  return advice.empty() || destination.is_address ? "" : fmt::format("; {}", advice);
}

[[noreturn]] void refuse_track(const Destination& destination, std::string_view advice = "") {
  throw Error(fmt::format("{} cannot hold it{}", destination.container.extension,
                          advice_for(destination, advice)));
}

TrackPlan plan_audio(const media::Track& track, const Destination& destination) {
  const Container& container = destination.container;
  if (destination.wants_aac && track.codec->codec_id != AV_CODEC_ID_AAC)
    return plan_conversion(track, make_audio_converter(track, AV_CODEC_ID_AAC));
  if (container.holds(*track.codec)) return plan_copy(track);
  return plan_conversion(
      track,
      make_audio_converter(track, container.is_for_sending() ? AV_CODEC_ID_AAC : AV_CODEC_ID_ALAC));
}

TrackPlan plan_opaque(const media::Track& track, AVCodecID stand_in, std::uint32_t tag = 0) {
  TrackPlan plan{.track = &track, .parameters = av::make_parameters(), .is_opaque = true};
  plan.parameters->codec_type = AVMEDIA_TYPE_DATA;
  plan.parameters->codec_id = stand_in;
  plan.parameters->codec_tag = tag;
  return plan;
}

/// Any track of an MP4 or MOV file whose samples stand by themselves.
TrackPlan plan_quicktime_data(const media::Track& track, const Destination& destination) {
  const std::string type = sample_entry_type(track);
  if (type == "dbgi") throw Error("it is the camera's debug log");
  if (type == "fdsc") throw Error("it is the camera's index for repairing the original file");
  if (type == "tmcd") throw Error("an output has one timecode, which must be a time of day");
  if (!track.boxes) {
    if (type != "gpmd" && type != "djmd")
      throw Error("FFmpeg cannot write this kind of data track");
  } else if (const std::string& handler = track.boxes->handler;
             handler == "hint" || handler == "odsm" || handler == "sdsm") {
    throw Error("it refers to the original's packets");
  } else if (track.boxes->sample_entries.size() != 1) {
    throw Error("it has no one description for all its samples");
  }
  if (!destination.container.is_quicktime()) refuse_track(destination, "only .mp4 and .mov can");
  return plan_opaque(track, AV_CODEC_ID_BIN_DATA, MKTAG('g', 'p', 'm', 'd'));
}

TrackPlan plan_subtitles(const media::Track& track, const Destination& destination) {
  const Container& container = destination.container;
  if (container.holds(*track.codec)) return plan_copy(track);
  const bool is_text = av::is_text_subtitle(track.codec->codec_id);
  if (!is_text && track.boxes && container.is_quicktime())
    return plan_quicktime_data(track, destination);
  if (!is_text || container.is_for_sending())
    refuse_track(destination, container.id == Container::Id::kMatroska ? "" : "try .mkv");
  return plan_conversion(
      track, make_subtitle_converter(
                 track, container.is_quicktime() ? AV_CODEC_ID_MOV_TEXT : AV_CODEC_ID_SUBRIP));
}

TrackPlan plan_data(const media::Track& track, const Destination& destination) {
  const AVCodecID codec = track.codec->codec_id;
  const std::optional<media::ProgramEntry>& entry = track.program_entry;
  if (!entry && codec != AV_CODEC_ID_SMPTE_KLV && codec != AV_CODEC_ID_TIMED_ID3)
    return plan_quicktime_data(track, destination);
  // Other types may come in sections, which FFmpeg does not read, or hold the old clock's times.
  if (entry && entry->stream_type != media::kPrivateDataType &&
      entry->stream_type != media::kMetadataType && codec != AV_CODEC_ID_SMPTE_KLV) {
    throw Error(fmt::format("framepipe cannot write stream type 0x{:02X}", entry->stream_type));
  }
  if (destination.container.id != Container::Id::kTransportStream)
    refuse_track(destination, "only .ts can");
  return entry ? plan_opaque(track, AV_CODEC_ID_SMPTE_KLV) : plan_copy(track);
}

TrackPlan plan_picture(const media::Track& track, const Destination& destination) {
  const Container& container = destination.container;
  const AVCodecID codec = track.codec->codec_id;
  if (codec != AV_CODEC_ID_MJPEG && codec != AV_CODEC_ID_PNG) throw Error("it is not JPEG or PNG");
  if (container.id == Container::Id::kMatroska) {
    TrackPlan plan{&track, av::make_parameters()};
    plan.parameters->codec_type = AVMEDIA_TYPE_ATTACHMENT;
    plan.parameters->codec_id = codec;
    return plan;
  }
  if (container.id != Container::Id::kMp4) refuse_track(destination, "try .mp4 or .mkv");
  if (destination.has_keyed_tags) throw Error("FFmpeg cannot write it beside the camera's tags");
  return plan_copy(track);
}

TrackPlan plan_track(const media::Track& track, const media::Recording& recording,
                     const Destination& destination) {
  const Container& container = destination.container;
  switch (track.kind) {
    case media::TrackKind::kAudio:
      return plan_audio(track, destination);
    case media::TrackKind::kSubtitle:
      return plan_subtitles(track, destination);
    case media::TrackKind::kData:
      return plan_data(track, destination);
    case media::TrackKind::kPicture:
      return plan_picture(track, destination);
    case media::TrackKind::kAttachment:
      if (container.id != Container::Id::kMatroska) refuse_track(destination, "only .mkv can");
      break;
    case media::TrackKind::kVideo:
      if (!recording.trim.is_whole()) throw Error("a further video cannot be cut to the frame");
      if (!container.is_for_files() || !container.holds(*track.codec)) refuse_track(destination);
      break;
  }
  return plan_copy(track);
}

/// QuickTime's timecode and chapter tracks go as a tag and as chapters, and its pictures in the
/// boxes that hold them.
bool travels_as_metadata(const media::Track& track, const media::Recording& recording,
                         const Container& container) {
  if (track.kind == media::TrackKind::kPicture)
    return container.is_quicktime() && recording.boxes && !track.boxes;
  if (track.kind != media::TrackKind::kData) return false;
  const std::string type = sample_entry_type(track);
  const auto timecode = track.tags.find("timecode");
  return type == "text" || (type == "tmcd" && timecode != track.tags.end() &&
                            timecode->second == find_tag(recording, "timecode"));
}

void announce_conversion(const TrackPlan& plan, const Destination& destination,
                         const Losses& losses) {
  const AVCodecParameters& source = *plan.track->codec;
  const AVCodecID codec = plan.parameters->codec_id;
  const bool is_lossy = (codec == AV_CODEC_ID_AAC && !destination.wants_aac) ||
                        (codec == AV_CODEC_ID_ALAC && av_get_bits_per_sample(source.codec_id) > 24);
  losses.say(fmt::format("stream {}, {}, is converted to {}{}", plan.track->index,
                         describe_track(*plan.track), avcodec_get_name(codec),
                         is_lossy ? ", with some loss" +
                                        advice_for(destination, ".mov and .mkv keep it exactly")
                                  : ""),
             is_lossy ? log::Level::kWarning : log::Level::kInfo);
}

}  // namespace

std::vector<TrackPlan> plan_tracks(const media::Recording& recording,
                                   const Destination& destination, Losses& losses) {
  std::vector<TrackPlan> plans;
  for (const media::Track& track : recording.other_tracks) {
    if (travels_as_metadata(track, recording, destination.container)) continue;
    try {
      if (recording.is_live && track.kind == media::TrackKind::kAudio &&
          track.codec->sample_rate == 0)
        throw Error("it had no sound in the feed's first second");
      // Its only other track is sound.
      if (destination.container.id == Container::Id::kFlv && !plans.empty() &&
          track.kind == media::TrackKind::kAudio) {
        throw Error("RTMP has one track of sound");
      }
      plans.push_back(plan_track(track, recording, destination));
      if (plans.back().converter) announce_conversion(plans.back(), destination, losses);
      if (track.kind != media::TrackKind::kPicture)
        Metadata::note_track_tags(destination.container, track, losses);
    } catch (const Error& reason) {
      losses.add(track, reason.what());
    }
  }
  return plans;
}

}  // namespace framepipe::encode
