#pragma once

#include <map>
#include <vector>

#include "encode/losses.h"
#include "encode/mux/container.h"

namespace framepipe {

/// The tags, chapters and side data of a recording that one output can hold and that are still true
/// of it. The rest go to `losses`.
class Metadata {
 public:
  Metadata(const Container& container, const Recording& recording, const FrameFormat& format,
           Losses& losses);

  /// Whether the tags need QuickTime's `mdta` keys, in place of its fixed set.
  bool has_keyed_tags() const { return has_keyed_tags_; }

  void describe_file(AVFormatContext& file) const;
  void describe_video(AVStream& video) const;
  static void describe_track(const Track& track, AVStream& stream);

 private:
  void choose_quicktime_tags(const Recording& recording, Losses& losses);
  void keep_transport_stream_tags(Losses& losses);
  void choose_side_data(const Recording& recording, const FrameFormat& format, Losses& losses);

  const Container& container_;
  Tags file_tags_;
  Tags video_tags_;
  std::vector<Chapter> chapters_;
  std::map<int, std::vector<std::uint8_t>> side_data_;
  bool has_keyed_tags_ = false;
};

}  // namespace framepipe
