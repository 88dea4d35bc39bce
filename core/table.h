#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace framepipe {

using TableRows = std::vector<std::vector<std::string>>;

/// Lines of left-aligned columns, with no line end after the last. A row's last cell does not count
/// toward its column's width, so it may be long.
std::string format_table(const TableRows& rows, std::string_view indent = "");

}  // namespace framepipe
