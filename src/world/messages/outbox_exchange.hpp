#pragma once

#include "world/tick/worker_state.hpp"

/// What the first round of a tick does with all that the cells have produced, other than entities: timers,
/// receipts, calls, tallies and globals.
namespace shardless {

/// Once the cells have run: drops the messages that they were given. `inputs` are those among the tick's
/// inputs.
void drop_delivered_messages(WorkerState& worker, const MessageBuffers& inputs);

/// In each pass: takes what the cells have produced, and keeps the directories up to date.
void send_outboxes(WorkerState& worker);
/// Call it once the arrivals of the round were absorbed.
void receive_outboxes(WorkerState& worker);
/// After the last `receive_outboxes` of a tick.
void finish_messages(WorkerState& worker);

/// In the last round of a tick, so that the limit on timers holds for the world and not for each worker.
void announce_timers(WorkerState& worker);
void count_timers(WorkerState& worker);

}  // namespace shardless
