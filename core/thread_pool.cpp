#include "core/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <exception>
#include <system_error>

#include "core/log.h"

namespace framepipe {

int available_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

struct ThreadPool::Loop {
  const std::function<void(int)>& body;
  int count;
  int started = 0;
  int finished = 0;
  std::exception_ptr error;
};

ThreadPool::ThreadPool(int threads) {
  try {
    for (int i = 1; i < threads; ++i) workers_.emplace_back([this] { work(); });
  } catch (const std::system_error& refusal) {
    log::warn("only {} of {} threads could start: {}", size(), threads, refusal.what());
  }
}

ThreadPool::~ThreadPool() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  has_work_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::parallel_for(int count, const std::function<void(int)>& body) {
  if (count <= 1 || workers_.empty()) {
    for (int i = 0; i < count; ++i) body(i);
    return;
  }
  Loop loop{body, count};
  std::unique_lock lock(mutex_);
  open_loops_.push_back(&loop);
  has_work_.notify_all();
  while (loop.started < count) run_one(loop, lock);
  loop_done_.wait(lock, [&] { return loop.finished == count; });
  if (loop.error) std::rethrow_exception(loop.error);
}

void ThreadPool::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    has_work_.wait(lock, [this] { return stopping_ || !open_loops_.empty(); });
    if (stopping_) return;
    run_one(*open_loops_.front(), lock);
  }
}

void ThreadPool::run_one(Loop& loop, std::unique_lock<std::mutex>& lock) {
  const int index = loop.started++;
  if (loop.started == loop.count) open_loops_.remove(&loop);
  lock.unlock();
  std::exception_ptr error;
  try {
    loop.body(index);
  } catch (...) {
    error = std::current_exception();
  }
  lock.lock();
  if (!loop.error) loop.error = error;
  if (++loop.finished == loop.count) loop_done_.notify_all();
}

}  // namespace framepipe
