#pragma once

#include "decode/inventory/file_bytes.h"
#include "decode/inventory/findings.h"

namespace framepipe::decode {

/// How many of each a Matroska file lists. FFmpeg passes over those that it has no use for.
struct MatroskaCounts {
  int tracks = 0;
  int attachments = 0;
  int chapters = 0;  ///< of every edition and level
};

/// Reads the elements before the first cluster, and those that a seek head points to. Unknown ones
/// and binary tags go to `findings`.
MatroskaCounts survey_matroska(const FileBytes& file, Findings& findings);

}  // namespace framepipe::decode
