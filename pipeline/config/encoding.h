#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace framepipe {

/// A text file's bytes as UTF-8, with no byte-order mark and with `\n` for each line end. Takes
/// UTF-8, UTF-16 and Windows-1252. Empty if the bytes are not text.
std::optional<std::string> decode_text_file(std::string_view bytes);

}  // namespace framepipe
