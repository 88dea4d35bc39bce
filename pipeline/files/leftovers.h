#pragma once

#include <filesystem>
#include <span>

#include "media/recording.h"
#include "pipeline/files/claims.h"

namespace framepipe::pipeline {

/// For an input whose `targets` have been committed, and were left at `locations`. Deals with the
/// sidecars and the further levels of earlier outputs, which would pass for the new ones': removes
/// those that the rules allow and that are provably theirs, and warns of the rest.
void clear_leftovers(std::span<const Target> targets,
                     std::span<const std::filesystem::path> locations,
                     const media::Recording& recording, const PathClaims& claims);

}  // namespace framepipe::pipeline
