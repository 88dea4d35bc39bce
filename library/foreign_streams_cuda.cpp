#include <memory>

#include "core/cuda_driver.h"
#include "library/foreign_streams.h"

namespace framepipe::library {
namespace {

/// Null on the CPU.
cudaStream_t handle_of(Stream& stream) {
  return stream.backend() == Backend::kCuda ? static_cast<CudaStream&>(stream).handle() : nullptr;
}

/// Makes `waiting` wait for an event that `record` places. The wait outlives the event.
template <typename Record>
void wait_for_new_event(cudaStream_t waiting, const Record& record) {
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
  const std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> owner(event, cudaEventDestroy);
  record(event);
  check_cuda(cudaStreamWaitEvent(waiting, event), "wait for an event");
}

void order_streams(cudaStream_t first, cudaStream_t second) {
  wait_for_new_event(second, [&](cudaEvent_t event) {
    check_cuda(cudaEventRecord(event, first), "follow the caller's stream");
  });
}

}  // namespace

void wait_for_stream(Stream& ours, CUstream_st* theirs) {
  if (cudaStream_t handle = handle_of(ours)) order_streams(theirs, handle);
}

void hold_back_stream(CUstream_st* theirs, Stream& ours) {
  if (cudaStream_t handle = handle_of(ours)) order_streams(handle, theirs);
}

void wait_for_all_streams(Stream& ours) {
  cudaStream_t handle = handle_of(ours);
  if (handle == nullptr) return;
  static const auto record_context =
      driver_function<CUresult(CUcontext, CUevent)>("cuCtxRecordEvent", 12050);
  wait_for_new_event(handle, [](cudaEvent_t event) {
    if (record_context == nullptr || record_context(current_cuda_context(), event) != CUDA_SUCCESS)
      check_cuda(cudaDeviceSynchronize(), "wait for the caller's work");
  });
}

}  // namespace framepipe::library
