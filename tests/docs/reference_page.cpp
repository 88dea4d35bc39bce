// Prints docs/reference.md, from the tables that check a config.

#include <fmt/core.h>

#include <initializer_list>
#include <string>

#include "pipeline/config/arguments.h"
#include "pipeline/config/keys.h"
#include "stages/stage.h"

namespace framepipe::test {
namespace {

using namespace pipeline;

constexpr std::string_view kIntroduction =
    R"(<!-- Made by: build/reference_page > docs/reference.md -->

# Reference

Every key of a config, and every parameter of a stage. [Config](config.md) says how they fit
together, and [Stages](stages.md) what each stage computes.

A default of `auto` means not set, and may be written so. framepipe then works the value out, or does
without.
)";

/// Text that a table's cell shows as it is.
std::string escaped(std::string_view text) {
  std::string markdown;
  for (const char letter : text) {
    if (std::string_view("\\|*`<").find(letter) != std::string_view::npos) markdown += '\\';
    markdown += letter;
  }
  return markdown;
}

std::string default_cell(const Parameter& key) {
  if (key.required) return "required";
  if (is_optional(key) && !takes_auto(key)) return "none";
  return fmt::format("`{}`", describe_value(key.default_value));
}

struct NestedRow {
  NestedKey key;
  std::string_view takes;
};

void print_table(const ParameterTable& table, std::initializer_list<NestedRow> nested = {}) {
  fmt::print("\n| key | default | takes | meaning |\n|---|---|---|---|\n");
  for (const Parameter& key : table) {
    fmt::print("| `{}` | {} | {} | {} |\n", key.name, default_cell(key),
               escaped(describe_allowed(key)), escaped(describe_meaning(key)));
  }
  for (const NestedRow& row : nested) {
    fmt::print("| `{}` | empty | {} | {} |\n", row.key.name, row.takes, escaped(row.key.help));
  }
}

void print_page() {
  constexpr std::string_view kStageList = "a list of [stages](#stages)";
  fmt::print("{}\n## Top level\n", kIntroduction);
  print_table(setting_keys(), {{kChainKey, kStageList},
                               {kOutputsKey, "a list of [outputs](#outputs)"},
                               {kCameraKey, "a map of [its keys](#camera)"}});
  fmt::print("\n## Camera\n");
  print_table(camera_keys());
  fmt::print("\n## Outputs\n");
  print_table(output_keys(), {{kOutputChainKey, kStageList}, {kOptionsKey, "a map"}});
  fmt::print("\n## Stages\n");
  for (const stages::Stage& stage : stages::all_stages()) {
    fmt::print("\n### `{0}`\n\n{1}. [Definition](stages.md#{0}).\n", stage.name,
               escaped(stage.summary));
    if (!stage.parameters.empty()) print_table(stage.parameters);
  }
}

}  // namespace
}  // namespace framepipe::test

int main() { framepipe::test::print_page(); }
