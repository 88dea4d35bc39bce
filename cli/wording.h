#pragma once

#include <string>
#include <string_view>

#include "pipeline/summary.h"

/// Phrases that several commands print.
namespace framepipe::cli {

/// `0:07`, `1:02:03`.
std::string format_clock(double seconds);

/// `cuda (NVIDIA H100), 3 streams of 8 frames`.
std::string describe_backend(Backend backend, std::string_view device, BatchSizes sizes);

/// What set a run's pace, and what would lift that.
std::string describe_limit(const Summary& summary);

}  // namespace framepipe::cli
