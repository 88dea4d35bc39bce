#include "kernels/filter.h"

#include <algorithm>
#include <utility>

#include "kernels/dwt/dwt.h"

namespace framepipe {
namespace {

class FilterOperator final : public Operator {
 public:
  FilterOperator(const FrameFormat& format, PlaneKernels kernels, int iterations)
      : Operator({{format, planes_from(kernels.size(), format)}}),
        kernels_(std::move(kernels)),
        iterations_(iterations) {}

  std::size_t scratch_bytes(int frames) const override {
    return spare_bytes(frames) + kernels_.scratch_bytes(frames);
  }

  void run(const Work& work) override {
    const Batch& input = work.inputs.front();
    std::byte* kernel_scratch = work.scratch + spare_bytes(input.size());
    for (int plane = 0; plane < kernels_.size(); ++plane) {
      const Plane& output = work.outputs.front().planes[plane];
      const Plane spare = stack_at(work.scratch, output.shape(), output.frames);
      const Plane* source = &input.planes[plane];
      // Passes alternate between the two planes, so as to end in the output.
      for (int left = iterations_; left > 0; --left) {
        const Plane* target = left % 2 != 0 ? &output : &spare;
        kernels_[plane].run(work.stream, *source, {target, 1}, kernel_scratch);
        source = target;
      }
    }
  }

 private:
  std::size_t spare_bytes(int frames) const {
    return iterations_ > 1 ? stacked_bytes(outputs().front().format.plane_shape(0), frames) : 0;
  }

  PlaneKernels kernels_;
  int iterations_;
};

}  // namespace

Parameter planes_parameter() {
  return {.name = "planes",
          .type = ValueType::kChoice,
          .default_value = std::string("all"),
          .choices = {"all", "luma"},
          .help = "luma leaves chroma as it is; R, G and B all count as luma"};
}

Parameter border_parameter() {
  return {.name = "border",
          .type = ValueType::kChoice,
          .default_value = std::string("reflect"),
          .choices = {"reflect", "replicate", "zero"},
          .help = "what lies beyond the edge: a mirror image, the edge itself, or zero"};
}

Parameter iterations_parameter() {
  return {.name = "iterations",
          .type = ValueType::kInteger,
          .default_value = 1.0,
          .min = 1,
          .max = 1000,
          .help = "how many times to apply the filter, rounding each time"};
}

Parameter gain_parameter() {
  return {.name = "gain",
          .default_value = 4.0,
          .min = 0,
          .max = 1000,
          .help = "contrast of the coefficients when drawn for a video or an image"};
}

Parameter wavelet_levels_parameter() {
  return {.name = "levels",
          .type = ValueType::kInteger,
          .default_value = 3.0,
          .min = 1,
          .max = kMaxWaveletLevels,
          .help = "how many times the low band is split"};
}

int luma_planes(const FrameFormat& format) { return format.model == ColorModel::kRgb ? 3 : 1; }

int chosen_planes(const StageSetup& setup) {
  return setup.arguments.text("planes") == "luma" ? luma_planes(setup.input())
                                                  : setup.input().color_planes();
}

Border chosen_border(const Arguments& arguments) {
  const std::string& name = arguments.text("border");
  if (name == "zero") return Border::kZero;
  return name == "replicate" ? Border::kReplicate : Border::kReflect;
}

PlaneTraits plane_traits(const FrameFormat& format, int plane, Border border) {
  return {format.plane_shape(plane), format.depth, border,
          format.is_chroma(plane) ? format.mid_value() : 0};
}

PlaneKernels::PlaneKernels(const FrameFormat& format, int planes, const Factory& make) {
  for (int plane = 0; plane < planes; ++plane) {
    if (plane > 0 && format.is_chroma(plane) == format.is_chroma(plane - 1)) {
      kernels_.push_back(kernels_.back());
    } else {
      kernels_.push_back(make(plane));
    }
  }
}

std::size_t PlaneKernels::scratch_bytes(int frames) const {
  std::size_t bytes = 0;
  for (const auto& kernel : kernels_) bytes = std::max(bytes, kernel->scratch_bytes(frames));
  return bytes;
}

std::unique_ptr<Operator> make_filter(const FrameFormat& output, PlaneKernels kernels,
                                      int iterations) {
  return std::make_unique<FilterOperator>(output, std::move(kernels), iterations);
}

}  // namespace framepipe
