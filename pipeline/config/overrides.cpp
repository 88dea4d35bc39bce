#include "pipeline/config/overrides.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "core/text.h"
#include "encode/image/image_type.h"
#include "framepipe/error.h"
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

/// The parameters of every stage, in the shared chain and the outputs' own.
std::vector<ConfigNode*> stages_in(ConfigNode& root) {
  std::vector<ConfigNode*> owners{&root};
  if (ConfigNode* outputs = root.find("outputs")) {
    for (ConfigNode& output : outputs->items) owners.push_back(&output);
  }
  std::vector<ConfigNode*> stages;
  for (ConfigNode* owner : owners) {
    ConfigNode* chain = owner->find("chain");
    if (chain == nullptr || !chain->is(ConfigNode::Kind::kList)) continue;
    for (ConfigNode& entry : chain->items) stages.push_back(&parameters_of(entry));
  }
  return stages;
}

/// `text` as one word of a shell's command.
std::string shell_word(std::string_view text) {
  if (text.find_first_of(" \t'\"\\$`!*?&|;<>()[]{}#~") == std::string_view::npos)
    return std::string(text);
  return fmt::format("'{}'", text::join(text::split(text, '\''), "'\\''"));
}

[[noreturn]] void suggest_key(const ConfigNode& value, std::string_view fault,
                              const std::string& key, const Override& change) {
  value.fail(fmt::format("{}; write --set {}", fault, shell_word(key + "=" + change.value)));
}

std::vector<std::string_view> output_key_names() {
  std::vector<std::string_view> names = names_of(output_keys());
  names.push_back(kOptionsKey.name);
  return names;
}

/// Of the first output that the key would suit: `quality` is for images, and the rest for videos.
std::size_t output_for(const ConfigNode& root, std::string_view key) {
  const ConfigNode* outputs = root.find("outputs");
  for (std::size_t i = 0; outputs != nullptr && i < outputs->items.size(); ++i) {
    const ConfigNode* path = outputs->items[i].find("path");
    const bool is_image = path != nullptr && encode::find_image_type(path->text) != nullptr;
    if (is_image == (key == "quality")) return i;
  }
  return 0;
}

/// Fails with the whole key, if `change` has only the end of an output's key or a stage's.
void refuse_short_key(ConfigNode& root, const Override& change, const ConfigNode& value) {
  std::vector<std::string_view> steps = text::split(change.key, '.');
  const std::string first = canonical_name(steps.front());
  std::vector<std::string_view> settings = names_of(setting_keys());
  settings.push_back(kChainKey.name);
  if (std::count(settings.begin(), settings.end(), first) > 0) return;
  if (steps.size() > 1 && (first == "output" || first == "outputs")) steps.erase(steps.begin());

  const std::string name = canonical_name(steps.front());
  for (const ConfigNode* use : steps.size() == 1 ? stages_in(root) : std::vector<ConfigNode*>()) {
    const stages::Stage* stage = stages::find_stage(canonical_name(use->key));
    if (stage == nullptr) continue;
    const std::vector<std::string_view> parameters = names_of(stage->parameters);
    if (std::count(parameters.begin(), parameters.end(), name) > 0 && name != "pixel_format")
      suggest_key(value, name + " is a stage's parameter", fmt::format("{}.{}", stage->name, name),
                  change);
  }
  const std::optional<std::string_view> key = nearest_name(name, output_key_names());
  if (!key || (steps.size() > 1 && key != kOptionsKey.name)) return;
  steps.front() = *key;
  suggest_key(value, fmt::format("{} is an output's key", *key),
              fmt::format("outputs.{}.{}", output_for(root, *key), text::join(steps, ".")), change);
}

/// The `--add` that gives the config the stage that `change` would set.
std::string addition_for(std::string_view stage, const Override& change) {
  const std::size_t dot = change.key.find('.');
  const bool needs_quotes = change.value.find_first_of("[{\"") != 0 &&
                            change.value.find_first_of(",#[]{}") != std::string::npos;
  const std::string value = needs_quotes ? '"' + change.value + '"' : change.value;
  return "--add " +
         shell_word(dot == std::string::npos
                        ? fmt::format("{}: {}", stage, value)
                        : fmt::format("{}: {{{}: {}}}", stage, change.key.substr(dot + 1), value));
}

[[noreturn]] void refuse_absent_stage(const std::string& name,
                                      std::span<const std::string_view> present,
                                      const Override& change, const ConfigNode& value) {
  const std::optional<std::string_view> meant = nearest_name(name, names_of(stages::all_stages()));
  if (!meant) value.fail("in this config, " + unknown_name("stage", name, present));
  if (std::count(present.begin(), present.end(), *meant) == 0)
    value.fail(
        fmt::format("this config has no {}; write {}", *meant, addition_for(*meant, change)));
  const std::size_t dot = std::min(change.key.find('.'), change.key.size());
  suggest_key(value, fmt::format("there is no stage '{:.60}'", name),
              std::string(*meant) + change.key.substr(dot), change);
}

ConfigNode& only_stage(ConfigNode& root, const std::string& name, const Override& change,
                       const ConfigNode& value) {
  std::vector<std::string_view> present;
  std::vector<ConfigNode*> matches;
  for (ConfigNode* stage : stages_in(root)) {
    present.emplace_back(stage->key);
    if (canonical_name(stage->key) == name) matches.push_back(stage);
  }
  if (matches.empty()) refuse_absent_stage(name, present, change, value);
  if (matches.size() > 1) {
    value.fail(fmt::format("{} occurs {} times; name one by its position, as in chain.0.KEY", name,
                           matches.size()));
  }
  return *matches.front();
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
  if (stages::find_stage(first) == nullptr) refuse_short_key(root, change, value);
  const bool names_stage = stages::find_stage(first) != nullptr ||
                           (steps.size() > 1 && first != "chain" && first != "outputs");
  ConfigNode* target =
      names_stage ? &only_stage(root, first, change, value) : &step_into(root, first, value);
  for (std::size_t i = 1; i < steps.size(); ++i) target = &step_into(*target, steps[i], value);
  value.key = target->key;
  *target = std::move(value);
}

void add_stage(ConfigNode& root, const std::string& stage) {
  const ConfigNode entry = parse_yaml(stage, {.name = "--add " + stage, .has_lines = false});
  ConfigNode& chain = step_into(root, kChainKey.name, entry);
  if (chain.is(ConfigNode::Kind::kNull)) chain.kind = ConfigNode::Kind::kList;
  // Any other kind is the config's own fault, and is reported as that.
  if (chain.is(ConfigNode::Kind::kList)) chain.items.push_back(entry);
}

}  // namespace framepipe::pipeline
