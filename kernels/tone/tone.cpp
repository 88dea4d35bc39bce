#include "kernels/tone/tone.h"

#include <utility>

#include "kernels/convert/color.h"
#include "kernels/convert/jobs.h"
#include "kernels/filter.h"
#include "kernels/scratch.h"

namespace framepipe {
namespace {

MixPlanes luma_of_rgb(const Batch& rgb, const Plane& luma) {
  FrameFormat gray = rgb.format;
  gray.model = ColorModel::kGray;
  const ColorMap map = codes_from_codes(rgb.format, gray);
  MixPlanes job{luma, gray.max_value()};
  for (int plane = 0; plane < 3; ++plane)
    job.add_term(static_cast<float>(map.rows[0][plane]), {rgb.planes[plane]});
  return job;
}

class ToneOperator final : public Operator {
 public:
  ToneOperator(const StageSetup& setup, std::unique_ptr<ToneKernel> kernel)
      : Operator({{setup.input(), planes_from(luma_planes(setup.input()), setup.input())}}),
        kernel_(std::move(kernel)) {}

  std::size_t scratch_bytes(int frames) const override {
    Scratch scratch;
    lay_out(scratch, frames);
    return scratch.used();
  }

  void run(const Work& work) override {
    const Batch& input = work.inputs.front();
    const Batch& output = work.outputs.front();
    Scratch scratch(work.scratch);
    const Buffers buffers = lay_out(scratch, input.size());
    const Plane& luma = is_rgb() ? buffers.luma : input.planes[0];
    const Plane& mapped = is_rgb() ? buffers.mapped : output.planes[0];

    if (is_rgb()) run_job(work.stream, luma_of_rgb(input, luma));
    kernel_->make_tables(work.stream, luma, buffers.tables, buffers.kernel);
    kernel_->apply_tables(work.stream, luma, buffers.tables, mapped);
    if (!is_rgb()) return;
    for (int plane = 0; plane < 3; ++plane) {
      MixPlanes job{output.planes[plane], format().max_value()};
      job.add_term(1, {input.planes[plane]});
      job.add_term(1, {mapped});
      job.add_term(-1, {luma});
      run_job(work.stream, job);
    }
  }

 private:
  struct Buffers {
    std::uint16_t* tables;
    std::byte* kernel;
    Plane luma;  ///< this and `mapped` are only for RGB
    Plane mapped;
  };

  const FrameFormat& format() const { return outputs().front().format; }
  bool is_rgb() const { return format().model == ColorModel::kRgb; }

  Buffers lay_out(Scratch& scratch, int frames) const {
    const int luma_frames = is_rgb() ? frames : 0;
    return {scratch.array<std::uint16_t>(std::size_t{1} * kernel_->table_entries() * frames),
            scratch.bytes(kernel_->scratch_bytes(frames)),
            scratch.plane(format().plane_shape(0), luma_frames),
            scratch.plane(format().plane_shape(0), luma_frames)};
  }

  std::unique_ptr<ToneKernel> kernel_;
};

}  // namespace

std::unique_ptr<Operator> make_tone_operator(const StageSetup& setup,
                                             std::unique_ptr<ToneKernel> kernel) {
  return std::make_unique<ToneOperator>(setup, std::move(kernel));
}

}  // namespace framepipe
