#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "framepipe/error.h"
#include "kernels/common/scratch.h"
#include "kernels/convert/color.h"
#include "kernels/convert/samples.h"
#include "kernels/separable/separable.h"
#include "stages/common/parameters.h"
#include "stages/common/plane_operators.h"
#include "stages/stage.h"

namespace framepipe::stages {
namespace {

constexpr int kMaxSigmas = 16;
constexpr int kMaxOctaves = 14;

FrameFormat octave_format(const FrameFormat& input, int octave) {
  FrameFormat format = input;
  format.width = ceil_div(input.width, 1 << octave);
  format.height = ceil_div(input.height, 1 << octave);
  kernels::keep_guessed_matrix(input, format);
  return format;
}

int levels_per_octave(const Arguments& arguments) {
  return static_cast<int>(arguments.list("sigmas").size()) - (arguments.flag("difference") ? 1 : 0);
}

std::vector<OperatorOutput> pyramid_outputs(const StageSetup& setup) {
  const Arguments& arguments = setup.arguments;
  const int planes = chosen_planes(setup);
  std::vector<OperatorOutput> outputs;
  for (int octave = 0; octave < arguments.integer("octaves"); ++octave) {
    FrameFormat format = octave_format(setup.input(), octave);
    if (arguments.flag("difference"))
      format.coefficients = {.planes = planes,
                             .gain = static_cast<float>(arguments.number("gain"))};
    for (int level = 0; level < levels_per_octave(arguments); ++level) {
      outputs.push_back({format, octave == 0 ? planes_from(planes, format) : PlaneSet(),
                         std::ldexp(arguments.list("sigmas")[level], octave)});
    }
  }
  return outputs;
}

/// Kernels that take an octave's first image to each of `sigmas`, in the octave's own pixels.
PlaneKernels octave_blurs(const StageSetup& setup, int octave, const NumberList& sigmas,
                          bool differences) {
  const Arguments& arguments = setup.arguments;
  const FrameFormat format = octave_format(setup.input(), octave);
  const double start = octave > 0 ? arguments.list("sigmas").front() : 0;
  const auto make = [&](int plane) {
    kernels::SeparableSpec spec{
        .plane = kernels::plane_traits(format, plane, chosen_border(arguments)),
        .differences = differences};
    for (const double sigma : sigmas) {
      const double added = octave > 0 ? std::sqrt((sigma - start) * (sigma + start)) : sigma;
      spec.filters.push_back(
          kernels::gaussian_taps(added, arguments.number("epsilon"), format, plane));
    }
    return kernels::make_kernel(spec, setup.device);
  };
  return {format, chosen_planes(setup), make};
}

class PyramidOperator final : public Operator {
 public:
  explicit PyramidOperator(const StageSetup& setup)
      : Operator(pyramid_outputs(setup)),
        input_(setup.input()),
        levels_(levels_per_octave(setup.arguments)) {
    const NumberList& sigmas = setup.arguments.list("sigmas");
    const bool differences = setup.arguments.flag("difference");
    const double seed_sigma = 2 * sigmas.front();
    const auto listed = std::find(sigmas.begin(), sigmas.end(), seed_sigma);
    if (listed != sigmas.end() && !differences) seed_level_ = listed - sigmas.begin();

    const int octaves = setup.arguments.integer("octaves");
    for (int octave = 0; octave < octaves; ++octave) {
      blurs_.push_back(octave_blurs(setup, octave, sigmas, differences));
      if (octave + 1 < octaves && !seed_level_)
        seed_blurs_.push_back(octave_blurs(setup, octave, {seed_sigma}, false));
    }
  }

  std::size_t scratch_bytes(int frames) const override {
    kernels::Scratch scratch;
    lay_out(scratch, frames);
    return scratch.used();
  }

  void run(const Work& work) override {
    kernels::Scratch scratch(work.scratch);
    const Buffers buffers = lay_out(scratch, work.inputs.front().size());
    for (int plane = 0; plane < input_.plane_count(); ++plane) {
      if (plane < blurs_.front().size()) {
        blur_plane(work, plane, buffers);
      } else {
        carry_plane(work, plane);
      }
    }
  }

 private:
  struct Buffers {
    std::byte* seed;   ///< an octave at twice the first sigma
    std::byte* start;  ///< the seed's even samples, which the next octave starts from
    std::byte* kernel;
  };

