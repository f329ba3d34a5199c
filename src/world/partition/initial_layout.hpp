#pragma once

#include "world/tick/worker_state.hpp"

namespace shardless {

/// Proposes a cluster's first cells and cuts from samples of all workers' entities, wherever those are now.
/// Without it they would all pass through the one worker that has the first cell. It takes two rounds.
void propose_initial_layout(WorkerState& worker);

}  // namespace shardless
