#pragma once

#include <span>
#include <string>

#include "cli/table.h"
#include "pipeline/summary.h"

namespace framepipe::cli {

/// One input's summary, as labels and values.
TableRows summary_rows(const Summary& summary);

/// A heading, then a row for each input.
TableRows input_rows(std::span<const Summary> summaries);

/// Logs the tables that end a run that took `seconds`.
void log_closing(std::span<const Summary> summaries, double seconds);

}  // namespace framepipe::cli
