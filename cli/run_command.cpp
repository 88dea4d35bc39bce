#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/commands.h"
#include "cli/interrupts.h"
#include "cli/report/report.h"
#include "cli/text_file.h"
#include "core/log.h"
#include "framepipe/error.h"
#include "pipeline/command/results.h"
#include "pipeline/stats.h"

namespace framepipe::cli {
namespace {

/// The file of `--stats`. A record that cannot be written is no reason to lose the footage, so the
/// run goes on.
class StatsFile final : public pipeline::RunObserver {
 public:
  explicit StatsFile(const std::filesystem::path& path) : file_(path) {}

  bool has_failed() const { return has_failed_; }

  void on_batch(int /*position*/, const std::string& input,
                const pipeline::BatchRecord& record) override {
    write_line(pipeline::batch_json(input, record));
  }

  void on_summary(int /*position*/, const pipeline::Summary& summary) override {
    write_line(pipeline::summary_json(summary));
  }

 private:
  void write_line(const std::string& line) {
    try {
      if (!has_failed_) file_.write(line + "\n");
    } catch (const Error& error) {
      has_failed_ = true;
      log::error("{}", error.what());
    }
  }

  TextFile file_;
  bool has_failed_ = false;
};

/// Freeing a GPU's memory and decoders one by one takes tenths of a second, and the end of the
/// process frees them all at once. But a profiler saves its data in the exit handlers.
bool should_skip_teardown(std::span<const pipeline::Summary> summaries) {
  const auto used_gpu = [](const pipeline::Summary& summary) {
    return summary.backend == Backend::kCuda;
  };
  const bool is_profiled = std::getenv("CUDA_INJECTION64_PATH") != nullptr;
  return !is_profiled && std::any_of(summaries.begin(), summaries.end(), used_gpu);
}

}  // namespace

int run_command(const CommandLine& line, Console& console) {
  // A closed pipe or a size limit is then a failed write, which cleans up after itself.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  const Stopwatch clock;
  pipeline::RunOptions options = line.run;
  if (line.stats_path) options.extra_files["--stats"] = *line.stats_path;
  if (line.report_path) options.extra_files["--report"] = *line.report_path;
  pipeline::Run run(pipeline::load_config(line.config, line.changes), options);

  Progress progress(console, static_cast<int>(run.inputs().size()));
  std::vector<pipeline::RunObserver*> observers{&progress};
  std::optional<StatsFile> stats;
  if (line.stats_path) observers.push_back(&stats.emplace(*line.stats_path));

  std::optional<Report> report;
  if (line.report_path) observers.push_back(&report.emplace(*line.report_path, run));

  const std::vector<pipeline::Summary> summaries = run.execute(observers, watch_for_interrupts());
  console.set_status({});
  log_closing(summaries, clock.seconds());
  if (report) {
    // The report opens the inputs again, which would repeat their warnings.
    log::set_level(log::Level::kError);
    report->write(summaries);
  }
  const int status =
      pipeline::exit_status(summaries, interrupting_signal(), stats && stats->has_failed());
  if (should_skip_teardown(summaries)) std::_Exit(status);
  return status;
}

}  // namespace framepipe::cli
