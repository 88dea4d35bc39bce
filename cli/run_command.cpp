#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "cli/closing.h"
#include "cli/commands.h"
#include "cli/interrupts.h"
#include "cli/progress.h"
#include "cli/report/report.h"
#include "cli/stats_file.h"

namespace framepipe::cli {
namespace {

int exit_status(std::span<const Summary> summaries) {
  const auto any_is = [&](RunStatus status) {
    return std::any_of(summaries.begin(), summaries.end(),
                       [&](const Summary& summary) { return summary.status == status; });
  };
  if (any_is(RunStatus::kInterrupted)) return interrupted_status();
  if (summaries.size() == 1 && summaries.front().is_usage_error()) return kExitUsage;
  if (any_is(RunStatus::kFailed)) return kExitFailed;
  return any_is(RunStatus::kDamaged) ? kExitDamaged : kExitDone;
}

/// Freeing a GPU's memory and decoders one by one takes tenths of a second, and the end of the
/// process frees them all at once. But a profiler saves its data in the exit handlers.
bool should_skip_teardown(std::span<const Summary> summaries) {
  const auto used_gpu = [](const Summary& summary) { return summary.backend == Backend::kCuda; };
  const bool is_profiled = std::getenv("CUDA_INJECTION64_PATH") != nullptr;
  return !is_profiled && std::any_of(summaries.begin(), summaries.end(), used_gpu);
}

}  // namespace

int run_command(const CommandLine& line, Console& console) {
  // A closed pipe or a size limit is then a failed write, which cleans up after itself.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  const Stopwatch clock;
  RunOptions options = line.run;
  if (line.stats_path) options.extra_files["--stats"] = *line.stats_path;
  if (line.report_path) options.extra_files["--report"] = *line.report_path;
  Run run(load_config(line.config, line.changes), options);

  Progress progress(console, static_cast<int>(run.inputs().size()));
  std::vector<RunObserver*> observers{&progress};
  std::optional<StatsFile> stats;
  if (line.stats_path) observers.push_back(&stats.emplace(*line.stats_path));

  std::optional<Report> report;
  if (line.report_path) observers.push_back(&report.emplace(*line.report_path, run));

  const std::vector<Summary> summaries = run.execute(observers, watch_for_interrupts());
  console.set_status({});
  log_closing(summaries, clock.seconds());
  if (report) {
    // It opens inputs again, and their warnings have been given.
    log::set_level(log::Level::kError);
    report->write(summaries);
  }
  const int status = stats && stats->has_failed() ? kExitFailed : exit_status(summaries);
  if (should_skip_teardown(summaries)) std::_Exit(status);
  return status;
}

}  // namespace framepipe::cli
