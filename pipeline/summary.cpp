#include "pipeline/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace framepipe::pipeline {

std::string_view status_name(RunStatus status) {
  constexpr std::array<std::string_view, 5> kNames{"ok", "damaged", "failed", "skipped",
                                                   "interrupted"};
  return kNames[static_cast<int>(status)];
}

std::string_view backend_name(Backend backend) {
  return backend == Backend::kCuda ? "cuda" : "cpu";
}

std::optional<std::string> Summary::error_naming_input() const {
  if (!error || error->find(input) != std::string::npos) return error;
  return input + ": " + *error;
}

bool Summary::is_usage_error() const {
  try {
    if (failure) std::rethrow_exception(failure);
  } catch (const std::exception& cause) {
    return dynamic_cast<const UsageError*>(&cause) != nullptr;
  }
  return false;
}

std::string Summary::advice() const {
  const std::string limit = busy.bottleneck();
  const bool on_gpu = backend == Backend::kCuda;
  if (limit == "encode") {
    const auto uses = [&](std::string_view name) {
      return std::any_of(outputs.begin(), outputs.end(), [&](const auto& output) {
        return output.encoder.find(name) != std::string::npos;
      });
    };
    if (on_gpu && uses("_framepipe") && !uses("x26"))
      return "a faster GPU, more --max-memory, or fewer or smaller outputs";
    if (!uses("x26")) return "a faster disk, more cores, or fewer or smaller outputs";
    return "a faster preset (--set outputs.0.preset=ultrafast), codec: mjpeg, or more cores";
  }
  if (limit == "decode") {
    if (decoded_by_nvdec) return "a GPU with more decode engines, or more --max-memory";
    if (decoded_on_device) return "a faster disk, or more cores";
    return on_gpu ? "more cores, or a stream that NVDEC can take" : "a GPU, or more cores";
  }
  if (limit == "compute") {
    const auto slowest =
        std::max_element(busy.stages.begin(), busy.stages.end(),
                         [](const StageTime& a, const StageTime& b) { return a.ms < b.ms; });
    return fmt::format("{}, or less work in {}, the slowest stage",
                       on_gpu ? "an early resize" : "a GPU, more cores", slowest->name);
  }
  if (limit == "download")
    return "fewer or smaller outputs, or codec: mjpeg, which the GPU encodes";
  return on_gpu && !decoded_on_device ? "--decoder nvdec, which needs no upload" : "faster memory";
}

}  // namespace framepipe::pipeline
