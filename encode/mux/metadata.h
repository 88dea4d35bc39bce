#pragma once

#include <map>
#include <vector>

#include "encode/losses.h"
#include "encode/mux/container.h"

namespace framepipe::encode {

/// The tags, chapters and side data of a recording that one output can hold and that are still true
/// of it. The rest go to `losses`.
class Metadata {
 public:
  /// `is_whole` is false if the frames are cropped, zoomed or tiled.
  Metadata(const Container& container, const media::Recording& recording, const FrameFormat& format,
           bool is_whole, Losses& losses);

  /// The input's video track, less the boxes and side data that a crop or tiling has made false.
  const media::Track& video() const { return video_; }

  /// Whether the tags need QuickTime's `mdta` keys, in place of its fixed set.
  bool has_keyed_tags() const { return has_keyed_tags_; }

  /// Names those of a kept track's tags that the container cannot hold.
  static void note_track_tags(const Container& container, const media::Track& track,
                              Losses& losses);

  void describe_file(AVFormatContext& file) const;
  void describe_video(AVStream& video) const;
  static void describe_track(const media::Track& track, AVStream& stream);

 private:
  void choose_quicktime_tags(const media::Recording& recording, Losses& losses);
  void keep_service_tags(Losses& losses);
  void note_chapter_tags(Losses& losses) const;
  void drop_geometry(Losses& losses);
  void choose_side_data(const FrameFormat& format, Losses& losses);

  const Container& container_;
  media::Track video_;
  media::Tags file_tags_;
  media::Tags video_tags_;
  std::vector<media::Chapter> chapters_;
  std::map<int, std::vector<std::uint8_t>> side_data_;
  bool has_keyed_tags_ = false;
};

}  // namespace framepipe::encode
