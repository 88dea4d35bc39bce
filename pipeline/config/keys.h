#pragma once

#include "core/parameters.h"

namespace framepipe {

/// A config's top-level keys, less `chain` and `outputs`. Each is also a flag.
const ParameterTable& setting_keys();

/// An output's keys, less `chain` and `options`.
const ParameterTable& output_keys();

}  // namespace framepipe
