#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "core/bytes.h"

struct AVIOContext;

namespace framepipe::decode {

/// An input's bytes in any order, or as many of the first as a pipe has given.
struct FileBytes {
  std::int64_t size = 0;
  bool is_whole = true;
  /// Gives fewer than `count` at the end.
  std::function<std::string(std::int64_t offset, std::size_t count)> read;

  /// Reading moves `io`, which must outlive the result.
  static FileBytes of(AVIOContext& io);

  /// `bytes` must outlive the result.
  static FileBytes in_memory(std::string_view bytes, bool is_whole) {
    return {std::ssize(bytes), is_whole, [bytes](std::int64_t offset, std::size_t count) {
              return std::string(part_of(bytes, offset, count));
            }};
  }
};

}  // namespace framepipe::decode
