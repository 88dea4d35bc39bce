#pragma once

#include <span>

#include "pipeline/summary.h"

namespace framepipe::cli {

/// Logs the tables that end a run that took `seconds`.
void log_closing(std::span<const Summary> summaries, double seconds);

}  // namespace framepipe::cli
