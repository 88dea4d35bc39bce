#include "encode/losses.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <vector>
#include "core/text.h"
#include "media/ffmpeg.h"
#include "media/frame_photo.h"

namespace framepipe::encode {
namespace {

const char* kind_name(media::TrackKind kind) {
  switch (kind) {
    case media::TrackKind::kVideo:
      return "video";
    case media::TrackKind::kPicture:
      return "picture";
    case media::TrackKind::kAudio:
      return "audio";
    case media::TrackKind::kSubtitle:
      return "subtitle";
    case media::TrackKind::kAttachment:
      return "attachment";
    case media::TrackKind::kData:
      break;
  }
  return "data";
}

DroppedStream dropped_entry(const media::Track& track, const std::string& reason) {
  return {track.index, kind_name(track.kind), fmt::format("{}: {}", describe_track(track), reason)};
}

}  // namespace

std::optional<std::string> find_tag(const media::Recording& recording, std::string_view key) {
  std::vector<const media::Tags*> places{&recording.video.tags, &recording.tags};
  for (const media::Track& track : recording.other_tracks) places.push_back(&track.tags);
  for (const media::Tags* tags : places) {
    for (const auto& [name, value] : *tags) {
      if (text::lower_case(name) == key) return value;
    }
  }
  return std::nullopt;
}

media::Tags lasting_tags(const media::Tags& tags) {
  static const std::set<std::string_view> kStaleKeys{
      "bps",         "compatible_brands", "duration",        "encoder",
      "major_brand", "minor_version",     "number_of_bytes", "number_of_frames",
      "rotate",      "timecode",          "vendor_id"};
  media::Tags lasting;
  for (const auto& [key, value] : tags) {
    const std::string name = text::lower_case(key);
    const std::string stem = name.substr(0, name.rfind('-'));  // less a language, as in `-eng`
    const auto plain = tags.find(key.substr(0, stem.size()));
    const bool is_echo = stem != name && plain != tags.end() && plain->second == value;
    if (is_echo || kStaleKeys.contains(stem) || name.starts_with("_statistics")) continue;
    // Matroska gives its keys in capitals; Apple's are told apart by case.
    lasting[name.find('.') == std::string::npos ? name : key] = value;
  }
  return lasting;
}

std::string sample_entry_type(const media::Track& track) {
  std::string type;
  for (int shift = 0; shift < 32; shift += 8) {
    const auto letter = static_cast<unsigned char>(track.codec->codec_tag >> shift);
    if (letter < ' ' || letter > '~') return {};
    type += static_cast<char>(letter);
  }
  return type;
}

std::string describe_track(const media::Track& track) {
  const AVCodecID codec = track.codec->codec_id;
  const std::string type = sample_entry_type(track);
  const bool type_says_more =
      !type.empty() && (codec == AV_CODEC_ID_NONE || codec == AV_CODEC_ID_BIN_DATA);
  return fmt::format("{} ({})", kind_name(track.kind),
                     type_says_more ? type : avcodec_get_name(codec));
}

bool has_entry_extension(const media::Track& track, std::string_view type) {
  return track.boxes && media::find_box(track.boxes->entry_extensions, type) != nullptr;
}

Losses::Losses(std::filesystem::path output, const media::Recording& recording,
               std::shared_ptr<Notices> notices, log::Level container_level)
    : output_(std::move(output)),
      notices_(std::move(notices)),
      container_level_(container_level),
      unread_so_far_(recording.unread_so_far) {
  for (const media::UnreadPart& part : recording.unread) add_container_part(part.what, part.reason);
  add_unread();
}

void Losses::add_unread() {
  if (!unread_so_far_) return;
  for (const media::UnreadPart& part : unread_so_far_()) add_container_part(part.what, part.reason);
}

void Losses::add_side_data(const char* name) {
  add_metadata(media::side_data_name(name), media::kCannotCarry);
}

void Losses::add_boxes(const media::Recording& recording, const std::string& reason,
                       log::Level level) {
  if (!recording.boxes || recording.boxes->untagged.empty()) return;
  const std::vector<std::string>& names = recording.boxes->untagged;
  add_metadata((names.size() == 1 ? "the box " : "the boxes ") + text::join(names), reason, level);
}

void Losses::add_descriptors(const media::Recording& recording, const std::string& reason,
                             log::Level level) {
  if (!recording.program || recording.program->untagged.empty()) return;
  const std::vector<std::string>& names = recording.program->untagged;
  add_metadata((names.size() == 1 ? "the descriptor " : "the descriptors ") + text::join(names),
               reason, level);
}

void Losses::add(const media::Track& track, const std::string& reason, log::Level level) {
  say(fmt::format("stream {}, {}, is dropped: {}", track.index, describe_track(track), reason),
      level);
  dropped_.push_back(dropped_entry(track, reason));
}

void Losses::add_metadata(const std::string& what, const std::string& reason, log::Level level) {
  const std::string loss = fmt::format("{}: {}", what, reason);
  const auto is_same = [&](const DroppedStream& known) { return known.reason == loss; };
  if (std::any_of(dropped_.begin(), dropped_.end(), is_same)) return;
  say("dropped " + loss, level);
  dropped_.push_back({DroppedStream::kNoIndex, "metadata", loss});
}

void Losses::add_unread_of_photos(const Batch& batch) {
  for (const FrameInfo& frame : batch.frames) {
    if (const media::FramePhoto* photo = media::photo_of(frame)) {
      for (const media::UnreadPart& part : photo->unread) add_metadata(part.what, part.reason);
    }
  }
}

void Losses::add_photo(const media::PhotoMetadata& photo, const std::string& reason) {
  if (!photo.exif.empty()) add_container_part("the EXIF", reason);
  if (!photo.xmp.empty()) add_container_part("the XMP", reason);
  if (photo.has_color_profile) add_container_part("the ICC profile", reason);
  if (!photo.jpeg_comments.empty()) add_container_part("the JPEG's comments", reason);
  if (!photo.png_texts.empty()) add_container_part("the PNG's text", reason);
  if (photo.thermal) add_container_part(photo.thermal->name(), reason);
}

void Losses::add_photos(const Batch& batch, const std::string& reason) {
  add_unread_of_photos(batch);
  for (const FrameInfo& frame : batch.frames)
    if (const media::FramePhoto* photo = media::photo_of(frame)) add_photo(photo->metadata, reason);
}

void Losses::add_description(const media::Recording& recording, const std::string& reason) {
  add_photo(recording.photo, reason);
  std::vector<std::string_view> names;
  if (!recording.sidecars.empty()) names.emplace_back("sidecar");
  if (!recording.chapters.empty()) names.emplace_back("chapters");
  for (const char* key : {"creation_time", "timecode"})
    if (find_tag(recording, key)) names.emplace_back(key);
  if (!names.empty()) add_container_part("the " + text::join(names), reason);
}

void Losses::add_other_tracks(const media::Recording& recording, const std::string& reason,
                              KeptInPictures kept) {
  std::vector<std::string> names;
  for (const media::Track& track : recording.other_tracks) {
    names.push_back(describe_track(track));
    dropped_.push_back(dropped_entry(track, reason));
  }
  if (!names.empty())
    say(fmt::format("dropped {}: {}", text::join(names), reason), container_level_);
  std::vector<std::string> tags;
  for (const auto& [key, value] : lasting_tags(recording.tags)) {
    const bool is_kept_name = kept.camera_name && !value.empty() &&
                              (value == recording.camera.make || value == recording.camera.model);
    // The creation time gives an image its time.
    if (key != "creation_time" && !is_kept_name) tags.push_back(key);
  }
  if (!tags.empty()) add_container_part("the tags " + text::join(tags), reason);
  add_boxes(recording, reason, container_level_);
  add_descriptors(recording, reason, container_level_);
  const auto& side_data = recording.video.side_data;
  if (side_data.contains(AV_PKT_DATA_SPHERICAL) && !kept.projection)
    add_metadata("the spherical projection", reason);
  if (side_data.contains(AV_PKT_DATA_STEREO3D)) add_metadata("the stereo layout", reason);
}

}  // namespace framepipe::encode
