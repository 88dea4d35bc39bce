#include "kernels/adjust/adjust.h"

#include "stages/common/parameters.h"
#include "stages/common/plane_operators.h"
#include "stages/stage.h"

namespace framepipe::stages {
namespace {

class AdjustOperator final : public Operator {
 public:
  AdjustOperator(const StageSetup& setup, const kernels::AdjustSpec& spec)
      : Operator({{setup.input(), alpha_plane(setup.input())}}),
        adjuster_(spec, setup.input(), setup.device) {}

  std::size_t scratch_bytes(int frames) const override { return adjuster_.scratch_bytes(frames); }
  bool keeps_state() const override { return adjuster_.keeps_state(); }

  void run(const Work& work) override {
    adjuster_.run(work.stream, work.inputs.front(), work.outputs.front(), work.scratch);
  }

 private:
  kernels::Adjuster adjuster_;
};

std::unique_ptr<Operator> create_adjust(const StageSetup& setup) {
  const Arguments& arguments = setup.arguments;
  const bool balances = arguments.text("white_balance") == "auto";
  const kernels::AdjustSpec spec{.exposure = arguments.number("exposure"),
                                 .contrast = arguments.number("contrast"),
                                 .saturation = arguments.number("saturation"),
                                 .kelvin = arguments.number("temperature"),
                                 .tint = arguments.number("tint"),
                                 .max_balancing = balances ? arguments.number("balance_limit") : 0,
                                 .max_brightening = arguments.number("brighten"),
                                 .max_enriching = arguments.number("enrich"),
                                 .smooth_seconds = arguments.number("smooth")};
  if (spec == kernels::AdjustSpec{.smooth_seconds = spec.smooth_seconds})
    return make_identity(setup.input());
  return std::make_unique<AdjustOperator>(setup, spec);
}

}  // namespace

Stage adjust_stage() {
  return {
      .name = "adjust",
      .summary = "Exposure, contrast, saturation and white balance",
      .parameters = {{.name = "exposure",
                      .default_value = 0.0,
                      .min = -5,
                      .max = 5,
                      .unit = "stops",
                      .help = "1 doubles the light"},
                     {.name = "brighten",
                      .default_value = 0.0,
                      .min = 0,
                      .max = 5,
                      .unit = "stops",
                      .help = "automatic exposure: the most by which dim footage is brightened"},
                     {.name = "contrast",
                      .default_value = 1.0,
                      .min = 0,
                      .max = 3,
                      .help = "the gain around middle grey"},
                     {.name = "saturation",
                      .default_value = 1.0,
                      .min = 0,
                      .max = 4,
                      .help = "the gain in colour; 0 gives grey"},
                     {.name = "enrich",
                      .default_value = 1.0,
                      .min = 1,
                      .max = 4,
                      .help =
                          "automatic saturation: the most gain in colour that dull footage gets"},
                     {.name = "white_balance",
                      .type = ValueType::kChoice,
                      .default_value = std::string("manual"),
                      .choices = {"manual", "auto"},
                      .help = "auto removes a colour cast; temperature and tint then add to that"},
                     {.name = "balance_limit",
                      .default_value = 3.0,
                      .min = 0,
                      .max = 3,
                      .unit = "stops",
                      .help = "the most by which auto shifts one channel against another"},
                     {.name = "temperature",
                      .default_value = kernels::kNeutralKelvin,
                      .min = 2500,
                      .max = 15000,
                      .unit = "kelvin",
                      .help = "the light that is to look white; higher warms the picture"},
                     {.name = "tint",
                      .default_value = 0.0,
                      .min = -1,
                      .max = 1,
                      .unit = "stops",
                      .help = "above 0 toward magenta, below it toward green"},
                     smooth_parameter(4)},
      .create = create_adjust};
}

}  // namespace framepipe::stages
