#pragma once

#include "core/plane.h"
#include "framepipe/array.h"
#include "framepipe/run.h"
#include "pipeline/run.h"

/// Converts between the public API's types and the pipeline's. What the other side cannot hold is a
/// UsageError.
namespace framepipe::library {

pipeline::Config read_config(const ConfigSource& source,
                             std::optional<std::string> output_path = {});

/// Replaces the config's outputs with a single one that takes the shared chain's result.
pipeline::Config read_config_without_outputs(const ConfigSource& source);

/// Refuses the values that `--start`, `--duration`, `--frames` and `--fps` would refuse.
void check_timing(const Trim& trim, double fps);

/// Empty if the caller left a request's `fps` at its default.
inline std::optional<double> chosen_fps(double fps) {
  return fps != kDefaultFps ? std::optional(fps) : std::nullopt;
}

RunResult to_result(const pipeline::Summary& summary);

/// RGB stays interleaved, as the array has it.
FrameFormat frame_format_of(const ArrayFormat& format);

ArrayFormat array_format_of(const FrameFormat& format, std::optional<int> gpu);

/// `role` names the array in messages.
Plane plane_of(const ArrayView& view, const ArrayFormat& format, std::string_view role);

}  // namespace framepipe::library
