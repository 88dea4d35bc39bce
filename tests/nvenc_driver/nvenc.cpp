// Stands in for libnvidia-encode.so.1. It records its settings, and gives packets in the order that
// B-frames have, but codes no picture.

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "tests/nvenc_driver/card.h"

extern "C" {
framepipe::test::FakeCard fake_card;
}

namespace framepipe::test {
namespace {

struct Picture {
  std::uint64_t time = 0;
  NV_ENC_PIC_TYPE type = NV_ENC_PIC_TYPE_B;
};

struct Session {
  int anchor_interval = 1;
  bool has_begun = false;
  std::vector<Picture*> waiting;  ///< each is the output buffer that came with its frame
};

struct Surface {
  std::uint32_t pitch = 0;
  std::vector<std::uint8_t> bytes;
};

constexpr auto kSucceed = [](auto... /*arguments*/) { return NV_ENC_SUCCESS; };

const std::vector<GUID> kCodecs {
  NV_ENC_CODEC_H264_GUID, NV_ENC_CODEC_HEVC_GUID,
#if NVENCAPI_MAJOR_VERSION >= 12
      NV_ENC_CODEC_AV1_GUID
#endif
};

/// The driver fills the waiting buffers in the order that they came, but with the anchor first.
NVENCSTATUS encode_picture(void* handle, NV_ENC_PIC_PARAMS* parameters) {
  Session& session = *static_cast<Session*>(handle);
  std::vector<Picture*>& waiting = session.waiting;
  if ((parameters->encodePicFlags & NV_ENC_PIC_FLAG_EOS) == 0) {
    *waiting.emplace_back(static_cast<Picture*>(parameters->outputBitstream)) = {
        parameters->inputTimeStamp};
    if (session.has_begun && std::ssize(waiting) < session.anchor_interval)
      return NV_ENC_ERR_NEED_MORE_INPUT;
  }
  if (waiting.empty()) return NV_ENC_SUCCESS;
  waiting.back()->type = session.has_begun ? NV_ENC_PIC_TYPE_P : NV_ENC_PIC_TYPE_IDR;
  for (std::size_t i = waiting.size() - 1; i > 0; --i) std::swap(*waiting[i], *waiting[i - 1]);
  session.has_begun = true;
  waiting.clear();
  return NV_ENC_SUCCESS;
}

void add_session_functions(NV_ENCODE_API_FUNCTION_LIST& api) {
  api.nvEncOpenEncodeSessionEx = [](auto* /*parameters*/, void** handle) {
    if (fake_card.free_sessions == 0) return fake_card.refusal;
    --fake_card.free_sessions;
    *handle = new Session;
    return NV_ENC_SUCCESS;
  };
  api.nvEncDestroyEncoder = [](void* handle) {
    ++fake_card.free_sessions;
    delete static_cast<Session*>(handle);
    return NV_ENC_SUCCESS;
  };
  api.nvEncGetEncodeGUIDCount = [](void* /*handle*/, std::uint32_t* count) {
    *count = kCodecs.size();
    return NV_ENC_SUCCESS;
  };
  api.nvEncGetEncodeGUIDs = [](void* /*handle*/, GUID* codecs, auto /*room*/, auto* /*count*/) {
    std::copy(kCodecs.begin(), kCodecs.end(), codecs);
    return NV_ENC_SUCCESS;
  };
  api.nvEncGetEncodeCaps = [](void* /*handle*/, GUID /*codec*/, auto* query, int* value) {
    const NV_ENC_CAPS asked = query->capsToQuery;
    *value = asked == NV_ENC_CAPS_WIDTH_MAX || asked == NV_ENC_CAPS_HEIGHT_MAX ? 8192 : 3;
    return NV_ENC_SUCCESS;
  };
  api.nvEncGetEncodePresetConfigEx = [](void* /*handle*/, GUID /*codec*/, GUID /*preset*/,
                                        auto /*tuning*/, NV_ENC_PRESET_CONFIG* preset) {
    preset->presetCfg.frameIntervalP = 4;
    preset->presetCfg.gopLength = 250;
    return NV_ENC_SUCCESS;
  };
  api.nvEncInitializeEncoder = [](void* handle, NV_ENC_INITIALIZE_PARAMS* parameters) {
    fake_card.parameters = *parameters;
    fake_card.config = *parameters->encodeConfig;
    static_cast<Session*>(handle)->anchor_interval = fake_card.config.frameIntervalP;
    return NV_ENC_SUCCESS;
  };
  api.nvEncGetSequenceParams = kSucceed;
  api.nvEncSetIOCudaStreams = kSucceed;
  api.nvEncGetLastErrorString = [](void* /*handle*/) { return ""; };
}

void add_buffer_functions(NV_ENCODE_API_FUNCTION_LIST& api) {
  api.nvEncCreateInputBuffer = [](void* /*handle*/, NV_ENC_CREATE_INPUT_BUFFER* buffer) {
    fake_card.buffer_format = buffer->bufferFmt;
    buffer->inputBuffer = new Surface{.pitch = 4 * buffer->width};
    return NV_ENC_SUCCESS;
  };
  api.nvEncLockInputBuffer = [](void* /*handle*/, NV_ENC_LOCK_INPUT_BUFFER* lock) {
    Surface& surface = *static_cast<Surface*>(lock->inputBuffer);
    surface.bytes.resize(std::size_t{3} * surface.pitch * fake_card.parameters.encodeHeight);
    lock->bufferDataPtr = surface.bytes.data();
    lock->pitch = surface.pitch;
    return NV_ENC_SUCCESS;
  };
  api.nvEncUnlockInputBuffer = kSucceed;
  api.nvEncDestroyInputBuffer = [](void* /*handle*/, void* buffer) {
    delete static_cast<Surface*>(buffer);
    return NV_ENC_SUCCESS;
  };
  api.nvEncCreateBitstreamBuffer = [](void* /*handle*/, NV_ENC_CREATE_BITSTREAM_BUFFER* buffer) {
    buffer->bitstreamBuffer = new Picture;
    return NV_ENC_SUCCESS;
  };
  api.nvEncLockBitstream = [](void* /*handle*/, NV_ENC_LOCK_BITSTREAM* lock) {
    static std::array<std::uint8_t, 6> filler{0, 0, 0, 1, 12, 0x80};
    const Picture& picture = *static_cast<Picture*>(lock->outputBitstream);
    lock->bitstreamBufferPtr = filler.data();
    lock->bitstreamSizeInBytes = filler.size();
    lock->outputTimeStamp = picture.time;
    lock->pictureType = picture.type;
    return NV_ENC_SUCCESS;
  };
  api.nvEncUnlockBitstream = kSucceed;
  api.nvEncDestroyBitstreamBuffer = [](void* /*handle*/, void* buffer) {
    delete static_cast<Picture*>(buffer);
    return NV_ENC_SUCCESS;
  };
}

}  // namespace
}  // namespace framepipe::test

extern "C" {

NVENCSTATUS NvEncodeAPIGetMaxSupportedVersion(std::uint32_t* version) {
  *version = NVENCAPI_MAJOR_VERSION << 4 | NVENCAPI_MINOR_VERSION;
  return NV_ENC_SUCCESS;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): NVIDIA's is in camel case.
NVENCSTATUS NvEncodeAPICreateInstance(NV_ENCODE_API_FUNCTION_LIST* api) {
  framepipe::test::add_session_functions(*api);
  framepipe::test::add_buffer_functions(*api);
  api->nvEncEncodePicture = framepipe::test::encode_picture;
  return NV_ENC_SUCCESS;
}
}
