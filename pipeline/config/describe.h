#pragma once

#include <string>

#include "core/parameters.h"

namespace framepipe {

/// What a parameter takes, for people: `a whole number from 1 to 255`.
std::string describe_allowed(const Parameter& parameter);

/// Its help, and any unit that `describe_allowed` does not give.
std::string describe_meaning(const Parameter& parameter);

/// As a config would write it; `auto` if it is not set.
std::string describe_value(const Value& value);

}  // namespace framepipe
