#pragma once

// Chooses between software and NVDEC, and sizes the one that is chosen. `choose_strategy` is the
// way in; the rest are its steps.

#include <cstddef>
#include <string>
#include "decode/codec/nvdec.h"
#include "decode/input.h"
#include "decode/source.h"

namespace framepipe::decode {

/// An estimate of the work in decoding an input, after its trim.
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
  std::size_t pooled_frames = 0;  ///< the waiting frames, and all others outside the driver
  std::size_t session_bytes = 0;
  std::size_t device_bytes = 0;  ///< in all; if none fits, what one would need
};

/// How many sessions are worth opening on a card that has `engines` NVDEC engines.
int useful_sessions(const Workload& work, int engines);

/// How many are worth using if a DecoderPool has them open already.
int sessions_to_borrow(const Workload& work, int engines);

/// Plans at most `sessions`, so that they and their waiting frames fit in `device_bytes`.
SessionPlan fit_sessions(const VideoTraits& video, int gop, int sessions, int frames_held,
                         std::size_t device_bytes);

/// The threads of software that it takes to keep up with `frame_rate`.
int threads_to_keep_up(const Workload& work, double frame_rate);

/// Whether `engines` at work would finish before `threads` of software, start-up included.
bool nvdec_is_faster(const Workload& work, int engines, int threads);

/// Throws if the decoder that `options` asks for cannot decode the input.
Strategy choose_strategy(const OpenedInput& input, Device& device, const DecodeOptions& options);

}  // namespace framepipe::decode
