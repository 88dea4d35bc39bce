#include "decode/codec/nvdec.h"

#include <memory>
#include <mutex>
#include <utility>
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
    Buffer slab;
    std::size_t blocks_made = 0;
  };
  return [=, allocate = std::move(allocate), state = std::make_shared<State>()](std::size_t bytes) {
    const std::scoped_lock lock(state->mutex);
    if (bytes != block_bytes || state->blocks_made == planned_blocks) return allocate(bytes);
    if (!state->slab) state->slab = allocate(planned_blocks * bytes);
    return Buffer(state->slab, state->slab.get() + state->blocks_made++ * bytes);
  };
}

}  // namespace framepipe::decode
