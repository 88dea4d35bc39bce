#include "bench/gpu/stage_run.h"

namespace framepipe::bench {

Batch make_batch(Device& device, const FrameFormat& format, int frames, MemorySpace space) {
  BufferPool pool = device.make_pool(space);
  return allocate_batch(format, std::vector<FrameInfo>(frames), space, pool, frames);
}

StageRun::StageRun(const pipeline::StageUse& stage, Device& device, Batch input, int batch)
    : operator_(stage.create({&input.format, 1}, device)),
      scratch_(device.allocate(device.space(), operator_->scratch_bytes(batch))) {
  BufferPool pool = device.make_pool(device.space());
  for (const stages::OperatorOutput& output : operator_->outputs())
    outputs_.push_back(stages::allocate_output(output, input, pool, input.size()));
  for (int first = 0; first < input.size(); first += batch) {
    Part& part = parts_.emplace_back(Part{input.slice(first, batch)});
    for (const Batch& output : outputs_) part.outputs.push_back(output.slice(first, batch));
  }
}

void StageRun::run(Stream& stream) {
  for (Part& part : parts_)
    operator_->run({stream, {&part.input, 1}, part.outputs, scratch_.get()});
}

}  // namespace framepipe::bench
