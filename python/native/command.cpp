// What `framepipe-ray` shares with the program: its options, its rules for files, its closing table
// and its exit status.

#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "encode/output_file.h"
#include "library/run.h"
#include "pipeline/command/flags.h"
#include "pipeline/command/results.h"
#include "pipeline/stats.h"
#include "python/native/bindings.h"

namespace framepipe::python {
namespace {

using NamedValues = std::vector<std::pair<std::string, std::string>>;

pipeline::RunArguments make_arguments(std::string config, std::vector<std::string> inputs,
                                      const NamedValues& flags) {
  pipeline::RunArguments line{.config = std::move(config), .run = {.inputs = std::move(inputs)}};
  const std::vector<pipeline::Flag>& table = pipeline::run_flags();
  for (const auto& use : flags) {
    const auto flag = std::find_if(table.begin(), table.end(), [&](const pipeline::Flag& row) {
      return row.name == use.first;
    });
    if (flag == table.end()) throw UsageError("unknown option " + use.first);
    flag->apply(line, use.second);
  }
  return line;
}

NamedValues overrides_of(const pipeline::RunArguments& line) {
  NamedValues overrides;
  for (const pipeline::Override& each : line.changes.overrides)
    overrides.emplace_back(each.key, each.value);
  return overrides;
}

std::optional<std::filesystem::path> stats_path_of(const pipeline::RunArguments& line) {
  const auto file = line.run.record_files.find(pipeline::RecordKind::kStats);
  return file != line.run.record_files.end() ? std::optional(file->second) : std::nullopt;
}

void bind_flags(nb::module_& module) {
  nb::class_<pipeline::Flag>(module, "Flag")
      .def_ro("name", &pipeline::Flag::name)
      .def_ro("short_name", &pipeline::Flag::short_name)
      .def_ro("value_name", &pipeline::Flag::value_name)
      .def_ro("help", &pipeline::Flag::help)
      .def_ro("excludes", &pipeline::Flag::excludes)
      .def_ro("repeats", &pipeline::Flag::repeats);
  module.def("run_flags", pipeline::run_flags, nb::rv_policy::copy);

  nb::class_<pipeline::RunArguments>(module, "RunArguments")
      .def_prop_ro("stats_path", stats_path_of)
      .def_ro("log_level", &pipeline::RunArguments::log_level)
      .def_prop_ro("overrides", overrides_of);
  module.def("make_arguments", make_arguments);
  module.def("run", [](const pipeline::RunArguments& line, const std::stop_source& stop,
                       const nb::callable& on_record) {
    const nb::gil_scoped_release released;
    return library::run_command_line(line, stop.get_token(), with_gil(on_record));
  });
  module.def("split_run", library::split_command_line, WithoutGil());
}

void bind_files(nb::module_& module) {
  nb::class_<pipeline::RecordFile>(module, "RecordFile")
      .def("write",
           [](pipeline::RecordFile& file, const nb::bytes& text) {
             const std::string_view view(text.c_str(), text.size());
             const nb::gil_scoped_release released;
             file.write(view);
           })
      .def_prop_ro("is_cut_short", &pipeline::RecordFile::is_cut_short);
  module.def(
      "open_stats",
      [](const pipeline::RunArguments& line, const std::stop_source& stop) {
        return pipeline::RecordFile(stats_path_of(line).value(), pipeline::RecordKind::kStats,
                                    line.run.overwrites(), stop.get_token());
      },
      WithoutGil());
  module.def("mark_unfinished", encode::mark_unfinished, WithoutGil());
}

/// An output's path, size and bit rate.
using OutputRow = std::tuple<std::string, std::int64_t, std::optional<std::int64_t>>;

/// Has only what the closing table and the exit status depend on.
pipeline::Summary make_summary(std::string input, RunStatus status,
                               std::optional<std::string> error, bool is_usage_error,
                               std::int64_t frames, double seconds, std::optional<Backend> backend,
                               const std::vector<OutputRow>& outputs) {
  pipeline::Summary summary{.input = std::move(input),
                            .status = status,
                            .error = std::move(error),
                            .frames = frames,
                            .seconds = seconds,
                            .backend = backend};
  if (is_usage_error) summary.failure = std::make_exception_ptr(UsageError(""));
  for (const auto& [path, bytes, bit_rate] : outputs)
    summary.outputs.push_back({.path = path, .bytes = bytes, .bit_rate = bit_rate});
  return summary;
}

void bind_results(nb::module_& module) {
  using Summaries = const std::vector<pipeline::Summary>&;
  nb::enum_<RunStatus>(module, "RunStatus")
      .value("OK", RunStatus::kOk)
      .value("DAMAGED", RunStatus::kDamaged)
      .value("FAILED", RunStatus::kFailed)
      .value("SKIPPED", RunStatus::kSkipped)
      .value("INTERRUPTED", RunStatus::kInterrupted);
  nb::enum_<Backend>(module, "Backend").value("CPU", Backend::kCpu).value("CUDA", Backend::kCuda);
  nb::class_<pipeline::Summary>(module, "Summary")
      .def("error_naming_input", &pipeline::Summary::error_naming_input);
  module.def("make_summary", make_summary, nb::arg("input"), nb::arg("status"),
             nb::arg("error").none(), nb::arg("is_usage_error"), nb::arg("frames"),
             nb::arg("seconds"), nb::arg("backend").none(), nb::arg("outputs"));
  module.def("shown_name",
             [](std::string path) { return pipeline::InputName{std::move(path)}.shown(); });
  module.def("empty_summary_json",
             [](RunStatus status) { return pipeline::summary_json({.status = status}); });

  module.def("input_table", [](Summaries summaries) {
    return format_table(pipeline::input_rows(summaries, /*with_backend=*/true));
  });
  module.def("describe_totals", [](Summaries summaries, double seconds) {
    return pipeline::describe_totals(summaries, seconds);
  });

  module.attr("exit_failed") = pipeline::kExitFailed;
  module.attr("exit_usage") = pipeline::kExitUsage;
  module.def("signal_exit_status", pipeline::signal_exit_status);
  module.def("exit_status", [](Summaries summaries, int signal, bool stats_failed) {
    return pipeline::exit_status(summaries, signal, stats_failed);
  });
}

}  // namespace

void bind_command(nb::module_& module) {
  bind_flags(module);
  bind_files(module);
  bind_results(module);
}

}  // namespace framepipe::python
