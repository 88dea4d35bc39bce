#include "kernels/tonemap/tonemap.h"

#include "stages/common/conversions.h"
#include "stages/common/plane_operators.h"
#include "stages/stage.h"

namespace framepipe::stages {
namespace {

class TonemapOperator final : public Operator {
 public:
  explicit TonemapOperator(const StageSetup& setup)
      : Operator({{tagged_bt709(setup.input()), alpha_plane(setup.input())}}),
        mapper_(setup.input(), outputs().front().format, setup.arguments.number("white"),
                setup.device) {}

  void run(const Work& work) override {
    mapper_.run(work.stream, work.inputs.front(), work.outputs.front());
  }

 private:
  kernels::Tonemapper mapper_;
};

std::unique_ptr<Operator> create_tonemap(const StageSetup& setup) {
  return setup.input().color.is_hdr() ? create_operator<TonemapOperator>(setup)
                                      : make_identity(setup.input());
}

}  // namespace

Stage tonemap_stage() {
  return {.name = "tonemap",
          .summary = "Turns HLG and PQ into SDR BT.709, and leaves SDR as it is",
          .parameters = {{.name = "white",
                          .default_value = double{kernels::kReferenceWhiteNits},
                          .min = 50,
                          .max = 1000,
                          .unit = "nits",
                          .help = "the light of a white page; higher gives a darker picture, with "
                                  "more detail in highlights"}},
          .create = create_tonemap};
}

}  // namespace framepipe::stages
