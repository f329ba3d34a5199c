#pragma once

#include "world/tick/worker_state.hpp"

/// The first leg of a message. It goes to a home in the first round if only that can know where its
/// recipients are; the router takes it the rest of the way in the second.
namespace shardless {

void send_to_homes(WorkerState& worker, RoutedMessages& routed, RecordKind kind);
void receive_at_home(const WorkerState& worker, RoutedMessages& routed, RecordKind kind);

}  // namespace shardless
