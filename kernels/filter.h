#pragma once

#include <functional>
#include <memory>

#include "kernels/light_operator.h"
#include "kernels/plane_kernel.h"
#include "kernels/stage.h"

/// What the filter and wavelet stages have in common.
namespace framepipe {

Parameter planes_parameter();
Parameter border_parameter();
Parameter iterations_parameter();
Parameter gain_parameter();
Parameter wavelet_levels_parameter();

/// The planes that carry luma: one, or all three of RGB.
int luma_planes(const FrameFormat& format);

/// How many planes, from the first, the `planes` argument picks. Never alpha.
int chosen_planes(const StageSetup& setup);
Border chosen_border(const Arguments& arguments);

PlaneTraits plane_traits(const FrameFormat& format, int plane, Border border = Border::kReflect);

/// A kernel for each of a format's first planes.
class PlaneKernels {
 public:
  using Factory = std::function<std::unique_ptr<PlaneKernel>(int plane)>;

  PlaneKernels() = default;

  /// Planes that are alike, as U and V are, get one kernel between them.
  PlaneKernels(const FrameFormat& format, int planes, const Factory& make);

  int size() const { return static_cast<int>(kernels_.size()); }
  const PlaneKernel& operator[](int plane) const { return *kernels_[plane]; }

  /// Enough for any one of them.
  std::size_t scratch_bytes(int frames) const;

 private:
  std::vector<std::shared_ptr<const PlaneKernel>> kernels_;
};

/// Runs each plane's kernel `iterations` times over, and shares the planes that have none.
std::unique_ptr<Operator> make_filter(const FrameFormat& output, PlaneKernels kernels,
                                      int iterations = 1);

}  // namespace framepipe
