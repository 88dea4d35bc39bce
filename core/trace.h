#pragma once

namespace framepipe {

/// Marks a span of this thread's work as an NVTX range, for Nsight Systems. Costs next to nothing
/// when no profiler is attached, and nothing in a build without CUDA.
class TraceRange {
 public:
  explicit TraceRange(const char* name);
  ~TraceRange();
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
};

}  // namespace framepipe
