#include "encode/sinks/image_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <climits>
#include <system_error>
#include <utility>

namespace framepipe::encode {
namespace {

std::string name_field(std::string name) {
  // A spreadsheet runs a cell that starts with one of these. With `./` it is text, and still a
  // path.
  if (name.find_first_of("=+-@\t\r\n ") == 0) name.insert(0, "./");
  if (name.find_first_of("\",;\t\r\n") == std::string::npos) return name;
  std::string quoted = "\"";
  for (const char letter : name) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string number_field(std::optional<double> value, int decimals) {
  return value ? fmt::format("{:.{}f}", *value, decimals) : "";
}

/// Takes the first field and its separator off `record`.
std::string take_field(std::string_view& record) {
  std::string field;
  bool is_quoted = false;
  while (!record.empty()) {
    const char letter = record.front();
    record.remove_prefix(1);
    if (!is_quoted && (letter == ',' || letter == ';' || letter == '\t')) break;
    if (letter != '"') {
      field += letter;
    } else if (is_quoted && record.starts_with('"')) {
      field += letter;
      record.remove_prefix(1);
    } else {
      is_quoted = !is_quoted;
    }
  }
  return field;
}

/// A line, or several if a quoted name holds a line end.
std::optional<std::string> read_record(LineReader& lines) {
  std::optional<std::string> record;
  bool is_quoted = false;
  while (const std::optional<std::string_view> line = lines.next()) {
    record = record ? *record + '\n' + std::string(*line) : std::string(*line);
    is_quoted ^= std::count(line->begin(), line->end(), '"') % 2 != 0;
    if (!is_quoted || record->size() > PATH_MAX) break;
  }
  return record;
}

}  // namespace

std::string ImageRow::line() const {
  return fmt::format("{},{},{}\n", name_field(file), frame, measures);
}

std::string image_measures(const FrameInfo& frame, const std::optional<media::Position>& position) {
  const std::string place =
      position ? fmt::format("{:.7f},{:.7f},{}", position->latitude, position->longitude,
                             number_field(position->altitude_m, 3))
               : ",,";
  return fmt::format("{:.6f},{},{}", frame.seconds, number_field(frame.sharpness, 3), place);
}

std::optional<ImageRow> read_image_row(LineReader& lines) {
  while (const std::optional<std::string> record = read_record(lines)) {
    std::string_view rest = *record;
    ImageRow row{.file = take_field(rest)};
    const std::string frame = take_field(rest);
    const auto [end, error] = std::from_chars(frame.data(), frame.data() + frame.size(), row.frame);
    if (row.file.empty() || error != std::errc() || end != frame.data() + frame.size()) continue;
    row.measures = rest;
    return row;
  }
  return std::nullopt;
}

}  // namespace framepipe::encode
