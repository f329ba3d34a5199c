#pragma once

#include "cell/faults/tick_failure.hpp"
#include "server/run_context.hpp"

/// What an error says about getting a persistent world going again. Each of these texts follows on from the
/// error's.
namespace shardless::server {

/// `is_journaled`: whether the journal holds the tick that failed. `edits`: those that will wait for it
/// again. For a world that one process runs, this tries its advice on a copy in memory, so that world must
/// have been closed.
std::string advice_after(const TickFailure& failure, bool is_journaled, std::span<const WorldInput> edits,
                         const RunContext& context);

std::string advice_for_lack_of_memory(const RunContext& context);

}  // namespace shardless::server
