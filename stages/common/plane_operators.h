#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "kernels/common/plane_kernel.h"
#include "stages/operator.h"

/// Ready-made operators, for the stages that make one output and treat each plane by itself.
namespace framepipe::stages {

/// A kernel for each of a format's first planes.
class PlaneKernels {
 public:
  using Factory = std::function<std::unique_ptr<kernels::PlaneKernel>(int plane)>;

  /// Planes that are alike, as U and V are, get one kernel between them.
  PlaneKernels(const FrameFormat& format, int planes, const Factory& make);

  int size() const { return static_cast<int>(kernels_.size()); }
  const kernels::PlaneKernel& operator[](int plane) const { return *kernels_[plane]; }

  /// The kernels run one after another, so this is the most that any one needs.
  std::size_t scratch_bytes(int frames) const;

 private:
  std::vector<std::shared_ptr<const kernels::PlaneKernel>> kernels_;
};

/// Runs each plane's kernel `iterations` times over, and shares the planes that have none.
std::unique_ptr<Operator> make_filter(const FrameFormat& output, PlaneKernels kernels,
                                      int iterations = 1);

/// Queues the making of one plane of `output`.
using PlaneWriter =
    std::function<void(Stream& stream, const Batch& input, const Batch& output, int plane)>;

/// An operator with no scratch or state, which calls `write` for each plane that is not shared.
std::unique_ptr<Operator> make_stateless_operator(const FrameFormat& format, PlaneSet shared,
                                                  PlaneWriter write);
std::unique_ptr<Operator> make_stateless_operator(const OperatorOutput& output, PlaneWriter write);

/// An operator that shares every plane.
std::unique_ptr<Operator> make_identity(const FrameFormat& format);

}  // namespace framepipe::stages
