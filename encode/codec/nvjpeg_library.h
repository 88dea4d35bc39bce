#pragma once

#include <nvjpeg.h>

namespace framepipe {

/// The functions of nvJPEG that framepipe calls, loaded on first use.
struct NvjpegLibrary {
  /// Throws an Error that says why if the library cannot be loaded.
  static const NvjpegLibrary& get();

  decltype(&nvjpegCreateExV2) create;
  decltype(&nvjpegDestroy) destroy;
  decltype(&nvjpegEncoderStateCreate) create_state;
  decltype(&nvjpegEncoderStateDestroy) destroy_state;
  decltype(&nvjpegEncoderParamsCreate) create_parameters;
  decltype(&nvjpegEncoderParamsDestroy) destroy_parameters;
  decltype(&nvjpegEncoderParamsSetQuality) set_quality;
  decltype(&nvjpegEncoderParamsSetSamplingFactors) set_subsampling;
  decltype(&nvjpegEncodeYUV) encode_yuv;
  decltype(&nvjpegEncodeRetrieveBitstream) retrieve;
};

struct NvjpegDeleter {
  void operator()(nvjpegHandle_t handle) const { NvjpegLibrary::get().destroy(handle); }
  void operator()(nvjpegEncoderState_t state) const { NvjpegLibrary::get().destroy_state(state); }
  void operator()(nvjpegEncoderParams_t parameters) const {
    NvjpegLibrary::get().destroy_parameters(parameters);
  }
};

/// Throws unless `status` is success. `action` completes "could not ...".
void check_nvjpeg(nvjpegStatus_t status, const char* action);

}  // namespace framepipe
