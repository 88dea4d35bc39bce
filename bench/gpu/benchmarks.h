#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "bench/gpu/cvcuda_library.h"
#include "bench/gpu/footage.h"
#include "core/gpu_device.h"

namespace framepipe::bench {

/// What every benchmark works with.
struct Rig {
  CudaDevice& gpu;
  Device& cpu;  ///< makes the results that the GPU's are checked against
  const Footage& footage;
  const Footage& sky;
  const std::optional<CvCudaLibrary>& cvcuda;
};

/// Adds a benchmark that measures for itself, once, and reports in counters. If `body` throws an
/// Error, the benchmark and the program fail.
void add_benchmark(const std::string& name, std::function<void(benchmark::State&)> body);
bool any_benchmark_failed();

/// Throws an Error unless `got`, which is `whose` result, is within `tolerance`.
void require_close(const reference::Image& got, const reference::Image& expected, double tolerance,
                   const std::string& whose);

/// The same for two frames in host memory.
void require_close(const Plane& got, const Plane& expected, double tolerance,
                   const std::string& whose);

double median(std::vector<double> values);

void add_kernel_benchmarks(const Rig& rig);
void add_overlap_benchmark(const Rig& rig);

}  // namespace framepipe::bench
