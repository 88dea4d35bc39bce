#include "cli/report/html.h"

#include <fmt/core.h>

#include <cstdint>

namespace framepipe::cli {
namespace {

constexpr std::string_view kStyle = R"(
:root { color-scheme: light dark; --faint: #8884; --decode: #2a78c8; --chain: #1f9d6b; --encode: #d9822b }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 960px; margin: 2em auto; padding: 0 1em }
h1, h2, td { overflow-wrap: anywhere }
h2 { margin-top: 2em; border-bottom: 1px solid var(--faint) }
h3 { margin: 1.5em 0 0 }
h3 + p { margin: 0 0 .5em; opacity: .7 }
table { border-collapse: collapse }
th, td { padding: .15em 1.2em .15em 0; text-align: left; vertical-align: top }
th { white-space: nowrap }
svg { width: 100%; font-size: 13px }
svg text { fill: currentColor }
svg line { stroke: var(--faint) }
svg polyline { fill: none; stroke: var(--chain); stroke-width: 2; stroke-linejoin: round }
.decode { fill: var(--decode) } .chain { fill: var(--chain) } .encode { fill: var(--encode) }
.odd { opacity: .6 }
.pair { display: flex; gap: 1em }
figure { flex: 1; margin: 0 }
img { width: 100% }
)";

}  // namespace

std::string escape_html(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    if (std::string_view("&<>\"'").find(letter) == std::string_view::npos) {
      safe += letter;
    } else {
      safe += fmt::format("&#{};", static_cast<int>(letter));
    }
  }
  return safe;
}

std::string html_table(const TableRows& rows, bool has_heading) {
  std::string html = "<table>\n";
  for (std::size_t row = 0; row < rows.size(); ++row) {
    html += "<tr>";
    for (std::size_t column = 0; column < rows[row].size(); ++column) {
      const char* tag = (has_heading ? row : column) == 0 ? "th" : "td";
      html += fmt::format("<{0}>{1}</{0}>", tag, escape_html(rows[row][column]));
    }
    html += "</tr>\n";
  }
  return html + "</table>\n";
}

std::string data_url(std::string_view media_type, std::string_view bytes) {
  constexpr std::string_view kBase64 =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string url = fmt::format("data:{};base64,", media_type);
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view group = bytes.substr(at, 3);
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < group.size(); ++i) {
      bits |= static_cast<std::uint8_t>(group[i]) << (16 - 8 * i);
    }
    for (std::size_t i = 0; i < 4; ++i)
      url += i > group.size() ? '=' : kBase64[bits >> (18 - 6 * i) & 63];
  }
  return url;
}

std::string html_page(std::string_view title, std::string_view body) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title>
<style>{1}</style>
</head>
<body>
<h1>{0}</h1>
{2}</body>
</html>
)",
                     escape_html(title), kStyle, body);
}

}  // namespace framepipe::cli
