#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <map>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "cli/commands.h"
#include "cli/interrupts.h"
#include "cli/report/report.h"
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
  explicit StatsFile(pipeline::RecordFile& file) : file_(file) {}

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

  pipeline::RecordFile& file_;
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
  pipeline::Run run(pipeline::load_config(line.config, line.changes), line.run);
  const std::stop_token stop = watch_for_interrupts();
  console.stop_with(stop);

  // These are created now, so that a wrong path is known before the work.
  std::map<pipeline::RecordKind, pipeline::RecordFile> files;
  for (const auto& [kind, path] : line.run.record_files)
    files.try_emplace(kind, path, kind, line.run.overwrites(), stop);

  Progress progress(console, static_cast<int>(run.inputs().size()));
  std::vector<pipeline::RunObserver*> observers{&progress};
  std::optional<StatsFile> stats;
  if (const auto file = files.find(pipeline::RecordKind::kStats); file != files.end())
    observers.push_back(&stats.emplace(file->second));
  std::optional<Report> report;
  if (const auto file = files.find(pipeline::RecordKind::kReport); file != files.end())
    observers.push_back(&report.emplace(file->second, run));

  const std::vector<pipeline::Summary> summaries = run.execute(observers, stop);
  console.set_status({});
  log_closing(summaries, clock.seconds());
  if (report) {
    // The report opens the inputs again, which would repeat their warnings.
    log::set_level(log::Level::kError);
    report->write(summaries);
  }
  const bool is_cut_short = std::any_of(
      files.begin(), files.end(), [](const auto& file) { return file.second.is_cut_short(); });
  const int status = is_cut_short ? pipeline::signal_exit_status(interrupting_signal())
                                  : pipeline::exit_status(summaries, interrupting_signal(),
                                                          stats && stats->has_failed());
  if (should_skip_teardown(summaries)) std::_Exit(status);
  return status;
}

}  // namespace framepipe::cli
