#include "library/run.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <future>

#include "framepipe/version.h"
#include "library/public_types.h"
#include "pipeline/config/quantities.h"
#include "pipeline/stats.h"

namespace framepipe {
namespace {

class RecordRelay final : public RunObserver {
 public:
  explicit RecordRelay(const library::RecordHandler& on_record) : on_record_(on_record) {}

  void on_batch(int /*position*/, const std::string& input, const BatchRecord& record) override {
    if (on_record_) on_record_(batch_json(input, record));
  }

  void on_summary(int /*position*/, const Summary& summary) override {
    if (on_record_) on_record_(summary_json(summary));
  }

 private:
  const library::RecordHandler& on_record_;
};

Run prepare_run(const RunRequest& request) {
  if (request.inputs.empty()) throw UsageError("an input is needed");
  if (request.output && request.no_output) throw UsageError("output excludes no_output");
  library::check_timing(request.trim, request.fps);
  return {library::read_config(request.config, request.output),
          {.inputs = request.inputs,
           .output_folder = request.output_dir,
           .discard_output = request.no_output,
           .existing = request.existing,
           .trim = request.trim,
           .sequence_fps = request.fps}};
}

Run prepare_run(const RunArguments& line) {
  return {load_config(line.config, line.changes), line.run};
}

template <typename Request>
std::vector<RunResult> execute_request(const Request& request, const std::stop_token& stop,
                                       const library::RecordHandler& on_record) {
  const auto execute = [&] {
    RecordRelay relay(on_record);
    return prepare_run(request).execute(std::array<RunObserver*, 1>{&relay}, stop);
  };
  // On a thread of its own, so that the caller's current GPU stays as it is.
  const std::vector<Summary> summaries = std::async(std::launch::async, execute).get();
  std::vector<RunResult> results(summaries.size());
  std::transform(summaries.begin(), summaries.end(), results.begin(), library::to_result);
  return results;
}

std::vector<RunPart> parts_of(const Run& whole) {
  std::vector<RunPart> parts;
  for (int position = 0; position < std::ssize(whole.inputs()); ++position) {
    const InputName& input = whole.inputs()[position];
    parts.push_back({input.path, whole.options().output_folder / input.subfolder,
                     whole.expected_outputs(position), whole.is_done(position)});
  }
  return parts;
}

}  // namespace

std::vector<RunResult> run(const RunRequest& request) {
  return execute_request(request, request.stop, request.on_record);
}

std::vector<RunResult> library::run_command_line(const RunArguments& line,
                                                 const std::stop_token& stop,
                                                 const RecordHandler& on_record) {
  return execute_request(line, stop, on_record);
}

std::vector<RunPart> split_run(const RunRequest& request) { return parts_of(prepare_run(request)); }

std::vector<RunPart> library::split_command_line(const RunArguments& line) {
  return parts_of(prepare_run(line));
}

void check_config(const ConfigSource& config) { library::read_config(config); }

double parse_seconds(std::string_view time) {
  if (const std::optional<double> seconds = parse_time(time)) return *seconds;
  throw UsageError(fmt::format("'{}' is not a time, such as 12.5 or 1:02:03.5", time));
}

std::string_view version() { return FRAMEPIPE_VERSION; }

}  // namespace framepipe
