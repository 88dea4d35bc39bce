#pragma once

#include <memory>
#include <vector>

#include "encode/losses.h"
#include "encode/mux/container.h"
#include "encode/mux/track_converter.h"

namespace framepipe::encode {

/// How one of the input's other tracks gets into an output.
struct TrackPlan {
  const media::Track* track = nullptr;
  av::CodecParameters parameters;             ///< as written
  std::unique_ptr<TrackConverter> converter;  ///< null if the packets are copied
  /// FFmpeg cannot write this kind of track, so `parameters` are those of a kind that it can, and
  /// an editor gives the output the track's own description.
  bool is_opaque = false;

  AVRational time_base() const {
    return converter ? converter->encoder().time_base : av::to_av(track->time_base);
  }
};

/// The facts about an output that decide which tracks it can hold.
struct Destination {
  const Container& container;
  bool is_seekable = true;
  bool has_keyed_tags = false;  ///< QuickTime's `mdta` tags, which leave no place for a picture
  bool wants_aac = false;
  bool low_latency = false;
  /// It is a file that must play as far as it was written, whenever its run is killed.
  bool is_durable = false;
  bool is_address = false;  ///< so its container is not the user's to choose
};

/// A plan for each track that the output can hold, as it is or converted. The rest go to `losses`.
std::vector<TrackPlan> plan_tracks(const media::Recording& recording,
                                   const Destination& destination, Losses& losses);

}  // namespace framepipe::encode
