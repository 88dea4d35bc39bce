#pragma once

#include <ffnvcodec/nvEncodeAPI.h>

namespace framepipe::test {

/// The state of the fake libnvidia-encode.so.1, which exports it as `fake_card`.
struct FakeCard {
  int free_sessions = 8;
  NVENCSTATUS refusal = NV_ENC_ERR_OUT_OF_MEMORY;  ///< when there is none

  // What the latest session was given.
  NV_ENC_INITIALIZE_PARAMS parameters{};
  NV_ENC_CONFIG config{};  // NOLINT(bugprone-invalid-enum-default-initialization): unset
  NV_ENC_BUFFER_FORMAT buffer_format = NV_ENC_BUFFER_FORMAT_UNDEFINED;
};

}  // namespace framepipe::test
