#pragma once

// Each frame that came from an image file carries what that file holds, in its side data.

#include <vector>

#include "core/batch.h"
#include "media/recording.h"

struct AVFrame;

namespace framepipe::media {

struct FramePhoto {
  PhotoMetadata metadata;
  std::vector<UnreadPart> unread;
  FrameFormat stored;  ///< the file's own, before it is fitted to its sequence
};

/// `properties` is the frame that a FrameInfo's `side_data` will point to.
void attach_photo(AVFrame& properties, FramePhoto photo);

/// Null for a frame of a video.
const FramePhoto* photo_of(const FrameInfo& frame);

}  // namespace framepipe::media
