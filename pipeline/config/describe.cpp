#include "pipeline/config/describe.h"

#include <fmt/core.h>

#include "core/text.h"

namespace framepipe {
namespace {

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

}  // namespace framepipe
