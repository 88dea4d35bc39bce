#include "core/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <system_error>
#include <utility>

namespace framepipe::text {
namespace {

/// A surrogate becomes U+FFFD: nothing that is read from these files lies past the basic plane.
std::string utf8_from_utf16(std::string_view bytes, bool big_endian) {
  std::string text;
  for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const auto byte = [&](bool second) { return static_cast<unsigned char>(bytes[i + second]); };
    unsigned unit = byte(!big_endian) << 8U | byte(big_endian);
    if (unit >= 0xD800 && unit < 0xE000) unit = 0xFFFD;
    if (unit < 0x80) {
      text += static_cast<char>(unit);
      continue;
    }
    if (unit >= 0x800) text += static_cast<char>(0xE0 | unit >> 12);
    text += static_cast<char>(unit >= 0x800 ? 0x80 | (unit >> 6 & 0x3F) : 0xC0 | unit >> 6);
    text += static_cast<char>(0x80 | (unit & 0x3F));
  }
  return text;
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

std::string normalized(std::string_view bytes) {
  std::string converted;
  if (bytes.size() >= 2) {
    const bool big_endian = bytes.starts_with("\xFE\xFF") || (bytes[0] == 0 && bytes[1] != 0);
    if (big_endian || bytes.starts_with("\xFF\xFE") || (bytes[0] != 0 && bytes[1] == 0)) {
      converted = utf8_from_utf16(bytes, big_endian);
      bytes = converted;
    }
  }
  while (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);

  constexpr std::pair<std::string_view, std::string_view> kPlainForms[] = {
      {"\r\n", "\n"}, {"\r", "\n"}, {"\u00A0", " "}, {"\u202F", " "}, {"\u2212", "-"}};
  std::string text(bytes);
  for (const auto& form : kPlainForms) text = replaced_all(text, form.first, form.second);
  return text;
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
