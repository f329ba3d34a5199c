#pragma once

#include "cell/cell_data.hpp"
#include "cell/phases/edits.hpp"

namespace shardless {

/// Puts rows in bucket order, and copies the start-of-tick state that systems will ask for.
void index_phase(CellData& cell);

/// Sorts the messages that the exchange left in the cell's mailboxes into its entities' inboxes. It comes
/// after the index, which moves rows.
void deliver_phase(CellData& cell);

/// Runs the systems. Returns false if one failed so that the tick cannot go on.
bool run_phase(CellData& cell);

/// One try of that phase, as far as `end` if there is one. What the systems do stays in their tasks. If they
/// fail, it returns the failures of the earliest that did, which are those of its sources on every layout.
std::vector<Failure> try_systems(CellData& cell, const SystemPlan* end = nullptr);

/// Runs the background worker's systems, in a cell without space. Returns false like `run_phase`.
bool run_background(CellData& cell);

/// Applies what the systems deferred, then the edits, and brings positions back inside the world.
/// Every cell is given all edits, and one in the world takes those that spawn.
void commit_phase(CellData& cell, std::span<const Edit> edits, bool takes_spawns);

/// The last part of the commit: derives centres, confines positions, rounds what clients predict with,
/// places attached entities and derives boxes.
void finish_positions(CellData& cell);

/// Runs the game's `init_world` hooks in the first cell and its `on_start` functions in the one without
/// space, and commits their spawns.
void start_world(CellData& first, CellData& placeless);

}  // namespace shardless
