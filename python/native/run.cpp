#include "python/native/bindings.h"

namespace framepipe::python {
namespace {

void bind_options(nb::module_& module) {
  nb::class_<std::stop_source>(module, "Stop")
      .def(nb::init<>())
      .def("request", [](std::stop_source& stop) { stop.request_stop(); });
  nb::class_<ConfigSource>(module, "ConfigSource")
      .def(nb::init<std::string, std::optional<std::string>, std::vector<std::string>,
                    std::vector<std::string>>(),
           nb::arg("name"), nb::arg("text").none(), nb::arg("set"), nb::arg("add"));
  nb::class_<Trim>(module, "Trim")
      .def(nb::init<double, std::optional<double>, std::optional<std::int64_t>>(), nb::arg("start"),
           nb::arg("duration").none(), nb::arg("frames").none());
  nb::enum_<ExistingOutputs>(module, "ExistingOutputs")
      .value("REFUSE", ExistingOutputs::kRefuse)
      .value("OVERWRITE", ExistingOutputs::kOverwrite)
      .value("SKIP", ExistingOutputs::kSkip);
  module.def("check_config", check_config);
  module.def("parse_seconds", [](const std::string& time) { return parse_seconds(time); });
}

std::vector<RunResult> run_with(RunRequest request, const std::stop_source& stop,
                                const nb::callable& on_record) {
  request.stop = stop.get_token();
  request.on_record = with_gil(on_record);
  const nb::gil_scoped_release released;
  return run(request);
}

}  // namespace

void bind_run(nb::module_& module) {
  bind_options(module);
  nb::class_<RunRequest>(module, "RunRequest")
      .def(nb::init<ConfigSource, std::vector<std::string>, std::optional<std::string>,
                    std::filesystem::path, bool, ExistingOutputs, Trim, double>(),
           nb::arg("config"), nb::arg("inputs"), nb::arg("output").none(), nb::arg("output_dir"),
           nb::arg("no_output"), nb::arg("existing"), nb::arg("trim"), nb::arg("fps"));
  nb::class_<RunResult>(module, "RunResult")
      .def_prop_ro(
          "json", [](const RunResult& self) { return nb::str(self.json.data(), self.json.size()); })
      .def_ro("input", &RunResult::input)
      .def_ro("outputs", &RunResult::outputs)
      .def_ro("error", &RunResult::error)
      .def("raise_failure", [](const RunResult& self) {
        if (self.failure) std::rethrow_exception(self.failure);
      });
  nb::class_<RunPart>(module, "RunPart")
      .def_ro("input", &RunPart::input)
      .def_ro("output_dir", &RunPart::output_dir)
      .def_ro("outputs", &RunPart::outputs)
      .def_ro("is_done", &RunPart::is_done);
  module.def("run", run_with);
  module.def("split_run", split_run, WithoutGil());
}

}  // namespace framepipe::python
