#include "pipeline/config/arguments.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <utility>
#include "core/text.h"
#include "pipeline/config/names.h"
#include "pipeline/config/quantities.h"

namespace framepipe::pipeline {
namespace {

class ValueReader {
 public:
  explicit ValueReader(const Parameter& parameter) : parameter_(parameter) {}

  Value read(const ConfigNode& node) const {
    switch (parameter_.type) {
      case ValueType::kFlag:
        return flag(node);
      case ValueType::kInteger:
      case ValueType::kNumber:
        return number(node);
      case ValueType::kTime:
        return in_range(node, parse_time(text(node)));
      case ValueType::kBytes:
        return in_range(node, parse_scaled(text(node), 1024));
      case ValueType::kBitRate:
        return in_range(node, parse_scaled(text(node), 1000));
      case ValueType::kChoice:
        return choice(node);
      case ValueType::kChoiceList:
        return choices(node.is(ConfigNode::Kind::kScalar) ? split_at_commas(node) : node);
      case ValueType::kText:
        return text(node);
      case ValueType::kPath:
        return (node.origin->folder / text(node)).string();
      case ValueType::kNumberList:
        refuse_decimal_commas(node);
        return node.is(ConfigNode::Kind::kScalar) ? NumberList{number(node)} : numbers(node);
      case ValueType::kIntegerList:
      case ValueType::kIntegerPair:
        return numbers(node.is(ConfigNode::Kind::kScalar) ? split_at_commas(node) : node);
      case ValueType::kMatrix:
        return node.is(ConfigNode::Kind::kScalar) ? Value(choice(node)) : Value(rows(node));
    }
    return {};
  }

 private:
  [[noreturn]] void refuse(const ConfigNode& node) const {
    std::string found = "nothing";
    if (node.is(ConfigNode::Kind::kScalar)) found = fmt::format("'{:.60}'", node.text);
    if (node.is(ConfigNode::Kind::kList)) found = fmt::format("a list of {}", node.items.size());
    if (node.is(ConfigNode::Kind::kMap)) found = "a map";
    std::string pointed = node.text;
    std::replace(pointed.begin(), pointed.end(), ',', '.');
    const bool has_decimal_comma =
        pointed != node.text && (parse_time(pointed) || parse_scaled(pointed, 1));
    node.fail(fmt::format("{} must be {}, not {}{}", parameter_.name, describe_allowed(parameter_),
                          found, has_decimal_comma ? "; write a point for a decimal comma" : ""));
  }

  const std::string& text(const ConfigNode& node) const {
    if (!node.is(ConfigNode::Kind::kScalar) || node.text.empty()) refuse(node);
    if (node.text.find('\0') != std::string::npos) refuse(node);
    return node.text;
  }

  bool flag(const ConfigNode& node) const {
    const std::string word = canonical_name(text(node));
    if (word == "true" || word == "yes" || word == "on") return true;
    if (word == "false" || word == "no" || word == "off") return false;
    refuse(node);
  }

  std::string choice(const ConfigNode& node) const {
    const std::string word = canonical_name(text(node));
    for (const std::string_view known : parameter_.choices) {
      if (canonical_name(known) == word) return std::string(known);
    }
    node.fail(unknown_name(parameter_.name, node.text, parameter_.choices));
  }

  NameList choices(const ConfigNode& list) const {
    if (!list.is(ConfigNode::Kind::kList)) refuse(list);
    NameList names;
    for (const ConfigNode& item : list.items) names.push_back(choice(item));
    return names;
  }

  double in_range(const ConfigNode& node, std::optional<double> value) const {
    if (!value || *value < parameter_.min || *value > parameter_.max) refuse(node);
    return *value;
  }

  double number(const ConfigNode& node) const {
    const double value = in_range(node, parse_number(text(node)));
    const ValueType type = parameter_.type;
    const bool must_be_whole = type == ValueType::kInteger || type == ValueType::kIntegerList ||
                               type == ValueType::kIntegerPair;
    if (must_be_whole && value != std::floor(value)) refuse(node);
    return value;
  }

