#pragma once

#include <string_view>

#include "pipeline/config/node.h"

namespace framepipe {

/// Reads one YAML document as editors save it: UTF-8 or UTF-16, with any line ends. Throws a
/// UsageError, with the place, for bad syntax, a repeated key, or a document past the limits.
ConfigNode parse_yaml(std::string_view bytes, Origin origin);

}  // namespace framepipe
