#pragma once

// Takes out of an input's description what an output's `drop` names. For `location` it keeps only
// what is known to hold no position, since anything that cannot be read may hold one.

#include "encode/losses.h"
#include "encode/sink.h"
#include "media/recording.h"

namespace framepipe::encode {

/// The recording as if it had never had what `drop` names. That is added to `losses`.
media::Recording redacted(media::Recording recording, const Drop& drop, Losses& losses);

/// Only the photo's size, time, camera and settings, and its place on a sphere.
media::PhotoMetadata without_location(const media::PhotoMetadata& photo, Losses& losses);

/// The reason that is given for whatever `drop` removes.
inline constexpr const char* kDroppedAsAsked = "the output's `drop` asks for it";

}  // namespace framepipe::encode