  void check_length(const ConfigNode& list) const {
    const auto length = std::ssize(list.items);
    const bool fits = parameter_.type == ValueType::kIntegerPair
                          ? length == 2
                          : length >= 1 && length <= parameter_.max_items;
    if (!list.is(ConfigNode::Kind::kList) || !fits) refuse(list);
  }

  NumberList numbers(const ConfigNode& list) const {
    check_length(list);
    NumberList values;
    for (const ConfigNode& item : list.items) values.push_back(number(item));
    return values;
  }

  NumberRows rows(const ConfigNode& list) const {
    check_length(list);
    NumberRows values;
    for (const ConfigNode& row : list.items) {
      refuse_decimal_commas(row);
      values.push_back(numbers(row));
      if (values.back().size() != values.front().size()) {
        row.fail(fmt::format("the rows of {} must be of one length", parameter_.name));
      }
    }
    return values;
  }

  /// YAML reads `[1,6, 3,2]` as four numbers. Commas both with and without a space give it away.
  void refuse_decimal_commas(const ConfigNode& list) const {
    const auto is_tight = [](const ConfigNode& item) { return item.follows_digits; };
    const auto both_tight = [&](const ConfigNode& a, const ConfigNode& b) {
      return is_tight(a) && is_tight(b);
    };
    const auto& items = list.items;
    if (items.size() < 3 || std::none_of(items.begin(), items.end(), is_tight)) return;
    if (std::adjacent_find(items.begin(), items.end(), both_tight) != items.end()) return;
    const bool has_spaced_comma = std::any_of(
        items.begin() + 1, items.end(),
        [&](const ConfigNode& item) { return text::is_digits(item.text) && !is_tight(item); });
    if (!has_spaced_comma) return;
    list.fail(fmt::format(
        "{} seems to have a decimal comma; write a point, and a space after each comma of the list",
        parameter_.name));
  }

  /// `0,1`, as a flag gives it.
  static ConfigNode split_at_commas(const ConfigNode& scalar) {
    ConfigNode list{.kind = ConfigNode::Kind::kList, .origin = scalar.origin, .line = scalar.line};
    for (const std::string_view part : text::split(scalar.text, ',')) {
      list.items.push_back({.kind = ConfigNode::Kind::kScalar,
                            .text = std::string(part),
                            .origin = scalar.origin,
                            .line = scalar.line});
    }
    return list;
  }

  const Parameter& parameter_;
};

/// True if `node` spells out "not set" for a parameter that may be left so.
bool leaves_unset(const ConfigNode& node, const Parameter& parameter) {
  if (node.is(ConfigNode::Kind::kNull)) return is_optional(parameter);
  return takes_auto(parameter) && canonical_name(node.text) == "auto";
}

std::string describe_range(const Parameter& parameter) {
  const Parameter unbounded;
  const bool has_min = parameter.min != unbounded.min;
  const bool has_max = parameter.max != unbounded.max;
  if (has_min && has_max) return fmt::format(" from {} to {}", parameter.min, parameter.max);
  if (has_min) return fmt::format(" from {} up", parameter.min);
  if (has_max) return fmt::format(" up to {}", parameter.max);
  return {};
}

struct ValueWriter {
  std::string operator()(std::monostate /*unset*/) const { return "auto"; }
  std::string operator()(bool flag) const { return flag ? "true" : "false"; }
  std::string operator()(double number) const { return fmt::format("{}", number); }
  std::string operator()(const std::string& text) const { return text; }

