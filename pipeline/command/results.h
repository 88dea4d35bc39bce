#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/table.h"
#include "pipeline/summary.h"

/// How a command reports a run: in phrases, in tables and by its exit status. The program's
/// terminal output, its HTML report and `framepipe-ray` all use these.
namespace framepipe::pipeline {

/// `cuda (NVIDIA H100), 3 streams of 8 frames`.
std::string describe_backend(Backend backend, std::string_view device, BatchSizes sizes);

/// The step that limited a run's speed, and how to go faster.
std::string describe_limit(const Summary& summary);

/// `3 inputs: 2 ok, 1 failed; 60 frames in 2.00 s, 30.0 fps`, for a run that took `seconds`.
std::string describe_totals(std::span<const Summary> summaries, double seconds);

/// One input's summary, as labels and values.
TableRows summary_rows(const Summary& summary);

/// A heading, then a row for each input. `with_backend` adds a column for a cluster, whose nodes
/// may differ in their back end.
TableRows input_rows(std::span<const Summary> summaries, bool with_backend = false);

inline constexpr int kExitDone = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitUsage = 2;
inline constexpr int kExitDamaged = 3;

/// The exit status of a command that a signal ended, as shells give it.
constexpr int signal_exit_status(int signal) { return 128 + signal; }

/// The exit status of a run. `signal` is the one that asked it to stop, or 0 if none did.
/// `stats_failed` says that the file of `--stats` could not be written.
int exit_status(std::span<const Summary> summaries, int signal, bool stats_failed);

}  // namespace framepipe::pipeline
