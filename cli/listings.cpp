#include <fmt/core.h>

#include "cli/commands.h"
#include "core/table.h"
#include "core/text.h"
#include "pipeline/config/arguments.h"
#include "pipeline/config/config.h"

namespace framepipe::cli {
namespace {

std::string describe_stage(const stages::Stage& stage) {
  TableRows rows;
  for (const Parameter& parameter : stage.parameters) {
    const std::string fallback =
        parameter.required ? "required"
                           : "default " + pipeline::describe_value(parameter.default_value);
    rows.push_back({std::string(parameter.name), pipeline::describe_meaning(parameter)});
    rows.push_back({"", fmt::format("{}; {}", pipeline::describe_allowed(parameter), fallback)});
  }
  const std::string heading = fmt::format("{}: {}", stage.name, stage.summary);
  return rows.empty() ? heading : heading + "\n" + format_table(rows, "  ");
}

}  // namespace

void stages_command(const std::optional<std::string>& name) {
  if (name) return print(describe_stage(pipeline::stage_named(*name)));
  std::vector<std::string> descriptions;
  for (const stages::Stage& stage : stages::all_stages())
    descriptions.push_back(describe_stage(stage));
  print(text::join(descriptions, "\n\n"));
}

void presets_command(const std::optional<std::string>& name) {
  if (name) return print(text::trimmed(pipeline::find_preset(*name).text));
  TableRows rows;
  for (const pipeline::Preset& preset : pipeline::all_presets()) {
    rows.push_back({std::string(preset.name), std::string(preset.summary())});
  }
  print(format_table(rows));
}

}  // namespace framepipe::cli
