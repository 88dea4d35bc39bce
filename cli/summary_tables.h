#pragma once

#include <span>

#include "cli/table.h"
#include "pipeline/summary.h"

/// What both the terminal and the report show of a run.
namespace framepipe::cli {

/// One input's summary, as labels and values.
TableRows summary_rows(const Summary& summary);

/// A heading, then a row for each input.
TableRows input_rows(std::span<const Summary> summaries);

}  // namespace framepipe::cli
