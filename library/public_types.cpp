#include "library/public_types.h"

#include <fmt/core.h>
#include <algorithm>
#include <utility>
#include "framepipe/error.h"
#include "pipeline/config/arguments.h"
#include "pipeline/config/keys.h"
#include "pipeline/stats.h"

namespace framepipe::library {

pipeline::Config read_config(const ConfigSource& source, std::optional<std::string> output_path) {
  pipeline::ConfigChanges changes{.added_stages = source.add,
                                  .output_path = std::move(output_path)};
  for (const std::string& assignment : source.set) {
    changes.overrides.push_back(pipeline::parse_override(assignment));
  }
  if (!source.text) return pipeline::load_config(source.name, changes);
  const bool has_lines = source.text->find('\n') != std::string::npos;
  return pipeline::parse_config(*source.text, {.name = source.name, .has_lines = has_lines},
                                changes);
}

pipeline::Config read_config_without_outputs(const ConfigSource& source) {
  pipeline::Config config = read_config(source);
  config.outputs = {{.level_sigmas = pipeline::check_chain(config.chain)}};
  return config;
}

void check_timing(const Trim& trim, double fps) {
  const auto check = [](std::string_view name, std::optional<double> value) {
    if (value)
      pipeline::read_value(fmt::format("{}", *value), "the request",
                           pipeline::key_named(pipeline::input_keys(), name));
  };
  check("fps", fps);
  check("start", trim.start_seconds);
  check("duration", trim.duration_seconds);
  check("frames", trim.frames);
}

RunResult to_result(const pipeline::Summary& summary) {
  RunResult result{.input = summary.input,
                   .status = summary.status,
                   .error = summary.error_naming_input(),
                   .failure = summary.failure,
                   .frames = summary.frames,
                   .seconds = summary.seconds,
                   .json = pipeline::summary_json(summary)};
  for (const pipeline::OutputSummary& output : summary.outputs)
    result.outputs.emplace_back(output.path);
  return result;
}

FrameFormat frame_format_of(const ArrayFormat& format) {
  if (std::min(format.width, format.height) < 1 ||
      std::max(format.width, format.height) > kMaxFrameSide) {
    throw UsageError(fmt::format("the frames are {}x{}, and a side must be from 1 to {}",
                                 format.width, format.height, kMaxFrameSide));
  }
  if (format.channels != 1 && format.channels != 3) {
    throw UsageError(fmt::format("the frames have {} channels, not 1 or 3", format.channels));
  }
  if (format.type == SampleType::kF32) throw UsageError("the frames must be uint8 or uint16");
  if (format.type == SampleType::kU8 ? format.depth != 8 : format.depth < 9 || format.depth > 16) {
    throw UsageError(
        fmt::format("depth must be 8 for uint8 and from 9 to 16 for uint16, not {}", format.depth));
  }
  const bool is_rgb = format.channels == 3;
  return {.width = format.width,
          .height = format.height,
          .model = is_rgb ? ColorModel::kRgb : ColorModel::kGray,
          .depth = format.depth,
          .layout = is_rgb ? Layout::kPacked : Layout::kPlanar,
          .color = {.matrix = is_rgb ? ColorTags::kRgbMatrix : ColorTags::kUnspecified,
                    .full_range = true}};
}

ArrayFormat array_format_of(const FrameFormat& format, std::optional<int> gpu) {
  if (format.model == ColorModel::kYuv || format.has_alpha) {
    throw UsageError(fmt::format(
        "the chain ends in {}, and an array holds only grey or RGB; end it with gray, or with "
        "format to rgb24",
        format.pixel_format_name()));
  }
  return {format.width,          format.height,
          format.color_planes(), format.plane_shape(0).type,
          format.depth,          gpu};
}

Plane plane_of(const ArrayView& view, const ArrayFormat& format, std::string_view role) {
  Plane plane =
      packed_at(static_cast<std::byte*>(view.data),
                {format.width * format.channels, format.height, format.type}, view.frames);
  if (view.row_stride != 0) plane.pitch = view.row_stride;
  plane.frame_stride = view.frame_stride != 0 ? view.frame_stride : plane.pitch * plane.height;

  if (view.frames < 0 || (view.frames > 0 && view.data == nullptr)) {
    throw UsageError(fmt::format("{} has no memory for {} frames", role, view.frames));
  }
  if (plane.pitch < plane.row_bytes() ||
      plane.frame_stride < plane.pitch * (plane.height - 1) + plane.row_bytes()) {
    throw UsageError(fmt::format("the strides of {} make its rows or frames overlap", role));
  }
  const auto address = reinterpret_cast<std::intptr_t>(view.data);
  if ((address | plane.pitch | plane.frame_stride) % size_of(format.type) != 0) {
    throw UsageError(fmt::format("{} is not aligned to the size of its samples", role));
  }
  return plane;
}

}  // namespace framepipe::library
