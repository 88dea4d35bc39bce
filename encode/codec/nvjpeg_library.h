#pragma once

// What all of nvJPEG's sessions share: the library, which is loaded at run time so that the program
// starts without it, its handle and its memory.

#include <nvjpeg.h>

#include <cstddef>
#include <memory>
#include <type_traits>

#include "core/gpu_device.h"

namespace framepipe::encode {

/// The functions of nvJPEG that framepipe calls.
struct NvjpegLibrary {
  /// Throws an Error that says why if the library cannot be loaded.
  static const NvjpegLibrary& get();

  decltype(&nvjpegCreateExV2) create;
  decltype(&nvjpegEncoderStateCreate) create_encoder;
  decltype(&nvjpegEncoderStateDestroy) destroy_encoder;
  decltype(&nvjpegEncoderParamsCreate) create_parameters;
  decltype(&nvjpegEncoderParamsDestroy) destroy_parameters;
  decltype(&nvjpegEncoderParamsSetQuality) set_quality;
  decltype(&nvjpegEncoderParamsSetSamplingFactors) set_subsampling;
  decltype(&nvjpegEncodeYUV) encode_yuv;
  decltype(&nvjpegEncodeRetrieveBitstream) retrieve;
};

struct NvjpegDeleter {
  void operator()(nvjpegEncoderState_t state) const { NvjpegLibrary::get().destroy_encoder(state); }
  void operator()(nvjpegEncoderParams_t parameters) const {
    NvjpegLibrary::get().destroy_parameters(parameters);
  }
};

template <typename Handle>
using NvjpegOwner = std::unique_ptr<std::remove_pointer_t<Handle>, NvjpegDeleter>;

/// Throws unless `status` is success. `action` completes "could not ...".
void check_nvjpeg(nvjpegStatus_t status, const char* action);

/// A handle takes a quarter of a second to make, so each GPU has one, which lasts as long as the
/// process. Throws an Error that says why if nvJPEG cannot start.
nvjpegHandle_t nvjpeg_handle(const GpuTraits& gpu);

/// While one lives, what nvJPEG allocates on this thread comes from `device`, so that it is counted
/// and capped with all the rest.
class NvjpegAllocations {
 public:
  explicit NvjpegAllocations(CudaDevice& device);
  ~NvjpegAllocations();
  NvjpegAllocations(const NvjpegAllocations&) = delete;
  NvjpegAllocations& operator=(const NvjpegAllocations&) = delete;

  Buffer allocate(MemorySpace space, std::size_t bytes);

  /// What has been allocated, whether or not it was freed again.
  MemoryAmount total() const { return total_; }

 private:
  CudaDevice& device_;
  MemoryAmount total_;
};

}  // namespace framepipe::encode
