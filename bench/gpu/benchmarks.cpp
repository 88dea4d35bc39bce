#include "bench/gpu/benchmarks.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "framepipe/error.h"
#include "tests/reference/compare.h"
#include "tests/reference/frames.h"

namespace framepipe::bench {
namespace {

bool any_failed = false;

template <typename T>
bool rows_are_close(const Plane& got, const Plane& expected, double tolerance) {
  const auto is_close = [tolerance](double a, double b) { return std::abs(a - b) <= tolerance; };
  for (int y = 0; y < got.height; ++y) {
    const T* row = got.row<T>(0, y);
    if (!std::equal(row, row + got.width, expected.row<T>(0, y), is_close)) return false;
  }
  return true;
}

bool frames_are_close(const Plane& got, const Plane& expected, double tolerance) {
  if (got.shape() != expected.shape()) return false;
  if (got.type == SampleType::kU8) return rows_are_close<std::uint8_t>(got, expected, tolerance);
  if (got.type == SampleType::kU16) return rows_are_close<std::uint16_t>(got, expected, tolerance);
  return rows_are_close<float>(got, expected, tolerance);
}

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

void require_close(const Plane& got, const Plane& expected, double tolerance,
                   const std::string& whose) {
  // Images of doubles are slow to make at this size, so they serve only to describe a mismatch.
  if (frames_are_close(got, expected, tolerance)) return;
  require_close(reference::read_frame(got, 0), reference::read_frame(expected, 0), tolerance,
                whose);
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

}  // namespace framepipe::bench
