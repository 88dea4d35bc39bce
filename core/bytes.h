#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace framepipe {

inline std::string_view as_text(std::span<const std::uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Reads up to eight bytes as an unsigned number, most significant byte first.
inline std::uint64_t big_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (const unsigned char byte : bytes) value = value << 8U | byte;
  return value;
}

}  // namespace framepipe
