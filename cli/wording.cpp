#include "cli/wording.h"

#include <fmt/core.h>

#include <cmath>

namespace framepipe::cli {

std::string format_clock(double seconds) {
  const long long whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string describe_backend(Backend backend, std::string_view device, BatchSizes sizes) {
  return fmt::format("{} ({}), {}", backend_name(backend), device, describe_sizes(sizes));
}

std::string describe_limit(const Summary& summary) {
  return fmt::format("{}; to go faster: {}", summary.busy.bottleneck(), summary.advice());
}

}  // namespace framepipe::cli
