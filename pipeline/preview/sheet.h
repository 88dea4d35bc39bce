#pragma once

#include <span>
#include "core/batch.h"
#include "pipeline/preview/snapshots.h"

namespace framepipe::pipeline {

int sheet_columns(int pictures);

/// One picture of the snapshots in a grid, each under its label.
Batch compose_sheet(std::span<const Snapshot> snapshots);

}  // namespace framepipe::pipeline
