#include "library/run.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <future>

#include "core/address.h"
#include "encode/network/protocols.h"
#include "framepipe/version.h"
#include "library/public_types.h"
#include "pipeline/config/quantities.h"
#include "pipeline/stats.h"

namespace framepipe::library {
namespace {

class RecordRelay final : public pipeline::RunObserver {
 public:
  explicit RecordRelay(const RecordHandler& on_record) : on_record_(on_record) {}

  void on_batch(int /*position*/, const std::string& input,
                const pipeline::BatchRecord& record) override {
    if (on_record_) on_record_(pipeline::batch_json(input, record));
  }

  void on_summary(int /*position*/, const pipeline::Summary& summary) override {
    if (on_record_) on_record_(pipeline::summary_json(summary));
  }

 private:
  const RecordHandler& on_record_;
};

pipeline::Run prepare_run(const RunRequest& request) {
  if (request.inputs.empty()) throw UsageError("an input is needed");
  if (request.output && request.no_output) throw UsageError("output excludes no_output");
  check_timing(request.trim, request.fps);
  return {read_config(request.config, request.output),
          {.inputs = request.inputs,
           .output_folder = request.output_dir,
           .discard_output = request.no_output,
           .existing = request.existing,
           .trim = request.trim,
           .sequence_fps = chosen_fps(request.fps)}};
}

pipeline::Run prepare_run(const pipeline::RunArguments& line) {
  return {pipeline::load_config(line.config, line.changes), line.run};
}

template <typename Request>
std::vector<RunResult> execute_request(const Request& request, const std::stop_token& stop,
                                       const RecordHandler& on_record) {
  const auto execute = [&] {
    RecordRelay relay(on_record);
    return prepare_run(request).execute(std::array<pipeline::RunObserver*, 1>{&relay}, stop);
  };
  // On a thread of its own, so that the caller's current GPU stays as it is.
  const std::vector<pipeline::Summary> summaries = std::async(std::launch::async, execute).get();
  std::vector<RunResult> results(summaries.size());
  std::transform(summaries.begin(), summaries.end(), results.begin(), to_result);
  return results;
}

std::vector<RunPart> parts_of(const pipeline::Run& whole) {
  std::vector<RunPart> parts;
  for (int position = 0; position < std::ssize(whole.inputs()); ++position) {
    const pipeline::InputName& input = whole.inputs()[position];
    parts.push_back({input.path, whole.options().output_folder / input.subfolder,
                     whole.expected_outputs(position), whole.is_done(position)});
  }
  return parts;
}

}  // namespace

std::vector<RunResult> run_command_line(const pipeline::RunArguments& line,
                                        const std::stop_token& stop,
                                        const RecordHandler& on_record) {
  return execute_request(line, stop, on_record);
}

std::vector<RunPart> split_command_line(const pipeline::RunArguments& line) {
  const pipeline::Run whole = prepare_run(line);
  // Its workers run at once, and start an input again if one of them dies.
  for (const pipeline::OutputConfig& output : whole.config().outputs) {
    if (!output.path || !encode::is_output_address(*output.path)) continue;
    throw UsageError(fmt::format("{} is an address, and a cluster writes only to files",
                                 shown_name(*output.path)));
  }
  return parts_of(whole);
}

}  // namespace framepipe::library

namespace framepipe {

std::vector<RunResult> run(const RunRequest& request) {
  return library::execute_request(request, request.stop, request.on_record);
}

std::vector<RunPart> split_run(const RunRequest& request) {
  return library::parts_of(library::prepare_run(request));
}

void check_config(const ConfigSource& config) { library::read_config(config); }

double parse_seconds(std::string_view time) {
  if (const std::optional<double> seconds = pipeline::parse_time(time)) return *seconds;
  throw UsageError(fmt::format("'{}' is not a time, such as 12.5 or 1:02:03.5", time));
}

std::string_view version() { return FRAMEPIPE_VERSION; }

}  // namespace framepipe
