// gpu_bench [--benchmark_...] [FOOTAGE]: times each stage beside its peers and a device copy.
// CV-CUDA is among them if FRAMEPIPE_CVCUDA is the path of its library.

#include <cstdlib>

#include "bench/gpu/benchmarks.h"
#include "core/cpu_device.h"
#include "core/log.h"

namespace framepipe::bench {
namespace {

std::optional<CvCudaLibrary> load_cvcuda() {
  const char* path = std::getenv("FRAMEPIPE_CVCUDA");
  if (path == nullptr || *path == '\0') return std::nullopt;
  return CvCudaLibrary(path);
}

int run_all(const std::optional<std::string>& footage_path) {
  const std::optional<CvCudaLibrary> cvcuda = load_cvcuda();
  const auto gpu = open_cuda_device(find_gpu(0));
  const auto cpu = open_cpu_device(available_cores());
  const Footage footage(footage_path);
  const Footage sky = Footage::sky();
  const Rig rig{*gpu, *cpu, footage, sky, cvcuda};
  benchmark::AddCustomContext("gpu", gpu->name());
  if (cvcuda) benchmark::AddCustomContext("cvcuda", cvcuda->version());
  add_kernel_benchmarks(rig);
  add_overlap_benchmark(rig);
  benchmark::RunSpecifiedBenchmarks();
  return any_benchmark_failed() ? 1 : 0;
}

}  // namespace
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
