#include "stages/common/parameters.h"

#include <string>

#include "kernels/common/planes.h"
#include "kernels/dwt/dwt.h"

namespace framepipe::stages {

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

Parameter sigma_parameter() {
  return {.name = "sigma",
          .default_value = 1.6,
          .min = kMinSigma,
          .max = kMaxSigma,
          .unit = "pixels",
          .help = "standard deviation of the blur"};
}

Parameter epsilon_parameter() {
  return {.name = "epsilon",
          .default_value = kDefaultEpsilon,
          .min = 1e-12,
          .max = 0.99,
          .help = "the blur ends where its weights fall to this share of the middle one"};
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
          .max = kernels::kMaxWaveletLevels,
          .help = "how many times the low band is split"};
}

int chosen_planes(const StageSetup& setup) {
  return setup.arguments.text("planes") == "luma" ? kernels::luma_planes(setup.input())
                                                  : setup.input().color_planes();
}

kernels::Border chosen_border(const Arguments& arguments) {
  const std::string& name = arguments.text("border");
  if (name == "zero") return kernels::Border::kZero;
  return name == "replicate" ? kernels::Border::kReplicate : kernels::Border::kReflect;
}

Parameter smooth_parameter(double default_seconds) {
  return {.name = "smooth",
          .type = ValueType::kTime,
          .default_value = default_seconds,
          .min = 0,
          .max = 3600,
          .unit = "seconds",
          .help = "against flicker: how slowly the mapping follows the picture, up to a scene cut"};
}

}  // namespace framepipe::stages
