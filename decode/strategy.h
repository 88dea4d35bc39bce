#pragma once

#include <cstddef>
#include <string>
#include "decode/codec/nvdec.h"
#include "decode/input.h"
#include "decode/source.h"

namespace framepipe::decode {

/// How much decoding the chosen part of an input is. These are estimates.
struct Workload {
  double frames = 0;
  double frame_pixels = 0;
  double frame_bits = 0;
  int gop = 0;  ///< frames from one key frame to the next
};

Workload workload_of(const OpenedInput& input);

/// Why no card could decode the stream through FFmpeg; empty if one could.
std::string stream_obstacle(const VideoTraits& video);

/// Why this card cannot; empty if it can.
std::string card_obstacle(const VideoTraits& video, const NvdecAbility& card);

/// Where sessions may cut the stream.
Cuts trusted_cuts(const VideoTraits& video);

struct SessionPlan {
  int sessions = 0;  ///< 0 if not even one fits
  int waiting_frames = 0;
  std::size_t pooled_frames = 0;  ///< those, and all others outside the driver
  std::size_t session_bytes = 0;
  std::size_t device_bytes = 0;  ///< in all; if none fits, what one would need
};

/// The sessions that are worth opening on a card with `engines` of them.
int useful_sessions(const Workload& work, int engines);

/// Up to `sessions`, with room for the frames that wait for their turn, within `device_bytes`.
SessionPlan fit_sessions(const VideoTraits& video, int gop, int sessions, int frames_held,
                         std::size_t device_bytes);

/// Whether `engines` at work would finish before `threads` of software, start-up included.
bool nvdec_is_faster(const Workload& work, int engines, int threads);

/// Software or NVDEC, and how many threads or sessions. Throws if the decoder asked for cannot
/// decode the input.
Strategy choose_strategy(const OpenedInput& input, Device& device, const DecodeOptions& options);

}  // namespace framepipe::decode