  template <typename Item>
  std::string operator()(const std::vector<Item>& items) const {
    std::vector<std::string> parts;
    parts.reserve(items.size());
    for (const Item& item : items) parts.push_back((*this)(item));
    return "[" + text::join(parts) + "]";
  }
};

}  // namespace

bool is_optional(const Parameter& parameter) {
  return !parameter.required && std::holds_alternative<std::monostate>(parameter.default_value);
}

bool takes_auto(const Parameter& parameter) {
  return is_optional(parameter) && parameter.type != ValueType::kPath;
}

Value read_value(const ConfigNode& node, const Parameter& parameter) {
  return ValueReader(parameter).read(node);
}

Value read_value(std::string text, std::string source, const Parameter& parameter) {
  return read_value(ConfigNode::scalar(std::move(text), std::move(source)), parameter);
}

Arguments read_arguments(const ConfigNode& map, std::string_view owner, const ParameterTable& table,
                         std::initializer_list<std::string_view> other_keys) {
  std::vector<std::string_view> known = names_of(table);
  known.insert(known.end(), other_keys);
  if (!map.is(ConfigNode::Kind::kMap) && !map.is(ConfigNode::Kind::kNull)) {
    map.fail(known.empty() ? fmt::format("{} takes no parameters", owner)
                           : fmt::format("{} must be a map of `key: value`, with keys from: {}",
                                         owner, text::join(known)));
  }

  Arguments arguments(table);
  for (const ConfigNode& member : map.items) {
    const std::string name = canonical_name(member.key);
    const auto index =
        static_cast<std::size_t>(std::find(known.begin(), known.end(), name) - known.begin());
    if (index == known.size()) {
      member.fail(fmt::format("in {}, {}", owner, unknown_name("key", member.key, known)));
    }
    if (index < table.size() && !leaves_unset(member, table[index])) {
      arguments.set(name, read_value(member, table[index]));
    }
  }
  for (const Parameter& parameter : table) {
    if (parameter.required && !arguments.has(std::string(parameter.name))) {
      map.fail(fmt::format("{} needs {}: {}", owner, parameter.name, describe_allowed(parameter)));
    }
  }
  return arguments;
}

std::string describe_allowed(const Parameter& parameter) {
  const std::string range = describe_range(parameter);
  switch (parameter.type) {
    case ValueType::kFlag:
      return "true or false";
    case ValueType::kInteger:
      return "a whole number" + range;
    case ValueType::kNumber:
      return "a number" + range;
    case ValueType::kTime:
      return fmt::format("a time (12.5 or 1:02:03.5), in seconds{}", range);
    case ValueType::kChoice:
      return "one of " + text::join(parameter.choices);
    case ValueType::kChoiceList:
      return "a [list] of any of " + text::join(parameter.choices);
    case ValueType::kText:
      return parameter.choices.empty() ? "text"
                                       : text::join(parameter.choices) + " or another name";
    case ValueType::kPath:
      return "a path";
    case ValueType::kNumberList:
      return fmt::format("a [list] of 1 to {} numbers{}", parameter.max_items, range);
    case ValueType::kIntegerList:
      return fmt::format("a [list] of 1 to {} whole numbers{}", parameter.max_items, range);
    case ValueType::kIntegerPair:
      return "a [list] of two whole numbers" + range;
    case ValueType::kMatrix:
      return fmt::format("up to {0} equal rows of up to {0} numbers{1}, or one of {2}",
                         parameter.max_items, range, text::join(parameter.choices));
    case ValueType::kBytes:
      return "a size such as 512M or 2G";
    case ValueType::kBitRate:
      return "bits a second, such as 800k or 20M";
  }
  return {};
}

std::string describe_meaning(const Parameter& parameter) {
  const bool type_gives_unit = parameter.type == ValueType::kTime;
  if (parameter.unit.empty() || type_gives_unit) return std::string(parameter.help);
  return fmt::format("{} ({})", parameter.help, parameter.unit);
}

std::string describe_value(const Value& value) { return std::visit(ValueWriter{}, value); }

}  // namespace framepipe::pipeline
