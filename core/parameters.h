#pragma once

#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace framepipe {

using NumberList = std::vector<double>;
using NumberRows = std::vector<NumberList>;
using NameList = std::vector<std::string>;

/// A parameter's value. `monostate` means not set: the stage then derives it, or needs none.
using Value =
    std::variant<std::monostate, bool, double, std::string, NumberList, NumberRows, NameList>;

enum class ValueType {
  kFlag,         ///< bool
  kInteger,      ///< double, whole
  kNumber,       ///< double
  kTime,         ///< double, in seconds; written 12.5 or 1:02:03.5
  kChoice,       ///< string, one of `choices`
  kText,         ///< string
  kPath,         ///< string, already resolved against the config's folder
  kNumberList,   ///< NumberList of 1 to `max_items`
  kIntegerPair,  ///< NumberList of two whole numbers
  kMatrix,  ///< NumberRows of equal length, up to `max_items` each way; or a string of `choices`
  kIntegerList,  ///< NumberList of 1 to `max_items` whole numbers
  kBytes,        ///< double; written 512M or 2G, in powers of 1024
  kBitRate,      ///< double, in bits a second; written 800k or 20M, in powers of 1000
  kChoiceList,   ///< NameList of any number of `choices`
};

/// One row of a parameter table. The table drives validation, help, the schema and the reference.
struct Parameter {
  std::string_view name;
  ValueType type = ValueType::kNumber;
  Value default_value;
  double min = std::numeric_limits<double>::lowest();  ///< inclusive; of each item in a list
  double max = std::numeric_limits<double>::max();
  int max_items = 0;
  std::vector<std::string_view> choices;
  bool required = false;
  std::string_view unit;
  std::string_view help;
};

using ParameterTable = std::vector<Parameter>;

/// A value for each of a table's parameters, which is its default until it is set. `set` checks
/// nothing, so the caller must validate the value first.
class Arguments {
 public:
  explicit Arguments(const ParameterTable& table) {
    for (const Parameter& parameter : table)
      values_.emplace(parameter.name, parameter.default_value);
  }

  void set(const std::string& name, Value value) { values_.at(name) = std::move(value); }

  const Value& value(const std::string& name) const { return values_.at(name); }
  bool has(const std::string& name) const {
    return !std::holds_alternative<std::monostate>(value(name));
  }
  bool flag(const std::string& name) const { return std::get<bool>(value(name)); }
  double number(const std::string& name) const { return std::get<double>(value(name)); }
  int integer(const std::string& name) const { return static_cast<int>(number(name)); }
  const std::string& text(const std::string& name) const {
    return std::get<std::string>(value(name));
  }
  const NumberList& list(const std::string& name) const {
    return std::get<NumberList>(value(name));
  }

 private:
  std::map<std::string, Value> values_;
};

}  // namespace framepipe
