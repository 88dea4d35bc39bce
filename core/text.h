#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Taking strings apart and putting them together, the same in any locale.
namespace framepipe::text {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

enum class Encoding { kUtf8, kUtf16LittleEndian, kUtf16BigEndian };

/// By a text's first bytes, which need not be a byte-order mark.
Encoding encoding_of(std::string_view start);

/// Takes all of `bytes` but a last character that is cut short. A damaged one becomes U+FFFD.
std::string take_as_utf8(std::string_view& bytes, Encoding encoding);

/// With no-break spaces and minus signs in their ASCII forms.
std::string with_plain_signs(std::string_view text);

/// `bytes` as UTF-8 with no byte-order mark, with plain signs, and with LF for each line's end.
std::string normalized(std::string_view bytes);

/// Takes the first line off `text`, and returns it without its line feed.
std::string_view take_line(std::string_view& text);

std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);
std::string lower_extension(const std::filesystem::path& path);

/// Takes a finite decimal number off the front of `text`, if one is there.
std::optional<double> take_number(std::string_view& text);

bool is_digits(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

template <typename Range>
std::string join(const Range& parts, std::string_view separator = ", ") {
  std::string joined;
  std::string_view before;
  for (const auto& part : parts) {
    joined.append(before).append(part);
    before = separator;
  }
  return joined;
}

/// `1 frame`, `2 frames`.
std::string counted(long long count, std::string_view noun);

/// The start of `text`, fit to print in a message.
std::string excerpt(std::string_view text);

}  // namespace framepipe::text
