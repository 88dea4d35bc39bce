#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include "core/device.h"
#include "core/memory.h"
#include "decode/codec/decoder.h"

namespace framepipe::decode {

/// What a GPU's decoders can do with 4:2:0 video of one codec and depth.
struct NvdecAbility {
  int engines = 0;  ///< 0 if they cannot decode it
  int min_width = 0;
  int min_height = 0;
  int max_width = 0;
  int max_height = 0;
  std::int64_t max_macroblocks = 0;
};

/// Asks the driver. `gpu` is a CudaDevice. Throws if the driver has no decoding library.
NvdecAbility ask_nvdec(Device& gpu, AVCodecID codec, int depth);

struct NvdecSetup {
  std::string path;  ///< for messages
  /// What the driver takes for each session, which is charged to the device's budget.
  std::size_t session_bytes = 0;
  std::size_t pooled_frames = 0;  ///< the most frames that the plan expects outside the driver
  /// Whether frames that NVDEC refuses in mid-stream are decoded in software, or are an error.
  bool may_fall_back = false;
};

/// Makes decoders whose frames lie in one pool on `gpu`. `video` and `gpu` must outlive them.
DecoderFactory nvdec_decoders(const VideoTraits& video, Device& gpu, const NvdecSetup& setup);

/// The GPU memory of one decoded frame. The driver hands out large blocks in steps of 2 MiB.
inline std::size_t nvdec_frame_bytes(FrameFormat format) {
  constexpr std::size_t kPage = std::size_t{2} << 20;
  format.layout = Layout::kSemiPlanar;
  const std::size_t bytes = frame_bytes(format);
  return bytes > kPage / 2 ? round_up(bytes, kPage) : bytes;
}

/// With slabs of one size, those of one input suit the next even if it plans more or fewer frames.
inline constexpr std::size_t kMostSlabBytes = std::size_t{512} << 20;

/// An allocator for a BufferPool that cuts blocks of one size out of a few slabs, all taken at the
/// first call. Each call to the GPU's driver to allocate or free holds up every other thread's, and
/// a run's peak should not depend on how far its sessions happen to drift apart. Blocks of another
/// size, or beyond `planned_blocks`, are allocated singly.
BufferPool::Allocator slab_allocator(BufferPool::Allocator allocate, std::size_t block_bytes,
                                     std::size_t planned_blocks);

}  // namespace framepipe::decode
