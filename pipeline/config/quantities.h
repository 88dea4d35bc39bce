#pragma once

#include <optional>
#include <string_view>

/// Reads numbers as users write them. Each function gives nothing unless the whole text is one
/// finite value.
namespace framepipe::pipeline {

std::optional<double> parse_number(std::string_view text);

/// Seconds, from `12.5`, `12.5s` or `1:02:03.5`.
std::optional<double> parse_time(std::string_view text);

/// `512M`, `2GiB` or `20Mbps`, where each of k, M, G and T is a further factor of `step`.
std::optional<double> parse_scaled(std::string_view text, double step);

// Regular expressions for the usual spellings of times and of scaled numbers.
inline constexpr std::string_view kTimePattern =
    R"(([0-9]+(:[0-5]?[0-9]){0,2}(\.[0-9]*)?|\.[0-9]+) ?s?)";
inline constexpr std::string_view kScaledPattern =
    R"(([0-9]+(\.[0-9]*)?|\.[0-9]+) ?([kKmMgGtT]([iI]?[bB]?|bps|b/s|bit/s))?)";

}  // namespace framepipe::pipeline
