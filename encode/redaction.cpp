#include "encode/redaction.h"

#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/text.h"
#include "encode/image/exif.h"
#include "encode/image/panorama.h"

namespace framepipe::encode {
namespace {

using media::TrackKind;

bool is_dropped(const media::Track& track, const Drop& drop) {
  if (track.kind == TrackKind::kAudio) return drop.audio;
  // A picture may have EXIF, and a video that is copied may have telemetry among its packets.
  return drop.location || (track.kind == TrackKind::kSubtitle && drop.subtitles) ||
         (track.kind == TrackKind::kData && drop.data);
}

/// Any tag of free text, such as a comment, may give a position.
void keep_placeless_tags(media::Tags& tags, std::set<std::string>& removed) {
  static const std::set<std::string_view> kPlaceless{"com.android.manufacturer",
                                                     "com.android.model",
                                                     "com.apple.quicktime.make",
                                                     "com.apple.quicktime.model",
                                                     "creation_time",
                                                     "encoder",
                                                     "language",
                                                     "make",
                                                     "model",
                                                     "stereo_mode",
                                                     "timecode"};
  const auto may_give_place = [](const auto& tag) {
    return !kPlaceless.contains(text::lower_case(tag.first));
  };
  for (const auto& tag : lasting_tags(tags))
    if (may_give_place(tag) && tag.first != "handler_name") removed.insert(tag.first);
  std::erase_if(tags, may_give_place);
}

void remove_location(media::Recording& recording, Losses& losses) {
  losses.add_location(kDroppedAsAsked);
  losses.add_boxes(recording, kDroppedAsAsked, log::Level::kDebug);
  losses.add_descriptors(recording, kDroppedAsAsked, log::Level::kDebug);
  recording.boxes.reset();
  recording.program.reset();

  std::set<std::string> tags;
  keep_placeless_tags(recording.tags, tags);
  const auto strip = [&](media::Track& track) {
    keep_placeless_tags(track.tags, tags);
    track.boxes.reset();
    track.program_entry.reset();
  };
  strip(recording.video);
  for (media::Track& track : recording.other_tracks) strip(track);
  if (!tags.empty()) losses.add_expected("the tags " + text::join(tags), kDroppedAsAsked);

  if (!std::exchange(recording.chapters, {}).empty())
    losses.add_expected("the chapters", kDroppedAsAsked);
  recording.photo = without_location(recording.photo, losses);
  if (!recording.locate) return;
  recording.locate = [locate = std::move(recording.locate)](double seconds) {
    media::Fix fix = locate(seconds);
    fix.position.reset();
    return fix;
  };
}

}  // namespace

media::Recording redacted(media::Recording recording, const Drop& drop, Losses& losses) {
  // QuickTime's timecode may be known only from its own track, which counts as data.
  if (const auto timecode = find_tag(recording, "timecode"))
    recording.video.tags.emplace("timecode", *timecode);
  std::erase_if(recording.other_tracks, [&](const media::Track& track) {
    if (!is_dropped(track, drop)) return false;
    const std::string type = sample_entry_type(track);
    const bool is_timecode_or_chapters =
        track.kind == TrackKind::kData && (type == "tmcd" || type == "text");
    if (!is_timecode_or_chapters) losses.add(track, kDroppedAsAsked, log::Level::kDebug);
    return true;
  });
  if (drop.covers_sidecar()) {
    for (const std::filesystem::path& sidecar : std::exchange(recording.sidecars, {}))
      losses.add_expected("the sidecar " + sidecar.filename().string(), kDroppedAsAsked);
  }
  if (drop.location) remove_location(recording, losses);
  return recording;
}

media::PhotoMetadata without_location(const media::PhotoMetadata& photo, Losses& losses) {
  if (!photo.exif.empty())
    losses.add_expected("the EXIF's position, notes and free text", kDroppedAsAsked);
  if (!photo.xmp.empty()) losses.add_expected("the XMP, but for any sphere", kDroppedAsAsked);
  if (!photo.jpeg_comments.empty()) losses.add_expected("the JPEG's comments", kDroppedAsAsked);
  if (!photo.png_texts.empty()) losses.add_expected("the PNG's text", kDroppedAsAsked);
  if (photo.thermal) losses.add_metadata(photo.thermal->name(), "it may hold a position");
  return {.exif = exif_without_location(photo.exif),
          .xmp = panorama_alone(photo.xmp),
          .has_color_profile = photo.has_color_profile};
}

}  // namespace framepipe::encode
