#pragma once

#include <atomic>

#include "core/device.h"

namespace framepipe::test {

/// Throws an Error at the call that it is set to. Thread-safe.
class Fault {
 public:
  static constexpr const char* kMessage = "injected fault";

  void set_at(int call) { calls_left_ = call; }
  void pass();

 private:
  std::atomic<int> calls_left_ = -1;
};

/// Stands in for a GPU, with separate memory and streams that put off all work until something
/// waits for it. A missing wait, or memory released too soon, then shows as wrong frames every
/// time. It runs copies, but no kernels.
class LazyDevice final : public Device {
 public:
  explicit LazyDevice(std::size_t max_memory = kNoMemoryLimit) : Device(max_memory) {}

  Backend backend() const override { return Backend::kCuda; }
  std::string name() const override { return "lazy"; }
  std::unique_ptr<Stream> make_stream() override;
  std::unique_ptr<Event> make_event() override;

  Fault copy_fault;
  Fault wait_fault;
  std::atomic<int> allocations = 0;
  std::atomic<int> copies = 0;
  /// Allocations fail past this, though the device reports more as free.
  std::size_t real_device_bytes = kNoMemoryLimit;

 private:
  Buffer allocate_uncounted(MemorySpace space, std::size_t bytes) override;
  std::size_t free_device_bytes() const override { return kNoMemoryLimit; }
};

}  // namespace framepipe::test
