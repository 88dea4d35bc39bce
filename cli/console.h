#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>

#include "core/stopwatch.h"
#include "core/stream_writer.h"
#include "pipeline/summary.h"

/// What the program shows: log lines, progress, and the tables that end a run.
namespace framepipe::cli {

/// Writes `text` and a line end to standard output. Throws an Error if that fails.
void print(std::string_view text);

/// Owns standard error while it lives, and scrolls the log's lines above one line of status.
class Console {
 public:
  Console();
  ~Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;

  /// The width that a status may have; 0 unless standard error is a terminal that can redraw a
  /// line.
  static int columns();

  /// Replaces the status, which is ASCII. An empty one clears it.
  void set_status(std::string status);

  /// From now on, `stop` ends any wait for a reader of standard error.
  void stop_with(std::stop_token stop);

 private:
  void redraw(std::string_view above, std::string status);

  std::mutex mutex_;
  StreamWriter writer_;
  std::string status_;
};

/// Shows how a run is going: a bar on a terminal, each failure as it happens, and with `-v` a line
/// for each batch.
class Progress final : public pipeline::RunObserver {
 public:
  Progress(Console& console, int inputs) : console_(console), inputs_(inputs) {}
  ~Progress() override { console_.set_status({}); }

  void on_start(int position, const media::Recording& recording) override;
  void on_batch(int position, const std::string& input,
                const pipeline::BatchRecord& record) override;
  void on_summary(int position, const pipeline::Summary& summary) override;

 private:
  struct InFlight {
    std::int64_t frames = 0;
    std::int64_t expected = 0;  ///< 0 if unknown
  };

  void draw_bar();

  /// The part of the whole run that is done, from 0 to 1; empty if that is not known.
  std::optional<double> share_done() const;

  Console& console_;
  int inputs_;
  int finished_ = 0;
  int skipped_ = 0;
  std::int64_t frames_ = 0;
  std::map<int, InFlight> in_flight_;
  Stopwatch clock_;
  double next_draw_seconds_ = 0;
};

/// Logs the tables that end a run that took `seconds`.
void log_closing(std::span<const pipeline::Summary> summaries, double seconds);

/// `0:07`, `1:02:03`.
std::string format_clock(double seconds);

}  // namespace framepipe::cli
