#include "core/text.h"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <memory>
#include <system_error>
#include <type_traits>
#include <utility>

#include "framepipe/error.h"

namespace framepipe::text {
namespace {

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

std::string take_as_utf8(std::string_view& bytes, Encoding encoding) {
  if (encoding == Encoding::kUtf8) return std::string(std::exchange(bytes, {}));
  iconv_t opened =
      iconv_open("UTF-8", encoding == Encoding::kUtf16BigEndian ? "UTF-16BE" : "UTF-16LE");
  if (reinterpret_cast<std::intptr_t>(opened) == -1)
    throw Error("could not read UTF-16 text: the system's iconv cannot convert it");
  const std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)> converter(opened,
                                                                                    iconv_close);

  std::string text(bytes.size() / 2 * 3, '\0');
  char* in = const_cast<char*>(bytes.data());  // which iconv only reads
  char* out = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  while (iconv(converter.get(), &in, &unread, &out, &room) == SIZE_MAX && errno == EILSEQ) {
    constexpr std::string_view kReplacement = "\uFFFD";
    out = std::copy(kReplacement.begin(), kReplacement.end(), out);
    room -= kReplacement.size();
    in += 2;
    unread -= 2;
  }
  bytes.remove_prefix(bytes.size() - unread);
  text.resize(text.size() - room);
  return text;
}

std::string with_plain_signs(std::string_view text) {
  return replaced_all(replaced_all(replaced_all(text, "\u00A0", " "), "\u202F", " "), "\u2212",
                      "-");
}

std::string normalized(std::string_view bytes) {
  const std::string converted = take_as_utf8(bytes, encoding_of(bytes));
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
