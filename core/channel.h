#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>

namespace framepipe {

/// A bounded queue between threads. A full one makes the producer wait, which is the back-pressure.
template <typename T>
class Channel {
 public:
  explicit Channel(std::size_t capacity) : capacity_(capacity) {}

  /// Waits for room. False, and the item is dropped, once the channel is closed.
  bool push(T item) {
    std::unique_lock lock(mutex_);
    has_room_.wait(lock, [this] { return closed_ || items_.size() < capacity_; });
    if (closed_) return false;
    items_.push_back(std::move(item));
    has_item_.notify_one();
    return true;
  }

  /// Waits for an item. Empty once the channel is closed and drained.
  std::optional<T> pop() {
    std::unique_lock lock(mutex_);
    has_item_.wait(lock, [this] { return closed_ || !items_.empty(); });
    if (items_.empty()) return std::nullopt;
    std::optional<T> item = std::move(items_.front());
    items_.pop_front();
    has_room_.notify_one();
    return item;
  }

  /// No more items will come; those queued can still be taken.
  void close() {
    const std::scoped_lock lock(mutex_);
    close_locked();
  }

  /// Closes the channel and drops what is queued.
  void abort() {
    std::deque<T> dropped;  // destroyed after the lock is released
    const std::scoped_lock lock(mutex_);
    dropped.swap(items_);
    close_locked();
  }

 private:
  void close_locked() {
    closed_ = true;
    has_item_.notify_all();
    has_room_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable has_item_;
  std::condition_variable has_room_;
  std::deque<T> items_;
  std::size_t capacity_;
  bool closed_ = false;
};

}  // namespace framepipe
