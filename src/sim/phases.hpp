#pragma once

#include "sim/cell_data.hpp"
#include "sim/edits.hpp"

namespace shardless {

/// Puts rows in bucket order, and copies the start-of-tick state that systems will ask for.
void index_phase(CellData& cell);

/// Runs the systems. Returns false if one failed so that the tick cannot go on.
bool run_phase(CellData& cell);

/// Applies what the systems deferred, then the edits, and brings positions back inside the world.
/// Every cell is given all edits, and one in the world takes those that spawn.
void commit_phase(CellData& cell, std::span<const Edit> edits, bool takes_spawns);

/// Runs the game's `on_start` functions and commits their spawns.
void start_world(CellData& cell);

}  // namespace shardless
