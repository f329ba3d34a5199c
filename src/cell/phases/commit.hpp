#pragma once

#include "cell/systems/system_run.hpp"

namespace shardless {

void each_task(const CellData& cell, FunctionRef<void(Task&)> visit);

/// Moves the tasks' failures and outboxes to the cell. Returns false if the tick cannot go on.
bool report_runs(CellData& cell);

/// Ends the systems' part of the tick: drops their mail and events, and returns the changes that they
/// deferred. The values of those last until the tasks' `changes` are cleared.
std::vector<Change> take_changes(CellData& cell);

/// Moves what the run's tasks have spawned into the cell.
void insert_spawns(CellData& cell, const SystemRun& run);

/// Notes the adds that replace what a layer writes. Call it before they are applied, and only for the game's
/// own changes, since those of the engine can depend on the layout.
void note_replacements(CellData& cell, std::span<const Change> changes);

/// Applies the changes, which are in any order, and leaves their values moved from.
void apply_changes(CellData& cell, std::span<Change> changes);

}  // namespace shardless
