// gpu_bench [--benchmark_...] [FOOTAGE]: times each stage beside its peer and a device copy.

#include <algorithm>

#include "bench/gpu/benchmarks.h"
#include "core/cpu_device.h"
#include "core/log.h"
#include "framepipe/error.h"

namespace framepipe::bench {
namespace {

bool any_failed = false;

int run_all(const std::optional<std::string>& footage_path) {
  const auto gpu = open_cuda_device(find_gpu(0));
  const auto cpu = open_cpu_device(available_cores());
  const Footage footage(footage_path);
  const Footage sky = Footage::sky();
  const Rig rig{*gpu, *cpu, footage, sky};
  benchmark::AddCustomContext("gpu", gpu->name());
  add_kernel_benchmarks(rig);
  add_overlap_benchmark(rig);
  benchmark::RunSpecifiedBenchmarks();
  return any_failed ? 1 : 0;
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

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

}  // namespace framepipe::bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  try {
    return framepipe::bench::run_all(argc > 1 ? std::optional<std::string>(argv[1]) : std::nullopt);
  } catch (const std::exception& error) {
    framepipe::log::error("{}", error.what());
    return 1;
  }
}
