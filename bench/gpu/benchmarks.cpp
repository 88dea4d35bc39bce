#include "bench/gpu/benchmarks.h"

#include <fmt/core.h>

#include <algorithm>

#include "framepipe/error.h"
#include "tests/reference/compare.h"

namespace framepipe::bench {
namespace {

bool any_failed = false;

}  // namespace

void add_benchmark(const std::string& name, std::function<void(benchmark::State&)> body) {
  const auto guarded = [body = std::move(body)](benchmark::State& state) {
    for ([[maybe_unused]] auto once : state) {
      try {
        body(state);
      } catch (const Error& error) {
        any_failed = true;
        state.SkipWithError(error.what());
      }
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), guarded)
      ->Iterations(1)
      ->UseManualTime()
      ->Unit(benchmark::kMicrosecond);
}

bool any_benchmark_failed() { return any_failed; }

void require_close(const reference::Image& got, const reference::Image& expected, double tolerance,
                   const std::string& whose) {
  const std::string mismatch = reference::describe_mismatch(got, expected, tolerance);
  if (!mismatch.empty()) throw Error(fmt::format("{} result is wrong: {}", whose, mismatch));
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

}  // namespace framepipe::bench
