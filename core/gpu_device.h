#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/device.h"

struct CUstream_st;  // so that only CUDA code needs the toolkit's headers

namespace framepipe {

inline constexpr bool kWithCuda = FRAMEPIPE_WITH_CUDA != 0;

struct GpuTraits {
  int ordinal = 0;
  std::string name;
  int compute_capability = 0;  ///< 90 for sm_90
  int multiprocessors = 0;
  std::size_t shared_bytes_per_block = 0;  ///< the most that a kernel can ask for
  std::size_t l2_bytes = 0;
  std::size_t memory_bytes = 0;
};

class CudaStream : public Stream {
 public:
  Backend backend() const final { return Backend::kCuda; }

  virtual const GpuTraits& gpu() const = 0;

  /// The stream to launch on. Also makes its GPU the calling thread's current one.
  virtual CUstream_st* handle() const = 0;
};

class CudaDevice : public Device {
 public:
  Backend backend() const final { return Backend::kCuda; }
  std::string name() const final { return gpu().name; }

  virtual const GpuTraits& gpu() const = 0;

  /// Makes this the calling thread's current GPU, with its primary context.
  virtual void make_current() const = 0;

 protected:
  using Device::Device;
};

/// Every GPU that the driver shows. Throws an Error that says why if there is none.
std::vector<GpuTraits> list_gpus();

/// Throws an Error that says why if that GPU is missing or cannot be used.
GpuTraits find_gpu(int ordinal);

/// Kernels choose their code path by `gpu`, so a test can pass the traits of an older device.
std::unique_ptr<CudaDevice> open_cuda_device(const GpuTraits& gpu,
                                             std::size_t max_memory = kNoMemoryLimit);

}  // namespace framepipe
