#pragma once

#include "pipeline/config/chain.h"
#include "tests/reference/image.h"

namespace framepipe::bench {

Batch make_batch(Device& device, const FrameFormat& format, int frames, MemorySpace space);

/// Plane 0 of one frame, from any memory space.
reference::Image fetch_luma(Device& device, const Batch& batch, int frame);

/// A stage's operator, with outputs and scratch for all of `input`, which it takes a batch at a
/// time.
class StageRun {
 public:
  StageRun(const StageUse& stage, Device& device, Batch input, int batch);

  void run(Stream& stream);

  const std::vector<Batch>& outputs() const { return outputs_; }

 private:
  struct Part {
    Batch input;
    std::vector<Batch> outputs;
  };

  std::unique_ptr<Operator> operator_;
  std::vector<Batch> outputs_;
  std::vector<Part> parts_;
  Buffer scratch_;
};

}  // namespace framepipe::bench
