#pragma once

#include <string_view>
#include <vector>

#include "core/parameters.h"

namespace framepipe::pipeline {

/// A key that holds a list or a map, and so has no row in a table.
struct NestedKey {
  std::string_view name;
  std::string_view help;
};

/// A config's top level takes the settings in this table, `chain`, `outputs` and `camera`. Each
/// setting is also a flag.
const ParameterTable& setting_keys();
inline constexpr NestedKey kChainKey{"chain", "the stages that every output shares, in order"};
inline constexpr NestedKey kOutputsKey{"outputs", "what to write; if not set, one default output"};

/// The keys of `camera`.
const ParameterTable& camera_keys();
inline constexpr NestedKey kCameraKey{"camera", "tags for images, where the input gives none"};

/// An output takes the keys in this table, `chain` and `options`.
const ParameterTable& output_keys();
inline constexpr NestedKey kOutputChainKey{"chain", "more stages, for this output only"};
inline constexpr NestedKey kOptionsKey{"options", "given to the encoder, as in {tune: film}"};

/// What an output's path may end in, in lower case and with the dot.
std::vector<std::string_view> output_extensions();

/// How to read an input: `fps`, `start`, `duration` and `frames`. Flags and the library's options
/// give these, and a config does not.
const ParameterTable& input_keys();

/// The row of that name, which `table` must have.
const Parameter& key_named(const ParameterTable& table, std::string_view name);

}  // namespace framepipe::pipeline
