#pragma once

#include <cstdint>

#include "core/format.h"

namespace framepipe {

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
