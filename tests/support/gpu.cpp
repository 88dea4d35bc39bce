#include "tests/support/gpu.h"

#include <cstdlib>
#include <string_view>

#include "core/gpu_device.h"
#include "framepipe/error.h"

namespace framepipe::test {

const std::optional<std::string>& why_no_gpu() {
  static const auto reason = []() -> std::optional<std::string> {
    try {
      find_gpu(0);
      return std::nullopt;
    } catch (const Error& error) {
      return error.what();
    }
  }();
  return reason;
}

bool gpu_is_required() {
  const char* value = std::getenv("FRAMEPIPE_REQUIRE_GPU");
  return value != nullptr && std::string_view(value) == "1";
}

}  // namespace framepipe::test
