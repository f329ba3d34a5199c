#pragma once

#include "world/worker_state.hpp"

/// What messages, tallies and globals do in the first round of a tick. A message goes to a home if only
/// that can know where its recipients are; the router takes all the rest of the way in the second round.
namespace shardless {

/// Takes what the cells have produced, and keeps the directories up to date.
void collect_post(WorkerState& worker);
/// `inputs` are the messages among this tick's inputs.
void send_post(WorkerState& worker, const Mailbag& inputs);

/// Call these once the arrivals of the round were absorbed.
void settle_addresses(WorkerState& worker);
void receive_post(WorkerState& worker);

}  // namespace shardless
