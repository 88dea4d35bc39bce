#pragma once

#include "core/device.h"
#include "core/thread_pool.h"

namespace framepipe {

class CpuStream final : public Stream {
 public:
  explicit CpuStream(ThreadPool& threads) : threads_(threads) {}

  ThreadPool& threads() const { return threads_; }

  Backend backend() const override { return Backend::kCpu; }
  void copy(const Plane& from, const Plane& to) override;
  void copy_bytes(const void* from, void* to, std::size_t bytes) override;
  void clear(void* data, std::size_t bytes) override;
  void record(Event& event) override;
  void wait(const Event& /*event*/) override {}
  void synchronize() override {}

 private:
  ThreadPool& threads_;
};

std::unique_ptr<Device> open_cpu_device(int threads, std::size_t max_memory = kNoMemoryLimit);

}  // namespace framepipe
