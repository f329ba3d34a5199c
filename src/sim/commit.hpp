#pragma once

#include "sim/system_run.hpp"

namespace shardless {

/// Moves what the run's tasks have spawned into the cell.
void insert_spawns(CellData& cell, const SystemRun& run);

/// Applies the changes, which are in any order, and leaves their values moved from.
void apply_changes(CellData& cell, std::span<Change> changes);

}  // namespace shardless
