#pragma once

#include <unistd.h>

#include <memory>
#include <utility>

namespace framepipe::python {

/// Owns an object that has threads. A forked child lacks them, so there it is left as it is.
template <typename T>
class Unshared {
 public:
  explicit Unshared(T object) : object_(std::make_unique<T>(std::move(object))) {}
  Unshared(Unshared&&) noexcept = default;
  ~Unshared() { close(); }

  T* operator->() const { return object_.get(); }

  bool is_open() const { return object_ != nullptr && getpid() == process_; }

  void close() {
    const bool is_ours = is_open();
    T* object = object_.release();
    if (is_ours) delete object;
  }

 private:
  std::unique_ptr<T> object_;
  pid_t process_ = getpid();
};

}  // namespace framepipe::python
