// The input is one value: a number, a time, a size, or an output's path.

#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "framepipe/error.h"
#include "pipeline/config/path_template.h"
#include "pipeline/config/quantities.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace framepipe;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  for (const auto& number : {pipeline::parse_number(text), pipeline::parse_time(text),
                             pipeline::parse_scaled(text, 1024)}) {
    if (!std::isfinite(number.value_or(0))) std::abort();
  }
  if (pipeline::parse_time(text).value_or(0) < 0) std::abort();

  try {
    pipeline::PathTemplate path(text);
    path.append(pipeline::Placeholder::kLevel);
    // A value is inserted as it is, even one that looks like a placeholder.
    if (path.expand({.level = "{stem}"}).find("_{stem}") == std::string::npos) std::abort();
  } catch (const UsageError&) {
    return 0;
  }
  return 0;
}
