#include "stages/common/plane_operators.h"

#include <algorithm>
#include <utility>

namespace framepipe::stages {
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

class StatelessOperator final : public Operator {
 public:
  StatelessOperator(const OperatorOutput& output, PlaneWriter write)
      : Operator({output}), write_(std::move(write)) {}

  void run(const Work& work) override {
    const OperatorOutput& output = outputs().front();
    for (int plane = 0; plane < output.format.plane_count(); ++plane) {
      if (!output.shared_planes[plane])
        write_(work.stream, work.inputs.front(), work.outputs.front(), plane);
    }
  }

 private:
  PlaneWriter write_;
};

}  // namespace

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

std::unique_ptr<Operator> make_stateless_operator(const FrameFormat& format, PlaneSet shared,
                                                  PlaneWriter write) {
  return std::make_unique<StatelessOperator>(OperatorOutput{format, shared}, std::move(write));
}

std::unique_ptr<Operator> make_stateless_operator(const OperatorOutput& output, PlaneWriter write) {
  return std::make_unique<StatelessOperator>(output, std::move(write));
}

std::unique_ptr<Operator> make_identity(const FrameFormat& format) {
  return make_stateless_operator(format, planes_from(0, format), nullptr);
}

}  // namespace framepipe::stages
