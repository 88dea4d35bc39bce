#include "core/cpu_device.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>

#include "core/text.h"
#include "framepipe/error.h"

namespace framepipe {
namespace {

class CpuEvent final : public Event {
 public:
  void mark() { time_ = std::chrono::steady_clock::now(); }

  void synchronize() const override {}

  double milliseconds_since(const Event& earlier) const override {
    return std::chrono::duration<double, std::milli>(time_ -
                                                     static_cast<const CpuEvent&>(earlier).time_)
        .count();
  }

 private:
  std::chrono::steady_clock::time_point time_;
};

class CpuDevice final : public Device {
 public:
  CpuDevice(int threads, std::size_t max_memory) : Device(max_memory), threads_(threads) {}

  Backend backend() const override { return Backend::kCpu; }

  std::string name() const override { return "CPU, " + text::counted(threads_.size(), "thread"); }

  std::unique_ptr<Stream> make_stream() override { return std::make_unique<CpuStream>(threads_); }
  std::unique_ptr<Event> make_event() override { return std::make_unique<CpuEvent>(); }

 private:
  Buffer allocate_uncounted(MemorySpace /*space*/, std::size_t bytes) override {
    // A filter's column pass touches a page for each row, so frames gain from huge pages.
    constexpr std::size_t kHugePage = std::size_t{2} << 20;
    const bool is_large = bytes >= kHugePage;
    void* data = nullptr;
    if (posix_memalign(&data, is_large ? kHugePage : kRowAlignment,
                       std::max<std::size_t>(bytes, 1)) != 0) {
      throw OutOfMemory(
          fmt::format("the machine has no {} of memory to spare", describe_bytes(bytes)));
    }
    if (is_large) madvise(data, bytes, MADV_HUGEPAGE);
    return {static_cast<std::byte*>(data), std::free};
  }

  std::size_t free_device_bytes() const override { return 0; }

  ThreadPool threads_;
};

}  // namespace

void CpuStream::copy(const Plane& from, const Plane& to) {
  constexpr int kRowsPerTask = 256;
  const int bands = ceil_div(from.height, kRowsPerTask);
  threads_.parallel_for(from.frames * bands, [&](int task) {
    const int frame = task / bands;
    const int top = task % bands * kRowsPerTask;
    for (int y = top; y < std::min(top + kRowsPerTask, from.height); ++y) {
      std::memcpy(to.row<std::byte>(frame, y), from.row<std::byte>(frame, y), from.row_bytes());
    }
  });
}

void CpuStream::copy_bytes(const void* from, void* to, std::size_t bytes) {
  std::memcpy(to, from, bytes);
}

void CpuStream::clear(void* data, std::size_t bytes) { std::memset(data, 0, bytes); }

void CpuStream::record(Event& event) { static_cast<CpuEvent&>(event).mark(); }

std::unique_ptr<Device> open_cpu_device(int threads, std::size_t max_memory) {
  return std::make_unique<CpuDevice>(threads, max_memory);
}

}  // namespace framepipe
