#pragma once

#include "pipeline/config/chain.h"

namespace framepipe::bench {

Batch make_batch(Device& device, const FrameFormat& format, int frames, MemorySpace space);

/// A stage's operator, with outputs and scratch for all of `input`, which it takes a batch at a
/// time.
class StageRun {
 public:
  StageRun(const pipeline::StageUse& stage, Device& device, Batch input, int batch);

  void run(Stream& stream);

  bool keeps_state() const { return operator_->keeps_state(); }
  const std::vector<Batch>& outputs() const { return outputs_; }

 private:
  struct Part {
    Batch input;
    std::vector<Batch> outputs;
  };

  std::unique_ptr<stages::Operator> operator_;
  std::vector<Batch> outputs_;
  std::vector<Part> parts_;
  Buffer scratch_;
};

}  // namespace framepipe::bench
