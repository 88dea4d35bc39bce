#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "decode/inventory/findings.h"
#include "media/recording.h"

/// The boxes of an MP4 or MOV file that hold its tags.
namespace framepipe::decode {

/// A box's type, and a `uuid` box's identifier, for people.
std::string box_name(std::string_view type, std::string_view body = {});

/// Takes out of a `meta` box what would be false in another file.
void prune_meta(media::Box& meta, Findings& findings);

/// Names for the recording's boxes that say more than FFmpeg has put in its tags and side data.
std::vector<std::string> untagged_boxes(const media::MovieBoxes& movie,
                                        const media::Recording& recording);

}  // namespace framepipe::decode
