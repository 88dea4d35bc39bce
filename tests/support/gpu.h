#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <string>

namespace framepipe::test {

/// Why GPU 0 cannot be used; empty if it can.
const std::optional<std::string>& why_no_gpu();

/// True if FRAMEPIPE_REQUIRE_GPU=1, which turns skipped GPU tests into failures.
bool gpu_is_required();

}  // namespace framepipe::test

/// Ends a test, or its SetUp, unless there is a GPU.
#define FRAMEPIPE_NEED_GPU()                                                   \
  if (const auto& reason = ::framepipe::test::why_no_gpu()) {                  \
    if (::framepipe::test::gpu_is_required()) FAIL() << "no GPU: " << *reason; \
    GTEST_SKIP() << "no GPU: " << *reason;                                     \
  }                                                                            \
  static_assert(true)
