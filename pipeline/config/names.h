#pragma once

#include <span>
#include <string>
#include <string_view>

namespace framepipe {

/// The spelling that names are compared in: `Max-Memory` is `max_memory`.
std::string canonical_name(std::string_view name);

/// Says that `name` is no known `what`, with the nearest of `known` and then all of them.
std::string unknown_name(std::string_view what, std::string_view name,
                         std::span<const std::string_view> known);

}  // namespace framepipe
