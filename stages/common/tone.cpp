#include "stages/common/tone.h"

#include <optional>
#include <utility>

#include "kernels/common/planes.h"
#include "kernels/common/scratch.h"
#include "kernels/convert/recolor.h"
#include "kernels/tone/smoother.h"

namespace framepipe::stages {
namespace {

class ToneOperator final : public Operator {
 public:
  ToneOperator(const StageSetup& setup, std::unique_ptr<kernels::ToneKernel> kernel)
      : Operator(
            {{setup.input(), planes_from(kernels::luma_planes(setup.input()), setup.input())}}),
        kernel_(std::move(kernel)) {
    if (const double seconds = setup.arguments.number("smooth"); seconds > 0)
      smoother_.emplace(seconds, kernel_->table_entries(), format().nominal_range(), setup.device);
  }

  std::size_t scratch_bytes(int frames) const override {
    kernels::Scratch scratch;
    lay_out(scratch, frames);
    return scratch.used();
  }

  bool keeps_state() const override { return smoother_.has_value(); }

  void run(const Work& work) override {
    const Batch& input = work.inputs.front();
    const Batch& output = work.outputs.front();
    kernels::Scratch scratch(work.scratch);
    const Buffers buffers = lay_out(scratch, input.size());
    const Plane& luma = is_rgb() ? buffers.luma : input.planes[0];
    const Plane& mapped = is_rgb() ? buffers.mapped : output.planes[0];

    if (is_rgb()) kernels::launch(work.stream, kernels::luma_mix(input, luma, format().depth));
    if (smoother_) {
      kernel_->make_tables(work.stream, luma, buffers.tables, buffers.kernel);
      smoother_->run(work.stream, luma, input.frames, buffers.tables, buffers.smoother);
      kernel_->apply_tables(work.stream, luma, buffers.tables, mapped);
    } else {
      kernel_->map(work.stream, luma, buffers.tables, buffers.kernel, mapped);
    }
    if (!is_rgb()) return;
    for (int plane = 0; plane < 3; ++plane) {
      kernels::MixPlanes kernel{output.planes[plane], format().max_value()};
      kernel.add_term(1, {input.planes[plane]});
      kernel.add_term(1, {mapped});
      kernel.add_term(-1, {luma});
      kernels::launch(work.stream, kernel);
    }
  }

 private:
  struct Buffers {
    std::uint16_t* tables;
    std::byte* kernel;
    std::byte* smoother;
    Plane luma;  ///< this and `mapped` are only for RGB
    Plane mapped;
  };

  const FrameFormat& format() const { return outputs().front().format; }
  bool is_rgb() const { return format().model == ColorModel::kRgb; }

  Buffers lay_out(kernels::Scratch& scratch, int frames) const {
    const int luma_frames = is_rgb() ? frames : 0;
    return {scratch.array<std::uint16_t>(std::size_t{1} * kernel_->table_entries() * frames),
            scratch.bytes(kernel_->scratch_bytes(frames)),
            scratch.bytes(smoother_ ? kernels::TableSmoother::scratch_bytes(frames) : 0),
            scratch.plane(format().plane_shape(0), luma_frames),
            scratch.plane(format().plane_shape(0), luma_frames)};
  }

  std::unique_ptr<kernels::ToneKernel> kernel_;
  std::optional<kernels::TableSmoother> smoother_;
};

}  // namespace

std::unique_ptr<Operator> make_tone_operator(const StageSetup& setup,
                                             std::unique_ptr<kernels::ToneKernel> kernel) {
  return std::make_unique<ToneOperator>(setup, std::move(kernel));
}

}  // namespace framepipe::stages
