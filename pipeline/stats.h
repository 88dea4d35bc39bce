#pragma once

#include <string>

#include "pipeline/summary.h"

/// The throughput records: each is one line of JSON, with no line end.
namespace framepipe::pipeline {

std::string batch_json(const std::string& input, const BatchRecord& record);
std::string summary_json(const Summary& summary);

}  // namespace framepipe::pipeline
