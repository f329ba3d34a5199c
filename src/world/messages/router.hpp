#pragma once

#include "world/tick/worker_state.hpp"

/// The last leg of a message: into the mailboxes of this worker's cells, or to the workers whose cells it is
/// for. A mailbox only points at the message.
namespace shardless {

/// Fills the second round.
void send_messages(WorkerState& worker, const RoutedMessages& routed);
void receive_messages(WorkerState& worker, RoutedMessages& routed);

/// For messages that every other worker that they concern has too.
void route_locally(WorkerState& worker, const MessageBuffers& messages);

}  // namespace shardless
