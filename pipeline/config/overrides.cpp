#include "pipeline/config/overrides.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "core/log.h"
#include "core/text.h"
#include "framepipe/error.h"
#include "pipeline/config/hints.h"
#include "pipeline/config/keys.h"
#include "pipeline/config/names.h"
#include "pipeline/config/quantities.h"
#include "pipeline/config/yaml.h"
#include "stages/stage.h"

namespace framepipe::pipeline {
namespace {

ConfigNode override_value(const Override& change) {
  ConfigNode scalar = ConfigNode::scalar(change.value, change.source);
  const std::string_view text = change.value;
  const auto is_within = [&](char first, char last) {
    return text.size() >= 2 && text.front() == first && text.back() == last;
  };
  if (is_within('[', ']') || is_within('{', '}') || is_within('"', '"')) {
    return parse_yaml(text, *scalar.origin);
  }
  return scalar;
}

/// The parameters of a chain's entry, which becomes a map if it was a bare name.
ConfigNode& parameters_of(ConfigNode& entry) {
  if (entry.is(ConfigNode::Kind::kScalar)) {
    entry.items = {{.key = entry.text, .origin = entry.origin, .line = entry.line}};
    entry.kind = ConfigNode::Kind::kMap;
  }
  return entry.items.empty() ? entry : entry.items.front();
}

struct PlacedStage {
  std::string place;  ///< as an override names it: `outputs.1.chain.0`
  ConfigNode* parameters;
};

/// Every stage, in the shared chain and the outputs' own.
std::vector<PlacedStage> stages_in(ConfigNode& root) {
  std::vector<PlacedStage> stages;
  const auto add_chain = [&](ConfigNode& owner, const std::string& prefix) {
    ConfigNode* chain = owner.find("chain");
    if (chain == nullptr || !chain->is(ConfigNode::Kind::kList)) return;
    for (std::size_t i = 0; i < chain->items.size(); ++i)
      stages.push_back({fmt::format("{}chain.{}", prefix, i), &parameters_of(chain->items[i])});
  };
  add_chain(root, "");
  if (ConfigNode* outputs = root.find("outputs")) {
    for (std::size_t i = 0; i < outputs->items.size(); ++i)
      add_chain(outputs->items[i], fmt::format("outputs.{}.", i));
  }
  return stages;
}

std::vector<std::string> stage_names(ConfigNode& root) {
  std::vector<std::string> names;
  for (const PlacedStage& stage : stages_in(root))
    names.push_back(canonical_name(stage.parameters->key));
  return names;
}

bool drops_location(const ConfigNode& drop) {
  const std::vector<std::string> kinds = kinds_in(&drop);
  return std::count(kinds.begin(), kinds.end(), "location") > 0;
}

ConfigNode& only_stage(ConfigNode& root, const std::string& name, const Override& change,
                       const ConfigNode& value) {
  std::vector<PlacedStage> matches = stages_in(root);
  std::erase_if(matches, [&](const PlacedStage& stage) {
    return canonical_name(stage.parameters->key) != name;
  });
  if (matches.empty()) refuse_absent_stage(stage_names(root), change);
  if (matches.size() > 1) {
    value.fail(fmt::format("{} occurs {} times; name one by its position, as in {}.KEY", name,
                           matches.size(), matches.front().place));
  }
  return *matches.front().parameters;
}

ConfigNode& list_item(ConfigNode& list, std::string_view position, const ConfigNode& value) {
  if (!text::is_digits(position) ||
      parse_number(position) >= static_cast<double>(list.items.size())) {
    value.fail(fmt::format("'{}' is no position in {}, which has {}, counted from 0", position,
                           list.key, text::counted(std::ssize(list.items), "item")));
  }
  ConfigNode& item = list.items[std::stoul(std::string(position))];
  return canonical_name(list.key) == "chain" ? parameters_of(item) : item;
}

/// The member or item that `step` names. A member that is missing is added.
ConfigNode& step_into(ConfigNode& parent, std::string_view step, const ConfigNode& value) {
  const ConfigNode blank{.origin = value.origin};
  if (canonical_name(parent.key) == "outputs" && parent.items.empty()) {
    parent.kind = ConfigNode::Kind::kList;
    parent.items = {blank};  // the default output
  }
  if (parent.is(ConfigNode::Kind::kList)) return list_item(parent, step, value);
  if (parent.is(ConfigNode::Kind::kScalar)) {
    value.fail(fmt::format("'{}' is a single value, with no '{}' in it", parent.text, step));
  }
  parent.kind = ConfigNode::Kind::kMap;
  if (ConfigNode* member = parent.find(canonical_name(step))) return *member;
  ConfigNode& added = parent.items.emplace_back(blank);
  added.key = step;
  return added;
}

/// If `parameters` are a stage's, removes those whose place `key` takes with this value.
void remove_alternatives(ConfigNode& parameters, const std::string& key, const ConfigNode& value) {
  const stages::Stage* stage = stages::find_stage(canonical_name(parameters.key));
  if (stage == nullptr || canonical_name(value.text) == "auto") return;
  const auto is_alternative = [&](const std::string& name) {
    return std::count(stage->alternatives.begin(), stage->alternatives.end(), name) > 0;
  };
  if (!is_alternative(key)) return;
  std::erase_if(parameters.items, [&](const ConfigNode& member) {
    return is_alternative(canonical_name(member.key));
  });
}

}  // namespace

Override parse_override(std::string_view assignment) {
  const std::string source = fmt::format("--set {}", assignment);
  const std::size_t equals = assignment.find('=');
  if (equals == 0 || equals == std::string_view::npos) {
    throw UsageError(source + ": write KEY=VALUE, as in clahe.clip=3");
  }
  return {std::string(text::trimmed(assignment.substr(0, equals))),
          std::string(text::trimmed(assignment.substr(equals + 1))), source};
}

void apply_override(ConfigNode& root, const Override& change) {
  constexpr std::size_t kMostSteps = 8;
  ConfigNode value = override_value(change);
  const std::vector<std::string_view> steps = text::split(change.key, '.');
  if (steps.size() > kMostSteps) value.fail("no key is nested so deeply");

  const std::string first = canonical_name(steps.front());
  if (stages::find_stage(first) == nullptr) refuse_short_key(root, stage_names(root), change);
  const bool names_stage =
      stages::find_stage(first) != nullptr ||
      (steps.size() > 1 && first != "chain" && first != "outputs" && first != kCameraKey.name);
  ConfigNode* target =
      names_stage ? &only_stage(root, first, change, value) : &step_into(root, first, value);
  for (std::size_t i = 1; i < steps.size(); ++i) {
    remove_alternatives(*target, canonical_name(steps[i]), value);
    target = &step_into(*target, steps[i], value);
  }
  value.key = target->key;
  if (canonical_name(value.key) == "drop" && drops_location(*target) && !drops_location(value))
    log::warn("{} replaces the whole list, so this output will keep its location", change.source);
  *target = std::move(value);
}

void add_stage(ConfigNode& root, const std::string& stage) {
  const ConfigNode entry = parse_yaml(stage, {.name = "--add " + stage, .has_lines = false});
  if (const std::size_t equals = entry.text.find('='); equals != 0 && equals != std::string::npos) {
    Override meant = parse_override(entry.text);
    meant.source = entry.place();
    refuse_absent_stage({}, meant);
  }
  ConfigNode& chain = step_into(root, kChainKey.name, entry);
  if (chain.is(ConfigNode::Kind::kNull)) chain.kind = ConfigNode::Kind::kList;
  // Any other kind is the config's own fault, and is reported as that.
  if (chain.is(ConfigNode::Kind::kList)) chain.items.push_back(entry);
}

}  // namespace framepipe::pipeline
