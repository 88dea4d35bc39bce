#pragma once

#include <span>
#include <string>

#include "encode/output_file.h"

namespace framepipe {

/// Gives the `gpmd` tracks of a finished MP4 or MOV file, in order, the sample entry types `types`.
void relabel_telemetry(OutputFile& file, std::span<const std::string> types);

}  // namespace framepipe
