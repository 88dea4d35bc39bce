#include "pipeline/config/names.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "core/text.h"

namespace framepipe::pipeline {
namespace {

constexpr std::size_t kLongestName = 60;

/// What FFmpeg, OpenCV or everyday speech calls a thing, and then what framepipe does.
constexpr std::pair<std::string_view, std::string_view> kOtherNames[] = {
    {"blur", "gaussian"},     {"gblur", "gaussian"},     {"smooth", "gaussian"},
    {"boxblur", "box"},       {"scale", "resize"},       {"downscale", "resize"},
    {"upscale", "resize"},    {"size", "resize"},        {"sharpen", "unsharp"},
    {"histeq", "equalize"},   {"contrast", "clahe"},     {"greyscale", "gray"},
    {"grayscale", "gray"},    {"monochrome", "gray"},    {"lut3d", "lut"},
    {"grade", "lut"},         {"hqdn3d", "denoise"},     {"nlmeans", "denoise"},
    {"wavelet", "dwt"},       {"tile", "mosaic"},        {"w", "width"},
    {"h", "height"},          {"radius", "sigma"},       {"strength", "amount"},
    {"amount", "strength"},   {"clip_limit", "clip"},    {"interval", "every"},
    {"filters", "chain"},     {"stages", "chain"},       {"file", "path"},
    {"filename", "path"},     {"path", "file"},          {"encoder", "codec"},
    {"vcodec", "codec"},      {"acodec", "audio_codec"}, {"pix_fmt", "pixel_format"},
    {"keyint", "gop"},        {"gpu", "cuda"},           {"gpu", "device"},
    {"gps", "location"},      {"position", "location"},  {"sound", "audio"},
    {"deshake", "stabilize"}, {"vidstab", "stabilize"},  {"smoothing", "smooth"},
    {"telemetry", "data"},    {"srt", "sidecar"}};

/// Letters that are added, left out, replaced or swapped with a neighbour.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  for (std::size_t i = 0; i < from.size(); ++i) {
    const std::vector<std::size_t> two_above = std::exchange(above, row);
    row[0] = i + 1;
    for (std::size_t j = 0; j < to.size(); ++j) {
      row[j + 1] = std::min({above[j] + (from[i] == to[j] ? 0 : 1), above[j + 1] + 1, row[j] + 1});
      if (i > 0 && j > 0 && from[i] == to[j - 1] && from[i - 1] == to[j])
        row[j + 1] = std::min(row[j + 1], two_above[j - 1] + 1);
    }
  }
  return row.back();
}

bool is_among(std::string_view name, std::span<const std::string_view> known) {
  return std::find(known.begin(), known.end(), name) != known.end();
}

}  // namespace

std::string canonical_name(std::string_view name) {
  std::string canonical = text::lower_case(text::trimmed(name));
  std::replace(canonical.begin(), canonical.end(), '-', '_');
  return canonical;
}

std::optional<std::string_view> nearest_name(std::string_view name,
                                             std::span<const std::string_view> known) {
  const std::string wanted = canonical_name(name.substr(0, kLongestName));
  if (const auto same = std::find(known.begin(), known.end(), wanted); same != known.end())
    return *same;
  for (const auto& [other, ours] : kOtherNames)
    if (other == wanted && is_among(ours, known)) return ours;

  constexpr std::size_t kShortestStart = 3;
  std::optional<std::string_view> nearest;
  std::size_t too_far = wanted.size() < 3 ? 0 : wanted.size() < 7 ? 2 : 3;
  for (const std::string_view each : known) {
    const bool is_start = wanted.size() >= kShortestStart && each.starts_with(wanted);
    const std::size_t distance = is_start ? 1 : edit_distance(wanted, each);
    if (distance >= too_far) continue;
    nearest = each;
    too_far = distance;
  }
  return nearest;
}

std::string unknown_name(std::string_view what, std::string_view name,
                         std::span<const std::string_view> known) {
  name = name.substr(0, kLongestName);
  if (known.empty()) return fmt::format("unknown {} '{}': there are none", what, name);
  // YAML reads `height:48` and `height=48` as one word.
  const std::string start = canonical_name(name.substr(0, name.find_first_of(":=")));
  std::string hint;
  if (is_among(start, known) && name.find_first_of(":=") != std::string_view::npos) {
    hint = fmt::format("; in YAML, write '{}: ', with the space", start);
  } else if (const std::optional<std::string_view> nearest = nearest_name(name, known)) {
    hint = fmt::format("; the nearest is '{}'", *nearest);
  }
  return fmt::format("unknown {} '{}'{} (allowed: {})", what, name, hint, text::join(known));
}

}  // namespace framepipe::pipeline
