#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "core/file.h"
#include "core/text.h"

namespace framepipe {

/// The lines of a text of any size, in constant memory. They come as UTF-8, from any encoding that
/// `text::encoding_of` knows, and may have ended in LF, CR or both.
class LineReader {
 public:
  /// A longer line comes in pieces.
  static constexpr std::size_t kLongestLine = std::size_t{1} << 20;

  /// The file or the bytes must outlive the reader.
  explicit LineReader(const InputFile& file);
  explicit LineReader(std::string_view bytes);

  /// The next line, without its end or a byte-order mark; empty after the last. It is valid until
  /// the next call.
  std::optional<std::string_view> next();

 private:
  /// Adds to `text_`; false at the end.
  bool read_more();

  std::function<std::string(std::size_t offset, std::size_t size)> read_;
  std::optional<text::Encoding> encoding_;
  std::size_t offset_ = 0;
  std::string text_;
  std::size_t line_start_ = 0;  ///< in `text_`
};

}  // namespace framepipe
