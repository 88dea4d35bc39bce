#include "cli/completion/completion.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "core/text.h"
#include "pipeline/config/config.h"
#include "pipeline/config/keys.h"
#include "pipeline/config/names.h"

namespace framepipe::cli {
namespace {

struct Script {
  std::string_view name;  ///< of its shell
  std::string_view text;
};

constexpr Script kScripts[] = {
#include "scripts.inc"
};

/// A key of `--set`.
struct Settable {
  std::string key;
  const Parameter* parameter;
};

/// Empty if the config is wrong, or is a pipe, which reading would drain.
pipeline::Config config_if_readable(const std::string& name) {
  try {
    const bool is_readable = !std::filesystem::is_other(name);
    return is_readable ? pipeline::load_config(name) : pipeline::Config();
  } catch (const std::exception&) {
    return {};
  }
}

std::vector<Settable> settable_keys(const pipeline::Config& config) {
  std::vector<Settable> keys;
  const auto add = [&](const std::string& prefix, const ParameterTable& table) {
    for (const Parameter& key : table) keys.push_back({prefix + std::string(key.name), &key});
  };
  std::vector<std::pair<const stages::Stage*, std::string>>
      stages;  // each with its key by position
  const auto add_chain = [&](const std::string& prefix, const pipeline::Chain& chain) {
    for (std::size_t i = 0; i < chain.size(); ++i) {
      stages.emplace_back(chain[i].stage, fmt::format("{}chain.{}.", prefix, i));
    }
  };

  add("", pipeline::setting_keys());
  add("camera.", pipeline::camera_keys());
  add_chain("", config.chain);
  for (std::size_t i = 0; i < config.outputs.size(); ++i) {
    const std::string prefix = fmt::format("outputs.{}.", i);
    add(prefix, pipeline::output_keys());
    add_chain(prefix, config.outputs[i].chain);
  }
  for (const auto& use : stages) {
    const auto is_same = [&](const auto& other) { return other.first == use.first; };
    const bool occurs_once = std::count_if(stages.begin(), stages.end(), is_same) == 1;
    add(occurs_once ? fmt::format("{}.", use.first->name) : use.second, use.first->parameters);
  }
  return keys;
}

const OptionSyntax* find_option(const Syntax& command, std::string_view flag) {
  for (const OptionSyntax& option : command.options) {
    if (std::count(option.flags.begin(), option.flags.end(), flag) > 0) return &option;
  }
  return nullptr;
}

/// Reads a command line's words, and then completes the next.
class Completer {
 public:
  explicit Completer(const Syntax& program) : command_(&program) {}

  void read(const std::string& word) {
    if (std::exchange(awaited_, nullptr) != nullptr) return;
    if (word == "--") {
      options_ended_ = true;
    } else if (!options_ended_ && word.size() > 1 && word.starts_with('-')) {
      const OptionSyntax* option = find_option(*command_, word);
      if (option != nullptr && !option->value_name.empty()) awaited_ = option;
    } else if (const Syntax* command = find_command(word)) {
      command_ = command;
    } else {
      positionals_.push_back(word);
    }
  }

  Completion finish(std::string_view word) && {
    rest_ = word;
    if (awaited_ != nullptr) {
      offer_value(awaited_->value_name);
    } else if (!options_ended_ && word.starts_with('-')) {
      offer_option();
    } else if (!options_ended_ && positionals_.size() < command_->positionals.size()) {
      offer_value(command_->positionals[positionals_.size()]);
    } else if (command_->takes_inputs) {
      result_.paths = Completion::Paths::kFiles;
    } else if (positionals_.empty()) {
      for (const Syntax& command : command_->commands) offer(command.name, command.help);
    }
    return std::move(result_);
  }

 private:
  const Syntax* find_command(std::string_view name) const {
    for (const Syntax& command : command_->commands) {
      if (command.name == name) return &command;
    }
    return nullptr;
  }

