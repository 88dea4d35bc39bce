#include "core/line_reader.h"

#include <algorithm>

namespace framepipe {

LineReader::LineReader(const InputFile& file)
    : read_([&file](std::size_t offset, std::size_t size) { return file.read(offset, size); }) {}

LineReader::LineReader(std::string_view bytes)
    : read_([bytes](std::size_t offset, std::size_t size) {
        return std::string(bytes.substr(offset, size));
      }) {}

bool LineReader::read_more() {
  constexpr std::size_t kBlockBytes = std::size_t{1} << 16;
  const std::string block = read_(offset_, kBlockBytes);
  if (!encoding_) encoding_ = text::encoding_of(block);
  std::string_view rest = block;
  const std::string more = text::take_as_utf8(rest, *encoding_);
  if (more.empty()) return false;
  offset_ += block.size() - rest.size();
  text_.erase(0, line_start_);
  line_start_ = 0;
  text_ += more;
  return true;
}

std::optional<std::string_view> LineReader::next() {
  std::string_view rest;
  std::size_t length = 0;
  // The byte after a line's end must be here too, as it may be the LF of a CR LF.
  do {
    rest = std::string_view(text_).substr(line_start_);
    const auto is_end = [](char c) { return c == '\n' || c == '\r'; };
    length = std::find_if(rest.begin() + length, rest.end(), is_end) - rest.begin();
  } while (length + 1 >= rest.size() && length <= kLongestLine && read_more());
  if (rest.empty()) return std::nullopt;

  std::string_view line = rest.substr(0, std::min(length, kLongestLine));
  line_start_ += line.size();
  if (length == line.size() && length < rest.size())
    line_start_ += rest.substr(length, 2) == "\r\n" ? 2 : 1;
  while (line.starts_with(text::kByteOrderMark)) line.remove_prefix(text::kByteOrderMark.size());
  return line;
}

}  // namespace framepipe
