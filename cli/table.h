#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace framepipe::cli {

using TableRows = std::vector<std::vector<std::string>>;

/// Lines of left-aligned columns, with no line end after the last. A row's last cell may run on.
std::string format_table(const TableRows& rows, std::string_view indent = "");

}  // namespace framepipe::cli
