#pragma once

// Image files as an input: a photo, a sequence, or a stream of images.

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "core/device.h"
#include "core/setup_cache.h"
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

/// What decoding JPEGs on the device takes there, and on the host beside `photo_decoder_bytes`.
MemoryAmount device_jpeg_memory(const VideoTraits& video, int threads, int frames_outside);

struct PhotoDecoding {
  explicit PhotoDecoding(Device& target) : device(target) {}

  Device& device;
  int threads = 1;              ///< images that are decoded at once
  SetupCache* cache = nullptr;  ///< may be null
  bool may_use_device = false;  ///< for the JPEGs that it takes
  // The images so far.
  std::atomic<std::int64_t> on_device = 0;
  std::atomic<std::int64_t> on_host = 0;
};

/// As `run_session`.
void run_photo_session(SegmentQueue& queue, const OpenedInput& input, PhotoDecoding& decoding);

}  // namespace framepipe::decode
