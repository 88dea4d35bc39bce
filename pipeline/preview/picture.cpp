#include "pipeline/preview/picture.h"

#include <cstring>

#include "core/cpu_device.h"
#include "encode/sink.h"
#include "pipeline/engine/executor.h"

namespace framepipe::pipeline {

FrameFormat picture_format(int width, int height) {
  return {.width = width,
          .height = height,
          .model = ColorModel::kRgb,
          .color = {.matrix = ColorTags::kRgbMatrix, .full_range = true}};
}

Batch make_picture(int width, int height, std::uint8_t gray) {
  const auto device = open_cpu_device(1);
  BufferPool pool = device->make_pool(MemorySpace::kHost);
  Batch picture =
      allocate_batch(picture_format(width, height), {{.duration = 1}}, MemorySpace::kHost, pool, 1);
  fill_picture(picture, gray);
  return picture;
}

Batch picture_area(const Batch& picture, int x, int y, int width, int height) {
  Batch area = picture;
  area.format = picture_format(width, height);
  for (int index = 0; index < area.format.plane_count(); ++index) {
    Plane& plane = area.planes[index];
    plane.data = plane.row<std::byte>(0, y) + x;
    plane = plane.corner(width, height);
  }
  return area;
}

void fill_picture(const Batch& picture, std::uint8_t gray) {
  for (int index = 0; index < picture.format.plane_count(); ++index) {
    const Plane& plane = picture.planes[index];
    for (int y = 0; y < plane.height; ++y)
      std::memset(plane.row<std::byte>(0, y), gray, plane.width);
  }
}

void paste_picture(const Batch& from, const Batch& onto, int x, int y) {
  ThreadPool one_thread(1);
  CpuStream(one_thread)
      .copy_batch(from, picture_area(onto, x, y, from.format.width, from.format.height));
}

void save_picture(const Batch& picture, const std::filesystem::path& path,
                  const encode::FileRules& rules) {
  const auto device = open_cpu_device(1);
  const media::Recording photo{
      .format = picture.format, .time_base = {1, 1}, .frame_rate = {1, 1}, .is_photo = true};
  const auto sink = encode::make_sink({.path = path,
                                       .format = picture.format,
                                       .recording = photo,
                                       .device = *device,
                                       .rules = rules});
  Graph graph(picture.format, *device);
  graph.add_tap({Graph::kInput, sink->format(), sink->space(), sink->planes_read()});
  Lane lane(*device);
  const Batch converted = Executor(std::move(graph)).run(lane, picture, 1).front().batch;
  sink->open();
  sink->write(converted);
  sink->drain(encode::Ending::kComplete);
  sink->commit();
}

}  // namespace framepipe::pipeline
