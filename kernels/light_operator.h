#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "kernels/operator.h"

namespace framepipe {

/// Queues the making of one plane of `output`.
using PlaneWriter =
    std::function<void(Stream& stream, const Batch& input, const Batch& output, int plane)>;

/// An operator with one output and no scratch or state, which calls `write` for each plane that is
/// not shared.
inline std::unique_ptr<Operator> make_light_operator(const FrameFormat& format, PlaneSet shared,
                                                     PlaneWriter write) {
  class LightOperator final : public Operator {
   public:
    LightOperator(const OperatorOutput& output, PlaneWriter writer)
        : Operator({output}), write_(std::move(writer)) {}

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
  return std::make_unique<LightOperator>(OperatorOutput{format, shared}, std::move(write));
}

/// An operator that shares every plane.
inline std::unique_ptr<Operator> make_identity(const FrameFormat& format) {
  return make_light_operator(format, planes_from(0, format), nullptr);
}

}  // namespace framepipe
