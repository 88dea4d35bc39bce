#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "framepipe/error.h"

namespace framepipe::pipeline {

/// The spelling that names are compared in: `Max-Memory` is `max_memory`.
std::string canonical_name(std::string_view name);

/// The one of `known` for which `name` is a slip, a start or another tool's word, if any is.
std::optional<std::string_view> nearest_name(std::string_view name,
                                             std::span<const std::string_view> known);

/// Says that `name` is no known `what`, with any `nearest_name` and then all of `known`.
std::string unknown_name(std::string_view what, std::string_view name,
                         std::span<const std::string_view> known);

/// The `name` of each of `things`.
template <typename Range>
std::vector<std::string_view> names_of(const Range& things) {
  std::vector<std::string_view> names;
  names.reserve(std::size(things));
  for (const auto& thing : things) names.emplace_back(thing.name);
  return names;
}

/// The one of `things` that a user means by `name`. Throws a UsageError with `unknown_name`.
template <typename Thing>
const Thing& find_named(std::span<const Thing> things, std::string_view name,
                        std::string_view what) {
  for (const Thing& thing : things) {
    if (thing.name == canonical_name(name)) return thing;
  }
  throw UsageError(unknown_name(what, name, names_of(things)));
}

}  // namespace framepipe::pipeline
