#pragma once

#include <cstddef>

#include "core/plane.h"

namespace framepipe::kernels {

/// Hands out aligned pieces of a kernel's temporary memory. With no memory it only measures, so
/// one function can both size the scratch and lay it out.
class Scratch {
 public:
  explicit Scratch(std::byte* memory = nullptr) : memory_(memory) {}

  std::byte* bytes(std::size_t count) {
    std::byte* piece = memory_ != nullptr ? memory_ + used_ : nullptr;
    used_ += round_up<std::size_t>(count, kRowAlignment);
    return piece;
  }

  template <typename T>
  T* array(std::size_t count) {
    return reinterpret_cast<T*>(bytes(count * sizeof(T)));
  }

  Plane plane(PlaneShape shape, int frames) {
    return stack_at(bytes(stacked_bytes(shape, frames)), shape, frames);
  }

  std::size_t used() const { return used_; }

 private:
  std::byte* memory_;
  std::size_t used_ = 0;
};

}  // namespace framepipe::kernels
