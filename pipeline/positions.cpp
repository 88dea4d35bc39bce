#include "pipeline/positions.h"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "encode/image/exif.h"
#include "media/frame_photo.h"

namespace framepipe::pipeline {
namespace {

std::optional<media::Position> position_of_frame(const media::Recording& recording,
                                                 const FrameInfo& frame) {
  if (recording.is_photo) return encode::position_in_exif(recording.photo.exif);
  if (const media::FramePhoto* photo = media::photo_of(frame))
    return encode::position_in_exif(photo->metadata.exif);
  return recording.locate ? recording.locate(frame.seconds).position : std::nullopt;
}

bool may_have_positions(const media::Recording& recording) {
  if (recording.is_photo) return position_of_frame(recording, {}).has_value();
  if (recording.holds_photos) return true;  // each file tells only once it is read
  if (!recording.locate) return false;

  // The count of frames is only a hint, so the search goes well past it. A wrong yes costs no
  // more than a later error.
  constexpr double kProbesPerSecond = 30;
  constexpr double kLongestSeconds = 86'400;
  const double expected = recording.expected_frames
                              ? *recording.expected_frames / recording.frame_rate.value()
                              : kLongestSeconds;
  const double seconds =
      std::min(recording.trim.duration_seconds.value_or(2 * expected), kLongestSeconds);
  for (std::int64_t probe = 0; probe <= seconds * kProbesPerSecond; ++probe) {
    if (recording.locate(recording.trim.start_seconds + probe / kProbesPerSecond).position)
      return true;
  }
  return false;
}

}  // namespace

stages::Positions positions_of(const media::Recording& recording) {
  return {
      .input_name = recording.path,
      .may_exist = [&recording] { return may_have_positions(recording); },
      .of = [&recording](const FrameInfo& frame) { return position_of_frame(recording, frame); }};
}

}  // namespace framepipe::pipeline
