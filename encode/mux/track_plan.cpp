#include "encode/mux/track_plan.h"

#include "core/log.h"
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

[[noreturn]] void refuse_track(const Container& container, std::string_view advice = "") {
  throw Error(fmt::format("{} cannot hold it{}{}", container.extension, advice.empty() ? "" : "; ",
                          advice));
}

TrackPlan plan_audio(const media::Track& track, const Container& container) {
  if (container.holds(*track.codec)) return plan_copy(track);
  const bool is_transport_stream = container.id == Container::Id::kTransportStream;
  return plan_conversion(
      track, make_audio_converter(track, is_transport_stream ? AV_CODEC_ID_AAC : AV_CODEC_ID_ALAC));
}

TrackPlan plan_subtitles(const media::Track& track, const Container& container) {
  if (container.holds(*track.codec)) return plan_copy(track);
  if (!av::is_text_subtitle(track.codec->codec_id) ||
      container.id == Container::Id::kTransportStream) {
    refuse_track(container, container.id == Container::Id::kMatroska ? "" : "try .mkv");
  }
  return plan_conversion(
      track, make_subtitle_converter(
                 track, container.is_quicktime() ? AV_CODEC_ID_MOV_TEXT : AV_CODEC_ID_SUBRIP));
}

TrackPlan plan_data(const media::Track& track, const Destination& destination) {
  const Container& container = destination.container;
  const AVCodecID codec = track.codec->codec_id;
  if (codec == AV_CODEC_ID_SMPTE_KLV || codec == AV_CODEC_ID_TIMED_ID3) {
    if (container.id != Container::Id::kTransportStream) refuse_track(container, "only .ts can");
    return plan_copy(track);
  }
  const std::string type = sample_entry_type(track);
  if (type == "dbgi") throw Error("it is the camera's debug log");
  if (type == "fdsc") throw Error("it is the camera's index for repairing the original file");
  if (type != "gpmd" && type != "djmd") throw Error("FFmpeg cannot write this kind of data track");
  if (!container.is_quicktime()) refuse_track(container, "only .mp4 and .mov can");
  if (type == "djmd" && !destination.is_seekable) throw Error("it needs a file, not a pipe");

  // The muxer knows only GoPro's type, so DJI's goes in under that and is relabelled afterwards.
  TrackPlan plan = plan_copy(track);
  plan.parameters->codec_id = AV_CODEC_ID_BIN_DATA;
  plan.parameters->codec_tag = MKTAG('g', 'p', 'm', 'd');
  return plan;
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
  if (container.id != Container::Id::kMp4) refuse_track(container, "try .mp4 or .mkv");
  if (destination.has_keyed_tags) throw Error("FFmpeg cannot write it beside the camera's tags");
  return plan_copy(track);
}

TrackPlan plan_track(const media::Track& track, const media::Recording& recording,
                     const Destination& destination) {
  const Container& container = destination.container;
  switch (track.kind) {
    case media::TrackKind::kAudio:
      return plan_audio(track, container);
    case media::TrackKind::kSubtitle:
      return plan_subtitles(track, container);
    case media::TrackKind::kData:
      return plan_data(track, destination);
    case media::TrackKind::kPicture:
      return plan_picture(track, destination);
    case media::TrackKind::kAttachment:
      if (container.id != Container::Id::kMatroska) refuse_track(container, "only .mkv can");
      break;
    case media::TrackKind::kVideo:
      if (!recording.trim.is_whole()) throw Error("a further video cannot be cut to the frame");
      if (!container.holds(*track.codec)) refuse_track(container);
      break;
  }
  return plan_copy(track);
}

/// QuickTime's timecode and chapter tracks, whose content travels as a tag and as chapters.
bool is_rebuilt_from_metadata(const media::Track& track) {
  const std::string type = sample_entry_type(track);
  return track.kind == media::TrackKind::kData && (type == "tmcd" || type == "text");
}

void announce_conversion(const TrackPlan& plan, const std::filesystem::path& output) {
  const AVCodecParameters& source = *plan.track->codec;
  const AVCodecID codec = plan.parameters->codec_id;
  const bool is_lossy = codec == AV_CODEC_ID_AAC ||
                        (codec == AV_CODEC_ID_ALAC && av_get_bits_per_sample(source.codec_id) > 24);
  log::write(is_lossy ? log::Level::kWarning : log::Level::kInfo,
             fmt::format("{}: stream {}, {}, is converted to {}{}", output.string(),
                         plan.track->index, describe_track(*plan.track), avcodec_get_name(codec),
                         is_lossy ? ", with some loss; .mov and .mkv keep it exactly" : ""));
}

}  // namespace

std::vector<TrackPlan> plan_tracks(const media::Recording& recording,
                                   const Destination& destination, Losses& losses) {
  std::vector<TrackPlan> plans;
  for (const media::Track& track : recording.other_tracks) {
    if (is_rebuilt_from_metadata(track)) continue;
    try {
      plans.push_back(plan_track(track, recording, destination));
      if (plans.back().converter) announce_conversion(plans.back(), losses.output());
    } catch (const Error& reason) {
      losses.add(track, reason.what());
    }
  }
  return plans;
}

}  // namespace framepipe::encode
