#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "cli/console.h"
#include "pipeline/summary.h"

namespace framepipe::cli {

/// Keeps the user told during a run: a bar on a terminal, each failure as it happens, and with
/// `-v` a line for each batch.
class Progress final : public RunObserver {
 public:
  Progress(Console& console, int inputs) : console_(console), inputs_(inputs) {}
  ~Progress() override { console_.set_status({}); }

  void on_start(int position, const Recording& recording) override;
  void on_batch(int position, const std::string& input, const BatchRecord& record) override;
  void on_summary(int position, const Summary& summary) override;

 private:
  struct InFlight {
    std::int64_t frames = 0;
    std::int64_t expected = 0;  ///< 0 if unknown
  };

  void draw_bar();

  /// Of the whole run; empty if it cannot be told.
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

}  // namespace framepipe::cli
