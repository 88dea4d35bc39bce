#include "pipeline/config/schema.h"

#include <fmt/core.h>

#include <cctype>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/text.h"
#include "encode/network/protocols.h"
#include "framepipe/error.h"
#include "pipeline/config/arguments.h"
#include "pipeline/config/keys.h"
#include "pipeline/config/outputs.h"
#include "pipeline/config/path_template.h"
#include "pipeline/config/quantities.h"
#include "stages/stage.h"

namespace framepipe::pipeline {
namespace {

using Schema = nlohmann::ordered_json;

/// Editors offer a default as it is written, so 3 must not be 3.0.
struct JsonWriter {
  Schema operator()(std::monostate /*unset*/) const { return nullptr; }
  Schema operator()(bool flag) const { return flag; }
  Schema operator()(const std::string& text) const { return text; }
  Schema operator()(double number) const {
    return number == std::floor(number) ? Schema(std::llround(number)) : Schema(number);
  }

  template <typename Item>
  Schema operator()(const std::vector<Item>& items) const {
    Schema list = Schema::array();
    for (const Item& item : items) list.push_back((*this)(item));
    return list;
  }
};

Schema number_schema(std::string_view type, const Parameter& parameter) {
  const Parameter unbounded;
  Schema schema{{"type", type}};
  if (parameter.min != unbounded.min) schema["minimum"] = JsonWriter{}(parameter.min);
  if (parameter.max != unbounded.max) schema["maximum"] = JsonWriter{}(parameter.max);
  return schema;
}

Schema list_schema(const Schema& item, int least, int most) {
  return {{"type", "array"}, {"items", item}, {"minItems", least}, {"maxItems", most}};
}

Schema text_schema(std::string_view pattern) {
  return {{"type", "string"}, {"pattern", fmt::format("^({})$", pattern)}};
}

/// Each way to write a value of the parameter's type.
std::vector<Schema> forms_of(const Parameter& parameter) {
  const Schema number = number_schema("number", parameter);
  const Schema integer = number_schema("integer", parameter);
  const Schema choice{{"enum", parameter.choices}};
  const int most = parameter.max_items;
  switch (parameter.type) {
    case ValueType::kFlag:
      return {Schema{{"type", "boolean"}}, text_schema("yes|no|on|off")};
    case ValueType::kInteger:
      return {integer};
    case ValueType::kNumber:
      return {number};
    case ValueType::kTime:
      return {number, text_schema(kTimePattern)};
    case ValueType::kBytes:
    case ValueType::kBitRate:
      return {number, text_schema(kScaledPattern)};
    case ValueType::kChoice:
      return {choice};
    case ValueType::kChoiceList:
      return {Schema{{"type", "array"}, {"items", choice}},
              text_schema(fmt::format("({0})(, *({0}))*", text::join(parameter.choices, "|")))};
    case ValueType::kText:
    case ValueType::kPath: {
      Schema text{{"type", "string"}, {"minLength", 1}};
      if (!parameter.choices.empty()) text["examples"] = parameter.choices;
      return {text};
    }
    case ValueType::kNumberList:
      return {list_schema(number, 1, most), number};
    case ValueType::kIntegerList:
      return {list_schema(integer, 1, most), integer, text_schema("[0-9]+(, *[0-9]+)*")};
    case ValueType::kIntegerPair:
      return {list_schema(integer, 2, 2), text_schema("[0-9]+, *[0-9]+")};
    case ValueType::kMatrix:
      return {choice, list_schema(list_schema(number, 1, most), 1, most)};
  }
  return {};
}

Schema parameter_schema(const Parameter& parameter) {
  std::vector<Schema> forms = forms_of(parameter);
  if (is_optional(parameter)) forms.push_back({{"type", "null"}});
  if (takes_auto(parameter)) forms.push_back({{"enum", {"auto"}}});
  Schema schema{{"description",
                 fmt::format("{}\n{}", describe_meaning(parameter), describe_allowed(parameter))}};
  if (!parameter.required && !is_optional(parameter)) {
    schema["default"] = std::visit(JsonWriter{}, parameter.default_value);
  }
  schema.update(forms.size() == 1 ? forms.front() : Schema{{"anyOf", forms}});
  return schema;
}

/// A map of the table's keys, or nothing.
Schema table_schema(std::string_view description, const ParameterTable& table) {
  Schema schema{{"description", description},
                {"type", {"object", "null"}},
                {"properties", Schema::object()},
                {"additionalProperties", false}};
  for (const Parameter& parameter : table) {
    schema["properties"][std::string(parameter.name)] = parameter_schema(parameter);
    if (parameter.required) schema["required"].push_back(parameter.name);
  }
  return schema;
}

bool works_with_defaults(const stages::Stage& stage) {
  for (const Parameter& parameter : stage.parameters) {
    if (parameter.required) return false;
  }
  try {
    if (stage.check != nullptr) stage.check(Arguments(stage.parameters));
    return true;
  } catch (const UsageError&) {
    return false;
  }
}

/// A map from one stage's name to its parameters, or a bare name.
Schema stage_schema() {
  Schema by_name;
  std::vector<Schema> bare_names;
  for (const stages::Stage& stage : stages::all_stages()) {
    Schema parameters = table_schema(stage.summary, stage.parameters);
    if (works_with_defaults(stage)) {
      bare_names.push_back({{"const", stage.name}, {"description", stage.summary}});
    } else {
      parameters.update({{"type", "object"}, {"minProperties", 1}});
    }
    by_name[std::string(stage.name)] = std::move(parameters);
  }
  const Schema with_parameters{{"type", "object"},
                               {"minProperties", 1},
                               {"maxProperties", 1},
                               {"properties", by_name},
                               {"additionalProperties", false}};
  return {{"anyOf", Schema::array({with_parameters, {{"type", "string"}, {"anyOf", bare_names}}})}};
}

Schema chain_schema(std::string_view description) {
  return {{"description", description},
          {"type", {"array", "null"}},
          {"maxItems", kMaxChainStages},
          {"items", {{"$ref", "#/definitions/stage"}}}};
}

/// A known extension in any letter case; or none, as a pipe or a device has; or an address.
std::string extension_pattern() {
  std::vector<std::string> extensions;
  for (const std::string_view extension : output_extensions()) {
    std::string& pattern = extensions.emplace_back();
    for (const char letter : extension.substr(1)) {
      const auto capital = static_cast<char>(std::toupper(letter));
      pattern += capital == letter ? std::string{letter} : std::string{'[', letter, capital, ']'};
    }
  }
  return fmt::format(R"(\.({})$|(^|/)[^./]*$|^({})://)", text::join(extensions, "|"),
                     text::join(encode::kOutputSchemes, "|"));
}

Schema output_schema() {
  Schema output = table_schema("a file, or a set of files, to make of each input", output_keys());
  Schema& keys = output["properties"];
  keys["path"]["allOf"] =
      Schema::array({{{"pattern", extension_pattern()}}, {{"pattern", PathTemplate::pattern()}}});
  keys["chain"] = chain_schema(kOutputChainKey.help);
  keys["options"] = {{"description", kOptionsKey.help},
                     {"type", {"object", "null"}},
                     {"additionalProperties", {{"type", {"string", "number", "boolean"}}}}};
  return output;
}

}  // namespace

std::string config_schema() {
  Schema schema{{"$schema", "http://json-schema.org/draft-07/schema#"},
                {"title", "framepipe config"}};
  schema.update(table_schema("A chain of stages, and the outputs that it feeds", setting_keys()));
  schema["type"] = "object";
  schema["properties"]["chain"] = chain_schema(kChainKey.help);
  schema["properties"]["outputs"] = {{"description", kOutputsKey.help},
                                     {"type", {"array", "null"}},
                                     {"maxItems", kMaxOutputs},
                                     {"items", output_schema()}};
  schema["properties"]["camera"] = table_schema(kCameraKey.help, camera_keys());
  schema["definitions"]["stage"] = stage_schema();
  return schema.dump(2);
}

}  // namespace framepipe::pipeline
