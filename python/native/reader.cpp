#include <memory>

#include "python/native/bindings.h"
#include "python/native/unshared.h"

namespace framepipe::python {
namespace {

using DlpackArray = nb::ndarray<nb::array_api>;

/// `plane` as [N, H, W]; or with the `channels - 1` like it that follow, as [N, C, H, W]. The array
/// holds the batch's memory.
DlpackArray export_planes(const FrameBatch& batch, const FramePlane& plane,
                          std::optional<std::size_t> channels) {
  const nb::dlpack::dtype dtype = dtype_of(plane.format.type);
  const std::int64_t sample_bytes = dtype.bits / 8;
  const std::int64_t row = plane.view.row_stride / sample_bytes;
  std::vector<std::size_t> shape{batch.times.size(), static_cast<std::size_t>(plane.format.height),
                                 static_cast<std::size_t>(plane.format.width)};
  std::vector<std::int64_t> strides{plane.view.frame_stride / sample_bytes, row, 1};
  if (channels) {
    shape.insert(shape.begin() + 1, *channels);
    strides.insert(strides.begin() + 1, row * plane.format.height);
  }
  using Memory = std::shared_ptr<void>;
  const nb::capsule owner(new Memory(batch.memory),
                          [](void* memory) noexcept { delete static_cast<Memory*>(memory); });
  const int device = plane.format.gpu ? nb::device::cuda::value : nb::device::cpu::value;
  return {plane.view.data, shape.size(), shape.data(), owner,
          strides.data(),  dtype,        device,       plane.format.gpu.value_or(0)};
}

std::vector<DlpackArray> planes_of(const FrameBatch& batch) {
  std::vector<DlpackArray> planes;
  planes.reserve(batch.planes.size());
  for (const FramePlane& plane : batch.planes) planes.push_back(export_planes(batch, plane, {}));
  return planes;
}

std::vector<ArrayFormat> formats_of(const FrameBatch& batch) {
  std::vector<ArrayFormat> formats;
  formats.reserve(batch.planes.size());
  for (const FramePlane& plane : batch.planes) formats.push_back(plane.format);
  return formats;
}

std::optional<DlpackArray> rgb_of(const FrameBatch& batch) {
  if (!batch.is_rgb || batch.planes[0].format != batch.planes[2].format) return std::nullopt;
  return export_planes(batch, batch.planes[0], 3);
}

void bind_batch(nb::module_& module) {
  nb::class_<FrameTime>(module, "FrameTime")
      .def_ro("index", &FrameTime::index)
      .def_ro("pts", &FrameTime::pts)
      .def_ro("seconds", &FrameTime::seconds);
  nb::class_<FrameBatch>(module, "FrameBatch")
      .def("planes", planes_of)
      .def("rgb", rgb_of)
      .def("formats", formats_of)
      .def_ro("level", &FrameBatch::level)
      .def_ro("sigma", &FrameBatch::sigma)
      .def_ro("times", &FrameBatch::times)
      .def_ro("time_base_num", &FrameBatch::time_base_num)
      .def_ro("time_base_den", &FrameBatch::time_base_den)
      .def_ro("pixel_format", &FrameBatch::pixel_format)
      .def_ro("full_range", &FrameBatch::full_range)
      .def_ro("mirrored", &FrameBatch::mirrored)
      .def_ro("rotation", &FrameBatch::rotation);
}

}  // namespace

void bind_reader(nb::module_& module) {
  bind_batch(module);
  using OpenReader = Unshared<Reader>;
  nb::class_<OpenReader>(module, "Reader")
      .def("is_open", &OpenReader::is_open)
      .def("close", &OpenReader::close, WithoutGil())
      .def(
          "next", [](const OpenReader& self) { return self->next(); }, WithoutGil())
      .def("result", [](const OpenReader& self) { return self->result(); });
  module.def(
      "open_reader",
      [](const ConfigSource& config, const std::string& input, int batch, const Trim& trim,
         double fps, const std::stop_source& stop) {
        return OpenReader(Reader({config, input, batch, trim, fps, stop.get_token()}));
      },
      WithoutGil());
}

}  // namespace framepipe::python
