#include "pipeline/config/hints.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string_view>

#include "core/text.h"
#include "encode/image/image_type.h"
#include "framepipe/error.h"
#include "pipeline/config/keys.h"
#include "pipeline/config/names.h"
#include "stages/stage.h"

namespace framepipe::pipeline {
namespace {

template <typename Range>
bool has_name(const Range& names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

/// `text` as one word of a shell's command.
std::string shell_word(std::string_view text) {
  if (text.find_first_of(" \t'\"\\$`!*?&|;<>()[]{}#~") == std::string_view::npos)
    return std::string(text);
  return fmt::format("'{}'", text::join(text::split(text, '\''), "'\\''"));
}

std::string set_flag(std::string_view key, std::string_view value) {
  return "--set " + shell_word(fmt::format("{}={}", key, value));
}

[[noreturn]] void suggest(const Override& change, std::string_view fault, std::string_view words) {
  throw UsageError(fmt::format("{}: {}; write {}", change.source, fault, words));
}

/// A config with no outputs has the default one.
std::vector<ConfigNode> outputs_of(const ConfigNode& root) {
  const ConfigNode* outputs = root.find("outputs");
  return outputs != nullptr && !outputs->items.empty() ? outputs->items
                                                       : std::vector<ConfigNode>(1);
}

/// For every output, and with what each drops already, or to follow it could give a place away.
[[noreturn]] void suggest_drop(const ConfigNode& root, const Override& change, std::string kinds) {
  std::erase_if(kinds, [](char letter) { return letter == '[' || letter == ']' || letter == ' '; });
  std::vector<std::string> flags;
  for (const ConfigNode& output : outputs_of(root)) {
    std::vector<std::string> all = kinds_in(output.find("drop"));
    for (const std::string_view kind : text::split(kinds, ','))
      if (!has_name(all, kind)) all.emplace_back(kind);
    flags.push_back(set_flag(fmt::format("outputs.{}.drop", flags.size()), text::join(all, ",")));
  }
  suggest(change, "each output has its own `drop`", text::join(flags, " "));
}

/// Names the first output that the key suits: `quality` is for images, and most others for videos.
[[noreturn]] void suggest_output_key(const ConfigNode& root, const Override& change,
                                     const std::string& key) {
  if (key == "drop") suggest_drop(root, change, change.value);
  const std::vector<ConfigNode> outputs = outputs_of(root);
  const auto suited = std::find_if(outputs.begin(), outputs.end(), [&](const ConfigNode& output) {
    const ConfigNode* path = output.find("path");
    const bool is_image = path != nullptr && encode::find_image_type(path->text) != nullptr;
    return key == "path" || is_image == (key == "quality");
  });
  if (suited != outputs.end()) {
    suggest(change, key + " is an output's key",
            set_flag(fmt::format("outputs.{}.{}", suited - outputs.begin(), key), change.value));
  }
  if (key != "quality")
    throw UsageError(
        fmt::format("{}: {} is for videos, and this config writes none", change.source, key));
  suggest(change, "outputs.0.quality is for JPEG, and a video has a crf, where lower is better",
          set_flag("outputs.0.crf", "23"));
}

/// The one that `word` means, or with no word the stage's first.
std::string_view parameter_meant(const stages::Stage& stage, std::string_view word) {
  const std::vector<std::string_view> names = names_of(stage.parameters);
  if (word.empty() && !names.empty()) return names.front();
  return nearest_name(word, names).value_or(word);
}

}  // namespace

std::vector<std::string> kinds_in(const ConfigNode* drop) {
  std::vector<std::string> kinds;
  if (drop == nullptr) return kinds;
  for (const ConfigNode& item : drop->items) kinds.push_back(canonical_name(item.text));
  for (const std::string_view kind : text::split(drop->text, ','))
    if (!kind.empty()) kinds.push_back(canonical_name(kind));
  return kinds;
}

void refuse_short_key(const ConfigNode& root, StageNames present, const Override& change) {
  std::vector<std::string_view> steps = text::split(change.key, '.');
  const std::string first = canonical_name(steps.front());
  const bool is_of_output = steps.size() > 1 && (first == "output" || first == kOutputsKey.name);
  if (has_name(names_of(setting_keys()), first) || first == kChainKey.name ||
      first == kCameraKey.name)
    return;
  if (is_of_output) steps.erase(steps.begin());
  const std::string name = canonical_name(steps.front());
  if (name == kOptionsKey.name) suggest_output_key(root, change, text::join(steps, "."));
  if (steps.size() > 1) return;

  const auto kind = nearest_name(name, key_named(output_keys(), "drop").choices);
  constexpr std::string_view kRefusals[] = {"false", "no", "off", "none"};
  if (kind && has_name(std::span(kRefusals), canonical_name(change.value)))
    suggest_drop(root, change, std::string(*kind));
  for (const std::string& used : present) {
    const stages::Stage* stage = stages::find_stage(used);
    if (!is_of_output && stage != nullptr && has_name(names_of(stage->parameters), name)) {
      suggest(change, name + " is a stage's parameter",
              set_flag(fmt::format("{}.{}", used, name), change.value));
    }
  }
  if (!is_of_output && has_name(names_of(camera_keys()), name))
    suggest(change, name + " is a key of camera", set_flag("camera." + name, change.value));
  if (const auto key = nearest_name(name, names_of(output_keys())))
    suggest_output_key(root, change, std::string(*key));
  if (!is_of_output && nearest_name(name, names_of(stages::all_stages())))
    refuse_absent_stage(present, change);
}

void refuse_absent_stage(StageNames present, const Override& change) {
  const std::vector<std::string_view> steps = text::split(change.key, '.');
  const auto meant = nearest_name(steps.front(), names_of(stages::all_stages()));
  if (!meant) {
    const std::vector<std::string_view> known(present.begin(), present.end());
    throw UsageError(fmt::format("{}: in this config, {}", change.source,
                                 unknown_name("stage", steps.front(), known)));
  }
  const bool is_whole = steps.size() == 1 && change.value.starts_with('{');
  const std::string_view parameter =
      is_whole ? ""
               : parameter_meant(*stages::find_stage(*meant), steps.size() > 1 ? steps[1] : "");
  if (has_name(present, *meant)) {
    suggest(change, fmt::format("there is no stage '{:.60}'", steps.front()),
            set_flag(fmt::format("{}{}{}", *meant, parameter.empty() ? "" : ".", parameter),
                     change.value));
  }
  const bool needs_quotes = change.value.find_first_of("[{\"") != 0 &&
                            change.value.find_first_of(",#[]{}") != std::string::npos;
  std::string stage(*meant);
  if (is_whole) stage += ": " + change.value;
  if (!parameter.empty())
    stage += fmt::format(": {{{}: {}}}", parameter,
                         needs_quotes ? '"' + change.value + '"' : change.value);
  suggest(change, fmt::format("there is no {} to set", *meant), "--add " + shell_word(stage));
}

}  // namespace framepipe::pipeline
