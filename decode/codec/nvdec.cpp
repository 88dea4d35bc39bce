#include "decode/codec/nvdec.h"

#include <algorithm>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>
#include "framepipe/error.h"

namespace framepipe::decode {

#if !FRAMEPIPE_WITH_CUDA
constexpr const char* kNoNvdec = "this framepipe was built without CUDA";

NvdecAbility ask_nvdec(Device& /*gpu*/, AVCodecID /*codec*/, int /*depth*/) {
  throw Error(kNoNvdec);
}

DecoderFactory nvdec_decoders(const VideoTraits& /*video*/, Device& /*gpu*/,
                              const NvdecSetup& /*setup*/) {
  throw Error(kNoNvdec);
}
#endif

BufferPool::Allocator slab_allocator(BufferPool::Allocator allocate, std::size_t block_bytes,
                                     std::size_t planned_blocks) {
  struct State {
    std::mutex mutex;
    std::vector<Buffer> slabs;
    std::size_t blocks_made = 0;
  };
  const std::size_t in_slab = std::max<std::size_t>(kMostSlabBytes / block_bytes, 1);
  return [=, allocate = std::move(allocate), state = std::make_shared<State>()](std::size_t bytes) {
    const std::scoped_lock lock(state->mutex);
    if (bytes != block_bytes || state->blocks_made == planned_blocks) return allocate(bytes);
    std::vector<Buffer>& slabs = state->slabs;
    while (slabs.size() * in_slab < planned_blocks)
      slabs.push_back(allocate(std::min(in_slab, planned_blocks - slabs.size() * in_slab) * bytes));
    const std::size_t block = state->blocks_made++;
    const Buffer& slab = slabs[block / in_slab];
    return Buffer(slab, slab.get() + block % in_slab * bytes);
  };
}

}  // namespace framepipe::decode
