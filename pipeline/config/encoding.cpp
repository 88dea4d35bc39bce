#include "pipeline/config/encoding.h"

#include <iconv.h>

#include <cstdint>
#include <memory>

namespace framepipe {
namespace {

std::optional<std::string> to_utf8(std::string bytes, const char* encoding) {
  iconv_t opened = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(opened) == -1) return std::nullopt;
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);

  std::string text(3 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv(converter.get(), &from, &unread, &to, &room);
  if (unread != 0) return std::nullopt;
  text.resize(text.size() - room);
  return text;
}

std::optional<std::string> to_utf8(const std::string& bytes) {
  // With no mark, UTF-16 shows by the zero half of its first character.
  const bool has_pair = bytes.size() >= 2;
  if (bytes.starts_with("\xFF\xFE") || (has_pair && bytes[1] == 0))
    return to_utf8(bytes, "UTF-16LE");
  if (bytes.starts_with("\xFE\xFF") || (has_pair && bytes[0] == 0))
    return to_utf8(bytes, "UTF-16BE");
  std::optional<std::string> text = to_utf8(bytes, "UTF-8");
  return text ? text : to_utf8(bytes, "WINDOWS-1252");
}

}  // namespace

std::optional<std::string> decode_text_file(std::string_view bytes) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const std::optional<std::string> decoded = to_utf8(std::string(bytes));
  if (!decoded || decoded->find('\0') != std::string::npos) return std::nullopt;

  std::string_view rest = *decoded;
  if (rest.starts_with(kByteOrderMark)) rest.remove_prefix(kByteOrderMark.size());
  std::string text;
  char previous = 0;
  for (const char letter : rest) {
    if (letter != '\n' || previous != '\r') text += letter == '\r' ? '\n' : letter;
    previous = letter;
  }
  return text;
}

}  // namespace framepipe
