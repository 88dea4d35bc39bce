#include "bench/gpu/stage_run.h"

namespace framepipe::bench {

Batch make_batch(Device& device, const FrameFormat& format, int frames, MemorySpace space) {
  BufferPool pool = device.make_pool(space);
  return allocate_batch(format, std::vector<FrameInfo>(frames), space, pool, frames);
}

reference::Image fetch_luma(Device& device, const Batch& batch, int frame) {
  const PlaneShape shape = batch.planes[0].shape();
  std::vector<std::byte> memory(stacked_bytes(shape, 1));
  const Plane copy = stack_at(memory.data(), shape, 1);
  const auto stream = device.make_stream();
  stream->copy(batch.planes[0].frame_range(frame, 1), copy);
  stream->synchronize();
  return reference::read_frame(copy, 0);
}

StageRun::StageRun(const StageUse& stage, Device& device, Batch input, int batch)
    : operator_(stage.create({&input.format, 1}, device)),
      scratch_(device.allocate(device.space(), operator_->scratch_bytes(batch))) {
  for (const OperatorOutput& made : operator_->outputs()) {
    Batch& output =
        outputs_.emplace_back(make_batch(device, made.format, input.size(), device.space()));
    for (int plane = 0; plane < kMaxPlanes; ++plane) {
      if (made.shared_planes[plane]) output.share_plane(plane, input);
    }
  }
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
