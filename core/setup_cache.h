#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <typeindex>
#include <utility>

namespace framepipe {

/// What a worker's codecs keep from one photo to the next, such as sessions and buffers,
/// since making those takes longer than a photo does. It holds one object of each type, so that it
/// need not know the codecs. Thread-safe, though the objects need not be.
class SetupCache {
 public:
  explicit SetupCache(int photos) : photos_(photos) {}

  /// How many the whole run has, which tells whether a slow start will pay.
  int photos() const { return photos_; }

  /// Makes the object from `arguments` at the first call.
  template <typename T, typename... Arguments>
  std::shared_ptr<T> get(Arguments&&... arguments) {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<void>& object = objects_[typeid(T)];
    if (!object) object = std::make_shared<T>(std::forward<Arguments>(arguments)...);
    return std::static_pointer_cast<T>(object);
  }

 private:
  int photos_;
  std::mutex mutex_;
  std::map<std::type_index, std::shared_ptr<void>> objects_;
};

}  // namespace framepipe
