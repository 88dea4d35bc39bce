#include "kernels/dehaze/dehaze.h"

#include "stages/common/parameters.h"
#include "stages/common/plane_operators.h"
#include "stages/stage.h"

namespace framepipe::stages {
namespace {

class DehazeOperator final : public Operator {
 public:
  explicit DehazeOperator(const StageSetup& setup)
      : Operator({{setup.input(), alpha_plane(setup.input())}}),
        dehazer_(setup.input(), setup.arguments.number("strength"),
                 setup.arguments.number("smooth"), setup.device) {}

  std::size_t scratch_bytes(int frames) const override { return dehazer_.scratch_bytes(frames); }
  bool keeps_state() const override { return dehazer_.keeps_state(); }

  void run(const Work& work) override {
    dehazer_.run(work.stream, work.inputs.front(), work.outputs.front(), work.scratch);
  }

 private:
  kernels::Dehazer dehazer_;
};

std::unique_ptr<Operator> create_dehaze(const StageSetup& setup) {
  return setup.arguments.number("strength") > 0 ? create_operator<DehazeOperator>(setup)
                                                : make_identity(setup.input());
}

}  // namespace

Stage dehaze_stage() {
  return {.name = "dehaze",
          .summary = "Finds how much haze there is in each part of the picture, and removes it",
          .parameters = {{.name = "strength",
                          .default_value = 1.0,
                          .min = 0,
                          .max = 2,
                          .help = "the share to remove of the haze that is found"},
                         smooth_parameter(2)},
          .create = create_dehaze};
}

}  // namespace framepipe::stages
