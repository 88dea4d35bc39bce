#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "pipeline/files/claims.h"
#include "pipeline/files/record_file.h"
#include "pipeline/plan.h"
#include "pipeline/summary.h"

namespace framepipe::pipeline {

struct RunOptions {
  std::vector<std::string> inputs;  ///< files, folders, sequence patterns, or `-`
  std::filesystem::path output_folder;
  bool discard_output = false;
  ExistingOutputs existing = ExistingOutputs::kRefuse;
  Trim trim;
  std::optional<double> sequence_fps;
  /// Those that the caller writes beside the outputs. The run only checks them.
  std::map<RecordKind, std::filesystem::path> record_files;
  /// If set, takes each level of the config's first output, and no file is written. `stop` says
  /// that the input has failed or was interrupted, and must end any wait in the sink.
  std::function<std::unique_ptr<encode::Sink>(const encode::SinkSetup&, int level,
                                              const std::stop_token& stop)>
      make_sink;

  bool overwrites() const { return existing == ExistingOutputs::kOverwrite; }

  decode::InputOptions for_input(const InputName& input, const Settings& settings,
                                 std::stop_token stop = {}) const {
    return {input.path, sequence_fps, trim, std::move(stop), settings.live};
  }
};

/// A config applied to any number of inputs.
class Run {
 public:
  /// Finds the inputs and names their outputs. Throws a UsageError if one is an address or an
  /// input, is another's too, or exists when it may not. Changes nothing on disk.
  Run(Config config, RunOptions options);

  const Config& config() const { return config_; }
  const RunOptions& options() const { return options_; }
  const std::vector<InputName>& inputs() const { return inputs_; }

  /// What is to be written for the input at `position`, as far as its name tells.
  const std::vector<std::filesystem::path>& expected_outputs(int position) const {
    return expected_outputs_[position];
  }

  /// True if each of the input's outputs exists, and is to be kept.
  bool is_done(int position) const {
    return expected_outputs_[position].empty() && !options_.discard_output;
  }

  /// How to open the input at `position`.
  decode::InputOptions input_options(int position, std::stop_token stop = {}) const;

  /// What is to be written for the input at `position`, now that it is open. Throws as the
  /// constructor does.
  std::vector<Target> claim_targets(int position, const media::Recording& recording);

  /// Says so, once for the run, if the plan would choose among the frames of a single photo.
  void hint_at_sequence(const Plan& plan, const media::Recording& recording);

  /// Processes every input, and returns their summaries in order. One's failure is in its summary,
  /// and does not stop the rest. Call once. The devices and their memory are freed only with the
  /// Run, so that a program that is about to exit need not wait for that.
  std::vector<Summary> execute(std::span<RunObserver* const> observers = {},
                               const std::stop_token& stop = {});

 private:
  class Execution;

  /// An input and its plan, which refers to it.
  struct PlannedInput {
    std::unique_ptr<decode::Input> input;
    std::unique_ptr<Plan> plan;
  };

  std::vector<Target> claim_names(int position, bool is_photo);

  Config config_;
  RunOptions options_;
  std::vector<InputName> inputs_;
  PathClaims claims_;
  std::vector<std::vector<std::filesystem::path>> expected_outputs_;
  std::once_flag sequence_hint_;
  std::vector<Worker> workers_;
  /// Each worker's last input. It is kept so that `execute` need not wait while it is freed.
  std::vector<PlannedInput> last_inputs_;
};

}  // namespace framepipe::pipeline
