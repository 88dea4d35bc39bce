#pragma once

#include <cstdint>

#include "core/cpu_device.h"
#include "core/gpu_device.h"

namespace framepipe {

/// Calls `body` with `stream` as its own type, which picks between a kernel's CpuStream and
/// CudaStream overloads. A build without CUDA never names the second, so they need no stand-ins.
template <typename Body>
void on_backend(Stream& stream, Body&& body) {
  if constexpr (kWithCuda) {
    if (stream.backend() == Backend::kCuda) {
      body(static_cast<CudaStream&>(stream));
      return;
    }
  }
  body(static_cast<CpuStream&>(stream));
}

/// Calls `body` with a value of the integer type that `type` stands for.
template <typename Body>
void on_integer_type(SampleType type, Body&& body) {
  if (type == SampleType::kU8) {
    body(std::uint8_t{});
  } else {
    body(std::uint16_t{});
  }
}

}  // namespace framepipe
