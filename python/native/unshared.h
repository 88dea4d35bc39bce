#pragma once

#include <unistd.h>

#include <memory>
#include <utility>

namespace framepipe::python {

/// Owns an object that has threads of its own. A forked child lacks those threads, so it treats the
/// object as closed and never runs its destructor, which would wait for them.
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
