#include <bit>

#include "python/native/bindings.h"
#include "python/native/unshared.h"

namespace framepipe::python {
namespace {

std::size_t bytes_of_frame(const ArrayFormat& format) {
  return static_cast<std::size_t>(format.width) * format.height * format.channels *
         dtype_of(format.type).bits / 8;
}

using OpenProcessor = Unshared<Processor>;

/// Between contiguous arrays. Ends the clip unless there is `more`, and returns the frames written.
int process_arrays(const OpenProcessor& processor, std::uintptr_t input, int frames,
                   const std::vector<std::uintptr_t>& outputs, int room, bool more,
                   std::uintptr_t stream, const std::stop_source& stop) {
  const ProcessOptions options{std::bit_cast<CUstream_st*>(stream), stop.get_token()};
  const auto outputs_from = [&](int first) {
    std::vector<ArrayView> views;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const std::size_t offset = first * bytes_of_frame(processor->outputs().at(i));
      views.push_back({std::bit_cast<void*>(outputs[i] + offset), room - first});
    }
    return views;
  };
  const int written =
      processor->process({std::bit_cast<void*>(input), frames}, outputs_from(0), options);
  return more ? written : written + processor->finish(outputs_from(written), options);
}

}  // namespace

void bind_processor(nb::module_& module) {
  nb::enum_<SampleType>(module, "SampleType")
      .value("uint8", SampleType::kU8)
      .value("uint16", SampleType::kU16)
      .value("float32", SampleType::kF32);
  nb::class_<ArrayFormat>(module, "ArrayFormat")
      .def(nb::init<int, int, int, SampleType, int, std::optional<int>>(), nb::arg("width"),
           nb::arg("height"), nb::arg("channels"), nb::arg("type"), nb::arg("depth"),
           nb::arg("gpu").none())
      .def("__eq__", &ArrayFormat::operator==, nb::is_operator())
      .def_ro("width", &ArrayFormat::width)
      .def_ro("height", &ArrayFormat::height)
      .def_ro("channels", &ArrayFormat::channels)
      .def_ro("depth", &ArrayFormat::depth)
      .def_ro("type", &ArrayFormat::type);
  nb::class_<OpenProcessor>(module, "Processor")
      .def("is_open", &OpenProcessor::is_open)
      .def("close", &OpenProcessor::close, WithoutGil())
      .def("input", [](const OpenProcessor& self) { return self->input(); })
      .def("outputs", [](const OpenProcessor& self) { return self->outputs(); })
      .def("makes_levels", [](const OpenProcessor& self) { return self->makes_levels(); })
      .def("most_frames_held", [](const OpenProcessor& self) { return self->most_frames_held(); })
      .def("process", process_arrays, WithoutGil());
  module.def(
      "open_processor",
      [](const ConfigSource& config, const ArrayFormat& input, double fps) {
        return OpenProcessor(Processor(config, input, fps));
      },
      WithoutGil());
}

}  // namespace framepipe::python
