#pragma once

#include <cstdint>
#include <exception>
#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "framepipe/export.h"
#include "framepipe/options.h"
#include "framepipe/status.h"

namespace framepipe {

/// What `framepipe run` takes.
struct RunRequest {
  ConfigSource config;
  std::vector<std::string> inputs;    ///< files, folders, sequence patterns or addresses
  std::optional<std::string> output;  ///< the path or address of the only output
  std::filesystem::path output_dir;
  bool no_output = false;
  ExistingOutputs existing = ExistingOutputs::kRefuse;
  Trim trim;
  double fps = kDefaultFps;

  /// Stopping it ends the run as an interrupt does.
  std::stop_token stop;
  /// Gets each line that `--stats` would, from any thread, but one at a time. It must not throw.
  std::function<void(std::string_view json)> on_record;
};

/// What became of one input.
struct RunResult {
  std::string input;
  RunStatus status = RunStatus::kOk;
  std::optional<std::string> error;  ///< why it failed or how it is damaged, naming the input
  std::exception_ptr failure;        ///< what made it fail, to rethrow
  std::int64_t frames = 0;
  double seconds = 0;
  std::vector<std::filesystem::path> outputs;
  std::string json;  ///< the whole summary, as `--stats` writes it
};

/// Processes every input, and returns their results in order. One's failure is in its result, and
/// does not stop the rest. Throws, before any work, if the request itself is wrong.
FRAMEPIPE_API std::vector<RunResult> run(const RunRequest& request);

/// One input of a request. The same request with only this input and folder writes the same outputs
/// for it.
struct RunPart {
  std::string input;
  std::filesystem::path output_dir;
  /// The files that it would write: for a video's images, their CSV. None if all are skipped.
  std::vector<std::filesystem::path> outputs;
  bool is_done = false;  ///< all its outputs exist, and are to be skipped
};

/// Checks a request as `run` does, and lists its inputs, to share out among processes. Writes
/// nothing.
FRAMEPIPE_API std::vector<RunPart> split_run(const RunRequest& request);

/// Throws a UsageError for all that is wrong with a config whatever the input.
FRAMEPIPE_API void check_config(const ConfigSource& config);

/// Reads seconds from `12.5` or `1:02:03.5`, as the command line does. Throws a UsageError.
FRAMEPIPE_API double parse_seconds(std::string_view time);

}  // namespace framepipe
