#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "media/mp4_box.h"
#include "media/transport_stream.h"

/// What a container holds that FFmpeg does not pass on, and that only an output of the same family
/// can keep. Each is taken from the input as it is, and put back after FFmpeg's muxer has written.
namespace framepipe::media {

/// Of one `trak` of an MP4 or MOV file.
struct TrackBoxes {
  std::uint32_t id = 0;
  std::string handler;       ///< such as `vide` or `meta`
  Boxes media_header;        ///< such as `nmhd`, if it has one
  Boxes sample_entries;      ///< unless it is video or sound
  Boxes entry_extensions;    ///< the boxes in a video's or sound's entry that suit any codec
  Boxes references;          ///< in `tref`
  Boxes user_data;           ///< in `udta`
  Boxes extensions;          ///< `meta` and `uuid`
  std::string first_sample;  ///< of a `djmd` track, if the input can seek
};

/// Of an MP4 or MOV file as a whole. They hold all its tags, and its attached pictures.
struct MovieBoxes {
  Boxes user_data;   ///< in `moov/udta`
  Boxes extensions;  ///< `meta` and `uuid` in `moov`
  Boxes top_level;   ///< the same and `udta`, beside `moov`
  /// Names for those, here or in a track, that say more than the tags and side data do.
  std::vector<std::string> untagged;
};

/// Of the video's program in a transport stream.
struct Program {
  int number = 0;
  std::vector<ProgramDescriptor> descriptors;  ///< less those of the old multiplex
  /// Names for the descriptors, here or of video or sound, that say something of the content.
  std::vector<std::string> untagged;
};

}  // namespace framepipe::media
