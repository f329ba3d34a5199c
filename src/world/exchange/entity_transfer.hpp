#pragma once

#include "world/tick/worker_state.hpp"

/// What entities do in the two rounds of a tick. They move in the first, so that in the second their new cell
/// can say who needs their ghosts, and every worker knows which cells exist.
namespace shardless {

void send_handovers(WorkerState& worker);
/// Call once the round has arrived. Leaves each cell's arrivals to be absorbed.
void receive_handovers(WorkerState& worker);

void send_ghosts(WorkerState& worker);
void receive_ghosts(WorkerState& worker);

}  // namespace shardless
