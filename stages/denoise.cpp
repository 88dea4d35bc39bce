#include "kernels/denoise/denoise.h"

#include <algorithm>
#include <utility>

#include "kernels/denoise/temporal.h"
#include "stages/common/parameters.h"
#include "stages/common/plane_operators.h"
#include "stages/stage.h"

namespace framepipe::stages {
namespace {

class TemporalDenoiseOperator final : public Operator {
 public:
  /// `lone_filter` serves a clip of one frame, such as a photo.
  TemporalDenoiseOperator(const StageSetup& setup, const kernels::TemporalSpec& spec,
                          std::unique_ptr<Operator> lone_filter)
      : Operator(lone_filter->outputs(), {spec.radius, spec.radius}),
        search_(setup.input(), kSearchedSide),
        denoiser_(setup.input(), spec, setup.device),
        lone_filter_(std::move(lone_filter)) {}

  std::size_t scratch_bytes(int frames) const override {
    return std::max(search_bytes(frames) + denoiser_.scratch_bytes(frames),
                    lone_filter_->scratch_bytes(1));
  }

  void run(const Work& work) override {
    const Batch& output = work.outputs.front();
    const auto [frames, first] = work.window.around(output.size());
    if (frames.size() == 1)
      return lone_filter_->run({work.stream, frames, work.outputs, work.scratch});
    const kernels::FramePairs pairs{static_cast<int>(frames.size()), first, output.size(),
                                    window().past, window().future};
    denoiser_.run(work.stream, frames, pairs, search_.run(work.stream, frames, pairs, work.scratch),
                  output, work.scratch + search_bytes(output.size()));
  }

 private:
  /// Larger frames have little detail that a level of half their size lacks.
  static constexpr int kSearchedSide = 1400;

  std::size_t search_bytes(int frames) const {
    return search_.scratch_bytes(frames, window().past + window().future);
  }

  kernels::MotionSearch search_;
  kernels::TemporalDenoiser denoiser_;
  std::unique_ptr<Operator> lone_filter_;
};

std::unique_ptr<Operator> create_denoise(const StageSetup& setup) {
  const FrameFormat& format = setup.input();
  const Arguments& arguments = setup.arguments;
  kernels::DenoiseSpec spec{.gains = kernels::cdf97_noise_gains(arguments.integer("levels")),
                            .strength = static_cast<float>(arguments.number("strength"))};
  if (arguments.has("sigma")) spec.sigma = static_cast<float>(arguments.number("sigma"));
  const auto make = [&](int plane) {
    spec.plane = kernels::plane_traits(format, plane);
    return kernels::make_kernel(spec, setup.device);
  };
  std::unique_ptr<Operator> filter = make_filter(format, {format, chosen_planes(setup), make});
  const int radius = arguments.integer("frames");
  if (radius == 0) return filter;
  return std::make_unique<TemporalDenoiseOperator>(
      setup, kernels::TemporalSpec{chosen_planes(setup), radius, spec.strength, spec.sigma},
      std::move(filter));
}

}  // namespace

Stage denoise_stage() {
  return {
      .name = "denoise",
      .summary = "Removes noise within each frame, and across frames along the motion",
      .parameters = {{.name = "frames",
                      .type = ValueType::kInteger,
                      .default_value = 0.0,
                      .min = 0,
                      .max = kernels::kMaxMergeRadius,
                      .help =
                          "how many frames each way it merges; compressed video needs 1 or more"},
                     wavelet_levels_parameter(),
                     {.name = "strength",
                      .default_value = 1.0,
                      .min = 0,
                      .max = 100,
                      .help = "multiplies every threshold"},
                     {.name = "sigma",
                      .min = 0,
                      .max = 65535,
                      .unit = "code values",
                      .help = "deviation of the noise; estimated for each frame if not set"},
                     planes_parameter()},
      .create = create_denoise};
}

}  // namespace framepipe::stages