  void offer(std::string_view word, std::string_view help = {}) {
    // A preset may have a stage's name.
    const auto is_same = [&](const auto& candidate) { return candidate.word == word; };
    if (word.starts_with(rest_) &&
        std::none_of(result_.candidates.begin(), result_.candidates.end(), is_same))
      result_.candidates.push_back({std::string(word), std::string(help)});
  }

  /// If the word goes on with `name=`, moves past that.
  bool keep_assignment(const std::string& name) {
    if (!rest_.starts_with(name + "=")) return false;
    result_.kept += name + "=";
    rest_.remove_prefix(name.size() + 1);
    return true;
  }

  void offer_option() {
    for (const OptionSyntax& option : command_->options) {
      for (const std::string& flag : option.flags) {
        if (flag.starts_with("--") && keep_assignment(flag)) return offer_value(option.value_name);
        offer(flag, option.help);
      }
    }
  }

  void offer_value(std::string_view name) {
    if (name == pipeline::value_name::kFile || name == pipeline::value_name::kPath) {
      result_.paths = Completion::Paths::kFiles;
    } else if (name == pipeline::value_name::kFolder) {
      result_.paths = Completion::Paths::kFolders;
    } else if (name == pipeline::value_name::kConfig) {
      offer_value(pipeline::value_name::kPreset);
      offer_value(pipeline::value_name::kStage);
      result_.paths = Completion::Paths::kFiles;
      result_.extensions = {"yaml", "yml", "json"};
    } else if (name == pipeline::value_name::kPreset) {
      for (const pipeline::Preset& preset : pipeline::all_presets())
        offer(preset.name, preset.summary());
    } else if (name == pipeline::value_name::kStage) {
      for (const stages::Stage& stage : stages::all_stages()) offer(stage.name, stage.summary);
    } else if (name == pipeline::value_name::kOverride) {
      offer_override();
    } else if (name.find('|') != std::string_view::npos) {
      for (const std::string_view choice : text::split(name, '|')) offer(choice);
    }
  }

  void offer_override() {
    const pipeline::Config config =
        positionals_.empty() ? pipeline::Config() : config_if_readable(positionals_[0]);
    for (const Settable& settable : settable_keys(config)) {
      if (keep_assignment(settable.key)) return offer_values_of(*settable.parameter);
      offer(settable.key + "=", settable.parameter->help);
    }
  }

  void offer_values_of(const Parameter& parameter) {
    for (const std::string_view choice : parameter.choices) offer(choice);
    if (parameter.type == ValueType::kPath) result_.paths = Completion::Paths::kFiles;
    if (parameter.type == ValueType::kFlag) offer_value("true|false");
  }

  const Syntax* command_;
  const OptionSyntax* awaited_ = nullptr;  ///< whose value comes next
  bool options_ended_ = false;
  std::vector<std::string> positionals_;
  std::string_view rest_;  ///< of the word, after what is kept
  Completion result_;
};

}  // namespace

std::string Completion::lines() const {
  constexpr std::array<std::string_view, 3> kPathsNames{"none", "folders", "files"};
  std::string text(kPathsNames[static_cast<int>(paths)]);
  for (const std::string& extension : extensions) text += " " + extension;
  text += "\n" + kept;
  for (const Candidate& each : candidates) text += fmt::format("\n{}\t{}", each.word, each.help);
  return text;
}

Completion complete(const Syntax& program, std::span<const std::string> words) {
  if (words.empty()) return {};
  Completer completer(program);
  for (const std::string& word : words.first(words.size() - 1)) completer.read(word);
  return std::move(completer).finish(words.back());
}

std::vector<std::string_view> shell_names() { return pipeline::names_of(kScripts); }

std::string_view completion_script(std::string_view shell) {
  return pipeline::find_named<Script>(kScripts, shell, "shell").text;
}

}  // namespace framepipe::cli
