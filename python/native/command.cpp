// What `framepipe-ray` shares with the program: its options, its closing table and its exit status.

#include <nanobind/stl/pair.h>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "library/run.h"
#include "pipeline/command/flags.h"
#include "pipeline/command/results.h"
#include "pipeline/stats.h"
#include "python/native/bindings.h"

namespace framepipe::python {
namespace {

using NamedValues = std::vector<std::pair<std::string, std::string>>;

RunArguments make_arguments(std::string config, std::vector<std::string> inputs,
                            const NamedValues& flags) {
  RunArguments line{.config = std::move(config), .run = {.inputs = std::move(inputs)}};
  const std::vector<Flag>& table = run_flags();
  for (const auto& use : flags) {
    const auto flag = std::find_if(table.begin(), table.end(),
                                   [&](const Flag& row) { return row.name == use.first; });
    if (flag == table.end()) throw UsageError("unknown option " + use.first);
    flag->apply(line, use.second);
  }
  return line;
}

NamedValues overrides_of(const RunArguments& line) {
  NamedValues overrides;
  for (const Override& each : line.changes.overrides) overrides.emplace_back(each.key, each.value);
  return overrides;
}

void bind_flags(nb::module_& module) {
  nb::class_<Flag>(module, "Flag")
      .def_ro("name", &Flag::name)
      .def_ro("short_name", &Flag::short_name)
      .def_ro("value_name", &Flag::value_name)
      .def_ro("help", &Flag::help)
      .def_ro("excludes", &Flag::excludes)
      .def_ro("repeats", &Flag::repeats);
  module.def("run_flags", run_flags, nb::rv_policy::copy);

  nb::class_<RunArguments>(module, "RunArguments")
      .def_ro("stats_path", &RunArguments::stats_path)
      .def_ro("log_level", &RunArguments::log_level)
      .def_prop_ro("overrides", overrides_of);
  module.def("make_arguments", make_arguments);
  module.def("run", [](const RunArguments& line, const std::stop_source& stop,
                       const nb::callable& on_record) {
    const nb::gil_scoped_release released;
    return library::run_command_line(line, stop.get_token(), with_gil(on_record));
  });
  module.def("split_run", library::split_command_line, WithoutGil());
}

/// Has only what the closing table and the exit status depend on.
Summary make_summary(std::string input, RunStatus status, std::optional<std::string> error,
                     bool is_usage_error, std::int64_t frames, double seconds,
                     std::optional<Backend> backend, const std::vector<std::string>& outputs) {
  Summary summary{.input = std::move(input),
                  .status = status,
                  .error = std::move(error),
                  .frames = frames,
                  .seconds = seconds,
                  .backend = backend};
  if (is_usage_error) summary.failure = std::make_exception_ptr(UsageError(""));
  for (const std::string& path : outputs) summary.outputs.push_back({.path = path});
  return summary;
}

void bind_results(nb::module_& module) {
  using Summaries = const std::vector<Summary>&;
  nb::enum_<RunStatus>(module, "RunStatus")
      .value("OK", RunStatus::kOk)
      .value("DAMAGED", RunStatus::kDamaged)
      .value("FAILED", RunStatus::kFailed)
      .value("SKIPPED", RunStatus::kSkipped)
      .value("INTERRUPTED", RunStatus::kInterrupted);
  nb::enum_<Backend>(module, "Backend").value("CPU", Backend::kCpu).value("CUDA", Backend::kCuda);
  nb::class_<Summary>(module, "Summary").def("error_naming_input", &Summary::error_naming_input);
  module.def("make_summary", make_summary, nb::arg("input"), nb::arg("status"),
             nb::arg("error").none(), nb::arg("is_usage_error"), nb::arg("frames"),
             nb::arg("seconds"), nb::arg("backend").none(), nb::arg("outputs"));
  module.def("empty_summary_json",
             [](RunStatus status) { return summary_json({.status = status}); });

  module.def("input_table", [](Summaries summaries) {
    return format_table(input_rows(summaries, /*with_backend=*/true));
  });
  module.def("describe_totals", [](Summaries summaries, double seconds) {
    return describe_totals(summaries, seconds);
  });

  module.attr("exit_failed") = kExitFailed;
  module.attr("exit_usage") = kExitUsage;
  module.def("signal_exit_status", signal_exit_status);
  module.def("exit_status", [](Summaries summaries, int signal, bool stats_failed) {
    return exit_status(summaries, signal, stats_failed);
  });
}

}  // namespace

void bind_command(nb::module_& module) {
  bind_flags(module);
  bind_results(module);
}

}  // namespace framepipe::python
