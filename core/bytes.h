#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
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

/// The same in two's complement, for one to eight bytes.
inline std::int64_t signed_big_endian(std::string_view bytes) {
  const std::size_t spare = 64 - 8 * bytes.size();
  return static_cast<std::int64_t>(big_endian(bytes) << spare) >> spare;
}

/// The low `size` bytes of `value`, most significant first.
inline std::string to_big_endian(std::uint64_t value, std::size_t size) {
  std::string bytes(size, '\0');
  for (; size > 0; value >>= 8U) bytes[--size] = static_cast<char>(value);
  return bytes;
}

/// As `substr`, but empty if `offset` is past the end.
inline std::string_view part_of(std::string_view bytes, std::size_t offset,
                                std::size_t size = std::string_view::npos) {
  return offset < bytes.size() ? bytes.substr(offset, size) : std::string_view();
}

/// 0 past the end.
inline std::uint8_t byte_at(std::string_view bytes, std::size_t offset) {
  return offset < bytes.size() ? static_cast<std::uint8_t>(bytes[offset]) : 0;
}

}  // namespace framepipe
