#include "decode/codec/nvdec.h"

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

}  // namespace framepipe::decode
