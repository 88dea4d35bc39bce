#include "core/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <system_error>

namespace framepipe::text {
namespace {

constexpr unsigned kHighSurrogate = 0xD800;
constexpr unsigned kLowSurrogate = 0xDC00;

bool is_surrogate(unsigned unit, unsigned kind) { return (unit & ~0x3FFU) == kind; }

/// The UTF-16 unit that starts at `offset`, or 0 past the end.
unsigned unit_at(std::string_view bytes, std::size_t offset, Encoding encoding) {
  if (offset + 2 > bytes.size()) return 0;
  const unsigned first = static_cast<unsigned char>(bytes[offset]);
  const unsigned second = static_cast<unsigned char>(bytes[offset + 1]);
  return encoding == Encoding::kUtf16BigEndian ? first << 8U | second : second << 8U | first;
}

void append_utf8(std::string& text, unsigned point) {
  constexpr std::array kLeads{0x00U, 0xC0U, 0xE0U, 0xF0U};
  int following = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  text += static_cast<char>(kLeads[following] | point >> 6 * following);
  while (following-- > 0) text += static_cast<char>(0x80 | (point >> 6 * following & 0x3F));
}

std::string replaced_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  result.reserve(text.size());
  for (std::size_t at = 0; (at = text.find(from)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  result.append(text);
  return result;
}

}  // namespace

Encoding encoding_of(std::string_view start) {
  if (start.size() < 2) return Encoding::kUtf8;
  if (start.starts_with("\xFE\xFF") || (start[0] == 0 && start[1] != 0))
    return Encoding::kUtf16BigEndian;
  const bool is_wide = start.starts_with("\xFF\xFE") || (start[0] != 0 && start[1] == 0);
  return is_wide ? Encoding::kUtf16LittleEndian : Encoding::kUtf8;
}

std::string to_utf8(std::string_view bytes, Encoding encoding) {
  if (encoding == Encoding::kUtf8) return std::string(bytes);
  std::string text;
  for (std::size_t offset = 0; offset + 1 < bytes.size(); offset += 2) {
    unsigned point = unit_at(bytes, offset, encoding);
    const unsigned next = unit_at(bytes, offset + 2, encoding);
    if (is_surrogate(point, kHighSurrogate) && is_surrogate(next, kLowSurrogate)) {
      point = 0x10000 + ((point - kHighSurrogate) << 10U) + (next - kLowSurrogate);
      offset += 2;
    } else if (is_surrogate(point, kHighSurrogate) || is_surrogate(point, kLowSurrogate)) {
      point = 0xFFFD;
    }
    append_utf8(text, point);
  }
  return text;
}

bool ends_in_half_pair(std::string_view bytes, Encoding encoding) {
  return encoding != Encoding::kUtf8 && bytes.size() >= 2 &&
         is_surrogate(unit_at(bytes, bytes.size() - 2, encoding), kHighSurrogate);
}

std::string with_plain_signs(std::string_view text) {
  return replaced_all(replaced_all(replaced_all(text, "\u00A0", " "), "\u202F", " "), "\u2212",
                      "-");
}

std::string normalized(std::string_view bytes) {
  const std::string converted = to_utf8(bytes, encoding_of(bytes));
  std::string_view text = converted;
  while (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  return with_plain_signs(replaced_all(replaced_all(text, "\r\n", "\n"), "\r", "\n"));
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

std::string_view trimmed(std::string_view text) {
  // Control characters count too: files are padded with NUL, and ended with Ctrl-Z.
  const auto is_blank = [](char c) { return static_cast<unsigned char>(c) <= ' '; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::string lower_extension(const std::filesystem::path& path) {
  return lower_case(path.extension().string());
}

std::optional<double> take_number(std::string_view& text) {
  const char* start = text.data() + (text.starts_with('+') ? 1 : 0);
  double number = 0;
  const auto [end, error] = std::from_chars(start, text.data() + text.size(), number);
  if (error != std::errc{} || !std::isfinite(number)) return std::nullopt;
  text.remove_prefix(end - text.data());
  return number;
}

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (true) {
    const std::size_t end = text.find(separator);
    parts.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::string counted(long long count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kMaxLength = 48;
  std::string start(text.substr(0, kMaxLength));
  for (char& c : start) c = c == '\t' ? ' ' : c >= ' ' && c <= '~' ? c : '?';
  return text.size() > kMaxLength ? start + "..." : start;
}

}  // namespace framepipe::text
