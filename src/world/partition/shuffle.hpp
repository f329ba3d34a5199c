#pragma once

#include "world/tick/worker_state.hpp"

#include <shardless/core/random.hpp>

namespace shardless {

/// Splits, merges and moves cells for no reason, which is how tests and `--check-layouts` meet every kind
/// of border in a few ticks.
void propose_at_random(const WorkerState& worker, int deepest, Random random, Proposal& proposal);

}  // namespace shardless
