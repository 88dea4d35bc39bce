#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include "core/parameters.h"
#include "pipeline/config/yaml.h"

/// Reads a config's values against a parameter table, and describes the table's rows for people.
namespace framepipe::pipeline {

/// True if it needs no value and has no default, so that a null leaves it unset.
bool is_optional(const Parameter& parameter);

/// True if `auto` leaves it unset too. That is never so for a path, where `auto` names a file.
bool takes_auto(const Parameter& parameter);

/// Throws a UsageError that gives the place and the allowed values.
Value read_value(const ConfigNode& node, const Parameter& parameter);

/// The same for the text of a `ConfigNode::scalar`.
Value read_value(std::string text, std::string source, const Parameter& parameter);

/// Checks the members of `map`, which may be null, against `table`. `owner` names the map in
/// messages. The caller reads `other_keys` itself.
Arguments read_arguments(const ConfigNode& map, std::string_view owner, const ParameterTable& table,
                         std::initializer_list<std::string_view> other_keys = {});

template <typename Number>
std::optional<Number> optional_number(const Arguments& arguments, const std::string& name) {
  if (!arguments.has(name)) return std::nullopt;
  return static_cast<Number>(arguments.number(name));
}

/// What a parameter takes, for people: `a whole number from 1 to 255`.
std::string describe_allowed(const Parameter& parameter);

/// The parameter's help, and any unit that `describe_allowed` does not give.
std::string describe_meaning(const Parameter& parameter);

/// As a config would write it; `auto` if it is not set.
std::string describe_value(const Value& value);

}  // namespace framepipe::pipeline
