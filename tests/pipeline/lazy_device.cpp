#include "tests/pipeline/lazy_device.h"

#include <deque>
#include <functional>
#include <mutex>

#include "core/cpu_device.h"
#include "framepipe/error.h"

namespace framepipe::test {
namespace {

class LazyStream final : public Stream {
 public:
  explicit LazyStream(LazyDevice& device) : device_(device) {}

  Backend backend() const override { return Backend::kCuda; }

  void copy(const Plane& from, const Plane& to) override {
    device_.copy_fault.pass();
    ++device_.copies;
    queue([this, from, to] { at_once_.copy(from, to); });
  }

  void copy_bytes(const void* from, void* to, std::size_t bytes) override {
    queue([this, from, to, bytes] { at_once_.copy_bytes(from, to, bytes); });
  }

  void clear(void* data, std::size_t bytes) override {
    queue([this, data, bytes] { at_once_.clear(data, bytes); });
  }

  void record(Event& event) override;
  void wait(const Event& event) override { event.synchronize(); }
  void synchronize() override { run_until(queued()); }

  std::size_t queued() {
    const std::scoped_lock lock(mutex_);
    return done_ + work_.size();
  }

  void run_until(std::size_t position) {
    const std::scoped_lock lock(mutex_);
    for (; done_ < position; ++done_, work_.pop_front()) work_.front()();
  }

 private:
  void queue(std::function<void()> work) {
    const std::scoped_lock lock(mutex_);
    work_.push_back(std::move(work));
  }

  LazyDevice& device_;
  ThreadPool one_thread_{1};
  CpuStream at_once_{one_thread_};
  std::mutex mutex_;
  std::deque<std::function<void()>> work_;
  std::size_t done_ = 0;
};

class LazyEvent final : public Event {
 public:
  explicit LazyEvent(Fault& fault) : fault_(fault) {}

  void place_in(LazyStream& stream) {
    stream_ = &stream;
    position_ = stream.queued();
  }

  void synchronize() const override {
    fault_.pass();
    if (stream_ != nullptr) stream_->run_until(position_);
  }

  /// Each piece of work takes a millisecond.
  double milliseconds_since(const Event& earlier) const override {
    return static_cast<double>(position_ - static_cast<const LazyEvent&>(earlier).position_);
  }

 private:
  Fault& fault_;
  LazyStream* stream_ = nullptr;
  std::size_t position_ = 0;
};

void LazyStream::record(Event& event) { static_cast<LazyEvent&>(event).place_in(*this); }

}  // namespace

void Fault::pass() {
  if (calls_left_-- == 0) throw Error(kMessage);
}

std::unique_ptr<Stream> LazyDevice::make_stream() { return std::make_unique<LazyStream>(*this); }

std::unique_ptr<Event> LazyDevice::make_event() { return std::make_unique<LazyEvent>(wait_fault); }

Buffer LazyDevice::allocate_uncounted(MemorySpace space, std::size_t bytes) {
  if (space == MemorySpace::kDevice && budget(space).used() > real_device_bytes) {
    throw OutOfMemory("the GPU is full");
  }
  ++allocations;
  return {new std::byte[bytes], std::default_delete<std::byte[]>()};
}

}  // namespace framepipe::test
