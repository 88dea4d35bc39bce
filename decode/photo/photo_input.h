#pragma once

// Image files as an input: a photo, a sequence, or a stream of images.

#include <cstddef>

#include "core/device.h"
#include "decode/demux/demuxer.h"
#include "decode/opened_input.h"
#include "decode/schedule/segment_queue.h"
#include "decode/video_traits.h"

namespace framepipe::decode {

/// Whether each of the video's packets is an image file, which `open_photo` is to read.
bool holds_photos(const Demuxer& demuxer);

/// Fills in the format, the first frame, its time and `photos`. The size and the orientation are
/// those of the first image that opens, and the samples are wide enough for every file of a
/// sequence. Throws if no image opens.
void study_photos(Demuxer& demuxer, VideoTraits& video);

/// The most memory that decoding takes, if its callers hold `frames_outside`.
std::size_t photo_decoder_bytes(const VideoTraits& video, int threads, int frames_outside);

/// As `run_session`. It decodes up to `threads` images at once, into `device`'s host memory.
void run_photo_session(SegmentQueue& queue, const OpenedInput& input, Device& device, int threads);

}  // namespace framepipe::decode
