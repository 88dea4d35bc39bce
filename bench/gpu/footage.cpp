#include "bench/gpu/footage.h"

#include "core/cpu_device.h"
#include "decode/input.h"
#include "kernels/common/planes.h"
#include "tests/reference/frames.h"
#include "tests/reference/pictures.h"

namespace framepipe::bench {
namespace {

reference::Image made_up(reference::Content content) {
  reference::Random random(1);
  return reference::make_picture(content, 2048, 1024, 8, random);
}

reference::Image first_luma(const std::string& path) {
  const auto cpu = open_cpu_device(1);
  const auto input = decode::open_input({.path = path});
  const auto source = input->decode(*cpu, {}, {});
  const Batch frame = source->next().value();
  reference::Image picture = reference::read_frame(frame.planes[0], 0);
  for (double& value : picture.values) value /= 1 << (frame.format.depth - 8);
  return picture;
}

}  // namespace

Footage::Footage(const std::optional<std::string>& path)
    : picture_(path ? first_luma(*path) : made_up(reference::Content::kScene)) {}

Footage Footage::sky() { return Footage(made_up(reference::Content::kSky)); }

void Footage::fill(Device& device, const Batch& batch) const {
  // Frames are windows on one canvas, each a step further down and to the right.
  const Plane& luma = batch.planes[0];
  const PlaneShape shape{luma.width + batch.size(), luma.height + batch.size(), luma.type};
  std::vector<std::byte> memory(stacked_bytes(shape, 1));
  const Plane canvas = stack_at(memory.data(), shape, 1);
  const int scale = 1 << (batch.format.depth - 8);
  kernels::on_integer_type(luma.type, [&]<typename T>(T) {
    for (int y = 0; y < shape.height; ++y) {
      const double* row = &picture_.at(0, y % picture_.height);
      for (int x = 0; x < shape.width; ++x)
        canvas.row<T>(0, y)[x] = static_cast<T>(row[x % picture_.width] * scale);
    }
  });

  // The canvas crosses the bus once, and not once for each frame.
  const Buffer uploaded = device.upload<std::byte>(memory);
  const Plane source = stack_at(uploaded.get(), shape, 1);
  const auto stream = device.make_stream();
  for (int plane = 0; plane < batch.format.plane_count(); ++plane) {
    for (int frame = 0; frame < batch.size(); ++frame) {
      const Plane target = batch.planes[plane].frame_range(frame, 1);
      stream->copy(kernels::region(source, frame, frame, target.width, target.height), target);
    }
  }
  stream->synchronize();
}

}  // namespace framepipe::bench
