#include "core/table.h"

#include <algorithm>

#include "core/text.h"

namespace framepipe {
namespace {

std::size_t characters_in(std::string_view utf8) {
  return std::count_if(utf8.begin(), utf8.end(), [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

std::string format_table(const TableRows& rows, std::string_view indent) {
  constexpr std::size_t kGap = 2;
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i + 1 < row.size(); ++i) {
      widths[i] = std::max(widths[i], characters_in(row[i]) + kGap);
    }
  }
  std::vector<std::string> lines;
  for (const auto& row : rows) {
    std::string& line = lines.emplace_back(indent);
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += row[i];
      if (i + 1 < row.size()) line.append(widths[i] - characters_in(row[i]), ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
  }
  return text::join(lines, "\n");
}

}  // namespace framepipe