  Buffers lay_out(kernels::Scratch& scratch, int frames) const {
    std::size_t kernel_bytes = 0;
    for (const auto* list : {&blurs_, &seed_blurs_}) {
      for (const PlaneKernels& kernels : *list)
        kernel_bytes = std::max(kernel_bytes, kernels.scratch_bytes(frames));
    }
    const auto octave_bytes = [&](int octave) {
      return stacked_bytes(octave_format(input_, octave).plane_shape(0), frames);
    };
    return {scratch.bytes(seed_blurs_.empty() ? 0 : octave_bytes(0)),
            scratch.bytes(blurs_.size() > 1 ? octave_bytes(1) : 0), scratch.bytes(kernel_bytes)};
  }

  static void decimate(Stream& stream, const Plane& source, int step, const Plane& target) {
    kernels::launch(stream, kernels::MoveSamples{source, target, {.per_x = step}, {.per_y = step}});
  }

  void blur_plane(const Work& work, int plane, const Buffers& buffers) const {
    Plane start = work.inputs.front().planes[plane];
    std::vector<Plane> levels(levels_);
    for (int octave = 0;; ++octave) {
      for (int level = 0; level < levels_; ++level)
        levels[level] = work.outputs[octave * levels_ + level].planes[plane];
      blurs_[octave][plane].run(work.stream, start, levels, buffers.kernel);
      if (octave + 1 == std::ssize(blurs_)) return;

      const Plane seed =
          seed_level_ ? levels[*seed_level_] : stack_at(buffers.seed, start.shape(), start.frames);
      if (!seed_level_)
        seed_blurs_[octave][plane].run(work.stream, start, {&seed, 1}, buffers.kernel);
      start = stack_at(buffers.start, octave_format(input_, octave + 1).plane_shape(plane),
                       start.frames);
      decimate(work.stream, seed, 2, start);
    }
  }

  /// A plane that is not blurred still shrinks with each octave.
  void carry_plane(const Work& work, int plane) const {
    for (int level = levels_; level < std::ssize(work.outputs); ++level) {
      decimate(work.stream, work.inputs.front().planes[plane], 1 << (level / levels_),
               work.outputs[level].planes[plane]);
    }
  }

  FrameFormat input_;
  int levels_;                            ///< in each octave
  std::optional<int> seed_level_;         ///< the level at twice the first sigma, if one is
  std::vector<PlaneKernels> blurs_;       ///< for each octave
  std::vector<PlaneKernels> seed_blurs_;  ///< for each but the last, if there is no such level
};

StageOutput check_pyramid(const Arguments& arguments) {
  const NumberList& sigmas = arguments.list("sigmas");
  const bool differences = arguments.flag("difference");
  if (differences && sigmas.size() < 2) throw UsageError("difference needs at least two sigmas");
  const auto fall = std::adjacent_find(sigmas.begin(), sigmas.end(), std::greater_equal<>());
  if (fall != sigmas.end() && (differences || arguments.integer("octaves") > 1)) {
    throw UsageError(fmt::format("with {}, sigmas must be increasing, but {} follows {}",
                                 differences ? "difference" : "octaves", fall[1], fall[0]));
  }
  return differences ? StageOutput::kCoefficients : StageOutput::kSamples;
}

}  // namespace

Stage pyramid_stage() {
  return {.name = "pyramid",
          .summary = "Gaussian scale space: a level for each sigma, all from one read of the frame",
          .parameters = {{.name = "sigmas",
                          .type = ValueType::kNumberList,
                          .default_value = NumberList{1.6, 2.2627, 3.2, 4.5254, 6.4},
                          .min = kMinSigma,
                          .max = kMaxSigma,
                          .max_items = kMaxSigmas,
                          .unit = "pixels",
                          .help = "the blur of each level"},
                         epsilon_parameter(),
                         {.name = "octaves",
                          .type = ValueType::kInteger,
                          .default_value = 1.0,
                          .min = 1,
                          .max = kMaxOctaves,
                          .help = "each further octave repeats the levels at half the size"},
                         {.name = "difference",
                          .type = ValueType::kFlag,
                          .default_value = false,
                          .help = "gives the differences of neighbouring levels, as coefficients"},
                         gain_parameter(),
                         planes_parameter(),
                         border_parameter()},
          .levels = LevelRole::kSplits,
          .check = check_pyramid,
          .create = create_operator<PyramidOperator>};
}

}  // namespace framepipe::stages
