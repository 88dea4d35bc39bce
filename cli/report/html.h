#pragma once

#include <string>
#include <string_view>

#include "core/table.h"

namespace framepipe::cli {

/// `text`, safe within an element or a quoted attribute.
std::string escape_html(std::string_view text);

/// The heading is the first row if `has_heading`, and the first column if not.
std::string html_table(const TableRows& rows, bool has_heading);

std::string data_url(std::string_view media_type, std::string_view bytes);

/// A whole page, which loads nothing and runs no script.
std::string html_page(std::string_view title, std::string_view body);

}  // namespace framepipe::cli
