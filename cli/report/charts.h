#pragma once

#include <span>
#include <string>

#include "pipeline/engine/throughput.h"

/// The report's charts. Each function returns HTML: a heading, a line of explanation and an inline
/// SVG. `batches` must not be empty.
namespace framepipe::cli {

std::string throughput_chart(const pipeline::BatchHistory& batches);
std::string busy_chart(const pipeline::BusyTimes& busy, std::int64_t frames);
std::string timeline_chart(std::span<const pipeline::BatchRecord> batches);

}  // namespace framepipe::cli
