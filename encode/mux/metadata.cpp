#include "encode/mux/metadata.h"

extern "C" {
#include <libavutil/display.h>
#include <libavutil/timecode.h>
}

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <new>
#include <set>
#include <utility>

#include "core/text.h"
#include "encode/losses.h"
#include "media/compat.h"
#include "media/mp4_box.h"
#include "media/output_tag.h"

namespace framepipe::encode {
namespace {

using KeySet = std::set<std::string_view>;

/// Whether FFmpeg has a box of its own for `key`.
bool has_fixed_box(const Container& container, const std::string& key) {
  static const KeySet kInBoth{"album", "artist",   "comment",  "copyright",     "date",
                              "genre", "keywords", "location", "creation_time", "title"};
  static const KeySet kInMp4{"album_artist", "composer", "description", "disc",
                             "episode_id",   "grouping", "lyrics",      "network",
                             "show",         "synopsis", "track"};
  static const KeySet kInMov{"make", "model"};
  return kInBoth.contains(key) ||
         (container.id == Container::Id::kMp4 ? kInMp4 : kInMov).contains(key);
}

/// The timecode of the first frame that is read; empty if it does not fit the frame rate.
std::optional<std::string> timecode_at_start(const std::string& timecode,
                                             const media::Recording& recording) {
  AVTimecode clock{};
  if (av_timecode_init_from_string(&clock, av::to_av(recording.frame_rate), timecode.c_str(),
                                   nullptr) < 0) {
    return std::nullopt;
  }
  clock.flags |= AV_TIMECODE_FLAG_24HOURSMAX;
  const double frames = recording.trim.start_seconds * recording.frame_rate.value();
  std::array<char, AV_TIMECODE_STR_SIZE> text{};
  return av_timecode_make_string(&clock, text.data(), static_cast<int>(std::ceil(frames - 1e-3)));
}

std::vector<std::uint8_t> display_matrix(Orientation orientation) {
  std::array<std::int32_t, 9> matrix{};
  av_display_rotation_set(matrix.data(), 90.0 * orientation.quarter_turns);
  if (orientation.mirrored) {  // the first row is where the stored x axis goes
    matrix[0] = -matrix[0];
    matrix[1] = -matrix[1];
  }
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(matrix.data());
  return {bytes, bytes + sizeof(matrix)};
}

void set_tags(AVDictionary*& dictionary, const media::Tags& tags) {
  for (const auto& [key, value] : tags) {
    av::check(av_dict_set(&dictionary, key.c_str(), value.c_str(), 0), "write a tag");
  }
}

}  // namespace

Metadata::Metadata(const Container& container, const media::Recording& recording,
                   const FrameFormat& format, bool is_whole, Losses& losses)
    : container_(container),
      video_(recording.video),
      file_tags_(lasting_tags(recording.tags)),
      video_tags_(lasting_tags(recording.video.tags)),
      chapters_(recording.chapters) {
  // The old handler was the old encoder's, so the tag there replaces nothing of the user's.
  video_tags_["handler_name"] = media::versioned_output_tag(recording.is_live);
  if (const auto timecode = find_tag(recording, "timecode")) {
    if (const auto moved = timecode_at_start(*timecode, recording)) {
      video_tags_["timecode"] = *moved;
    } else {
      losses.add_metadata("the timecode", "it does not fit the frame rate");
    }
  }
  if (const auto reel = find_tag(recording, "reel_name")) video_tags_["reel_name"] = *reel;
  // DJI gives the model nowhere else.
  if (const auto encoder = recording.tags.find("encoder");
      encoder != recording.tags.end() && encoder->second.starts_with("DJI")) {
    file_tags_.emplace("model", encoder->second);
  }

  if (!container.is_quicktime()) {
    losses.add_boxes(recording, "it needs .mp4 or .mov");
  } else if (!recording.boxes) {  // which would bring every tag with them
    choose_quicktime_tags(recording, losses);
  }
  if (container.is_for_sending()) keep_service_tags(losses);
  if (container.id != Container::Id::kTransportStream)
    losses.add_descriptors(recording, "it needs .ts");
  note_track_tags(container, recording.video, losses);
  note_chapter_tags(losses);
  if (!is_whole) drop_geometry(losses);
  choose_side_data(format, losses);
}

void Metadata::choose_quicktime_tags(const media::Recording& recording, Losses& losses) {
  std::vector<std::string> keyed;
  for (const auto& [key, value] : file_tags_) {
    if (!has_fixed_box(container_, key)) keyed.push_back(key);
  }
  const bool has_picture = container_.id == Container::Id::kMp4 &&
                           std::any_of(recording.other_tracks.begin(), recording.other_tracks.end(),
                                       [](const media::Track& track) {
                                         return track.kind == media::TrackKind::kPicture;
                                       });
  const bool has_apple_location = file_tags_.contains("com.apple.quicktime.location.ISO6709");
  has_keyed_tags_ = !keyed.empty() && (has_apple_location || !has_picture);
  if (!keyed.empty() && !has_keyed_tags_) {
    losses.add_metadata("the tags " + text::join(keyed),
                        "FFmpeg cannot write them beside an attached picture; try .mkv");
  }
}

void Metadata::keep_service_tags(Losses& losses) {
  std::vector<std::string> lost;
  for (const auto& [key, value] : file_tags_) {
    const bool names_service =
        key == (file_tags_.contains("service_name") ? "service_name" : "title");
    if (!names_service) lost.push_back(key);
  }
  if (video_tags_.contains("timecode")) lost.emplace_back("timecode");
  const std::string reason = fmt::format("{} cannot hold them", container_.extension);
  if (!lost.empty()) losses.add_metadata("the tags " + text::join(lost), reason);
  if (!chapters_.empty()) losses.add_metadata("the chapters", reason);
  for (const std::string& key : lost) file_tags_.erase(key);  // or FLV would take some of them
  file_tags_["service_provider"] = video_tags_["handler_name"];
}

void Metadata::note_chapter_tags(Losses& losses) const {
  if (!container_.is_quicktime()) return;
  KeySet lost;
  for (const media::Chapter& chapter : chapters_) {
    for (const auto& [key, value] : chapter.tags)
      if (text::lower_case(key) != "title") lost.insert(key);
  }
  if (!lost.empty()) losses.add_metadata("the chapters' tags " + text::join(lost), "it needs .mkv");
}

void Metadata::note_track_tags(const Container& container, const media::Track& track,
                               Losses& losses) {
  // An MP4 or MOV track's own tags come from boxes that go with it.
  if (container.id == Container::Id::kMatroska || (container.is_quicktime() && track.boxes)) return;
  static const KeySet kIncidental{"creation_time", "filename", "handler_name", "mimetype",
                                  "variant_bitrate"};
  std::vector<std::string> lost;
  for (const auto& [key, value] : lasting_tags(track.tags)) {
    const bool is_held = key == "language" || (key == "title" && container.is_quicktime());
    if (!is_held && !kIncidental.contains(key)) lost.push_back(key);
  }
  if (lost.empty()) return;
  losses.add_metadata(fmt::format("stream {}'s tags {}", track.index, text::join(lost)),
                      "it needs .mkv");
}

void Metadata::drop_geometry(Losses& losses) {
  std::size_t projections = video_.side_data.erase(AV_PKT_DATA_SPHERICAL);
  std::size_t layouts = video_.side_data.erase(AV_PKT_DATA_STEREO3D);
  layouts += std::erase_if(
      video_tags_, [](const auto& tag) { return text::lower_case(tag.first) == "stereo_mode"; });
  if (video_.boxes && container_.is_quicktime()) {
    const auto is_projection = [](const media::Box& box) {
      return box.type == "sv3d" ||
             (box.type == "uuid" && box.body.starts_with(media::kSphericalUuid));
    };
    auto boxes = std::make_shared<media::TrackBoxes>(*video_.boxes);
    projections += std::erase_if(boxes->extensions, is_projection);
    projections += std::erase_if(boxes->entry_extensions, is_projection);
    layouts += std::erase_if(boxes->entry_extensions,
                             [](const media::Box& box) { return box.type == "st3d"; });
    video_.boxes = std::move(boxes);
  }
  constexpr const char* kReason = "the picture is cropped, zoomed or tiled";
  if (projections > 0) losses.add_metadata("the spherical projection", kReason);
  if (layouts > 0) losses.add_metadata("the stereo layout", kReason);
}

void Metadata::choose_side_data(const FrameFormat& format, Losses& losses) {
  if (format.orientation != Orientation{}) {
    side_data_[AV_PKT_DATA_DISPLAYMATRIX] = display_matrix(format.orientation);
  }
  const bool holds_projection =
      container_.id == Container::Id::kMp4 || container_.id == Container::Id::kMatroska;
  const bool keeps_boxes = container_.is_quicktime() && video_.boxes;
  for (const auto& [type, bytes] : video_.side_data) {
    const auto keep_if = [&, entry = std::pair(type, bytes)](bool holds, const char* what,
                                                             const char* reason_if_not) {
      if (holds) {
        side_data_.insert(entry);
      } else {
        losses.add_metadata(what, reason_if_not);
      }
    };
    switch (type) {
      case AV_PKT_DATA_MASTERING_DISPLAY_METADATA:
        keep_if(format.color.is_hdr(), "the HDR mastering display", "the output is not HDR");
        break;
      case AV_PKT_DATA_CONTENT_LIGHT_LEVEL:
        keep_if(format.color.is_hdr(), "the HDR light level", "the output is not HDR");
        break;
      case AV_PKT_DATA_SPHERICAL:
        keep_if(holds_projection || keeps_boxes, "the spherical projection",
                "only .mp4 and .mkv hold it");
        break;
      case AV_PKT_DATA_STEREO3D:
        keep_if(holds_projection || keeps_boxes, "the stereo layout", "only .mp4 and .mkv hold it");
        break;
      case AV_PKT_DATA_ICC_PROFILE:
        keep_if(container_.is_quicktime(), "the ICC profile", "only .mp4 and .mov hold it");
        break;
      case AV_PKT_DATA_DOVI_CONF:
        losses.add_metadata("Dolby Vision", media::kDescribesOldFrames);
        break;
      case AV_PKT_DATA_DISPLAYMATRIX:   // which the format has
      case AV_PKT_DATA_CPB_PROPERTIES:  // which are the old coding's
      case AV_PKT_DATA_PALETTE:
        break;
      default:
        const auto unknown = static_cast<AVPacketSideDataType>(type);
        if (!av::is_ambient_light(unknown) || !has_entry_extension(video_, "amve"))
          losses.add_side_data(av_packet_side_data_name(unknown));
        break;
    }
  }
}

void Metadata::describe_file(AVFormatContext& file) const {
  set_tags(file.metadata, file_tags_);
  for (const media::Chapter& chapter : chapters_) {
    auto* entry = static_cast<AVChapter*>(av_mallocz(sizeof(AVChapter)));
    auto* count = reinterpret_cast<int*>(&file.nb_chapters);
    if (entry == nullptr || av_dynarray_add_nofree(&file.chapters, count, entry) < 0) {
      av_free(entry);
      throw std::bad_alloc();
    }
    entry->id = file.nb_chapters;
    entry->time_base = {1, 1000};
    entry->start = std::llround(chapter.start_seconds * 1000);
    entry->end = std::llround(chapter.end_seconds * 1000);
    set_tags(entry->metadata, chapter.tags);
  }
}

void Metadata::describe_video(AVStream& video) const {
  video.disposition = AV_DISPOSITION_DEFAULT;
  set_tags(video.metadata, video_tags_);
  for (const auto& [type, bytes] : side_data_) {
    av::add_side_data(video, static_cast<AVPacketSideDataType>(type), bytes);
  }
}

void Metadata::describe_track(const media::Track& track, AVStream& stream) {
  media::Tags tags = lasting_tags(track.tags);
  if (stream.codecpar->codec_type != AVMEDIA_TYPE_ATTACHMENT) {
    stream.disposition = track.disposition;
  } else if (track.kind == media::TrackKind::kPicture) {
    const bool is_png = track.codec->codec_id == AV_CODEC_ID_PNG;
    tags.emplace("filename", is_png ? "cover.png" : "cover.jpg");
    tags.emplace("mimetype", is_png ? "image/png" : "image/jpeg");
  }
  set_tags(stream.metadata, tags);
  if (!av::side_data(stream).empty()) return;  // it came with the codec parameters
  for (const auto& [type, bytes] : track.side_data) {
    av::add_side_data(stream, static_cast<AVPacketSideDataType>(type), bytes);
  }
}

}  // namespace framepipe::encode
