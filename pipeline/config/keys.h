#pragma once

#include <string_view>

#include "core/parameters.h"

namespace framepipe {

/// A config's top-level keys, less `chain` and `outputs`. Each is also a flag.
const ParameterTable& setting_keys();

/// An output's keys, less `chain` and `options`.
const ParameterTable& output_keys();

/// How to read an input: `fps`, `start`, `duration` and `frames`. Flags and the library's options
/// give these, and a config does not.
const ParameterTable& input_keys();

/// The row of that name, which `table` must have.
const Parameter& key_named(const ParameterTable& table, std::string_view name);

}  // namespace framepipe
