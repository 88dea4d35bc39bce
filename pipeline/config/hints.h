#pragma once

// Refusals of a `--set` or an `--add` that is nearly right. Each ends with words that would work.

#include <span>
#include <string>
#include <vector>

#include "pipeline/config/overrides.h"

namespace framepipe::pipeline {

/// The canonical names of the stages in a config's chains.
using StageNames = std::span<const std::string>;

/// Throws a UsageError if the key of `change` is only the end of an output's key or a stage's, or
/// is another tool's word for a stage.
void refuse_short_key(const ConfigNode& root, StageNames present, const Override& change);

/// For a key that starts with a stage that the config lacks.
[[noreturn]] void refuse_absent_stage(StageNames present, const Override& change);

/// The kinds in the value of a `drop`, unchecked. `drop` may be null.
std::vector<std::string> kinds_in(const ConfigNode* drop);

}  // namespace framepipe::pipeline
