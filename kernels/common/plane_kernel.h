#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "core/device.h"
#include "core/gpu_device.h"
#include "kernels/common/border.h"

namespace framepipe::kernels {

/// The plane that a kernel is made for.
struct PlaneTraits {
  PlaneShape shape;  ///< of its samples: kU8 or kU16
  int depth = 8;
  Border border = Border::kReflect;
  int outside = 0;  ///< the value beyond a kZero border

  FRAMEPIPE_HD int max_value() const { return (1 << depth) - 1; }
  FRAMEPIPE_HD int mid_value() const { return 1 << (depth - 1); }
};

inline PlaneTraits plane_traits(const FrameFormat& format, int plane,
                                Border border = Border::kReflect) {
  return {format.plane_shape(plane), format.depth, border,
          format.is_chroma(plane) ? format.mid_value() : 0};
}

/// An algorithm for one plane of a batch, made ready for one shape on one back end. It keeps no
/// state between runs, so it may serve several planes and streams.
class PlaneKernel {
 public:
  virtual ~PlaneKernel() = default;

  virtual std::size_t scratch_bytes(int /*frames*/) const { return 0; }

  /// `stream` must belong to the back end that the kernel was made for. No output overlaps the
  /// input.
  virtual void run(Stream& stream, const Plane& input, std::span<const Plane> outputs,
                   std::byte* scratch) const = 0;
};

/// The kernel that `spec` describes, for `device`. Each kind of spec has an overload of
/// `make_cpu_kernel` and of `make_cuda_kernel`; a build without CUDA never names the second.
template <typename Spec>
auto make_kernel(const Spec& spec, Device& device) {
  if constexpr (kWithCuda) {
    if (device.backend() == Backend::kCuda)
      return make_cuda_kernel(spec, static_cast<CudaDevice&>(device));
  }
  return make_cpu_kernel(spec);
}

}  // namespace framepipe::kernels
