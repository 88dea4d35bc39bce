#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

namespace framepipe {

/// The cores that this process may use.
int available_cores();

/// Runs loops on a fixed set of threads. Several threads may run loops on one pool at once.
class ThreadPool {
 public:
  /// Starts `threads - 1` threads, since the caller of `parallel_for` does its share too.
  explicit ThreadPool(int threads);
  ~ThreadPool();

  int size() const { return static_cast<int>(workers_.size()) + 1; }

  /// Calls `body` for each of 0 to `count - 1`, in no fixed order, and returns when all calls have.
  /// Rethrows the first exception.
  void parallel_for(int count, const std::function<void(int)>& body);

 private:
  struct Loop;

  void work();
  void run_one(Loop& loop, std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable loop_done_;
  std::list<Loop*> open_loops_;
  bool stopping_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace framepipe
