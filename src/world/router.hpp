#pragma once

#include "world/worker_state.hpp"

/// The last leg of a message: into the mailboxes of this worker's cells, or to the workers whose cells it is
/// for. A mailbox only points at the message.
namespace shardless {

/// Fills the second round.
void send_letters(WorkerState& worker, const Consignment& consignment);
void receive_letters(WorkerState& worker, Consignment& consignment);

/// For letters that every other worker that they concern has too.
void route_locally(WorkerState& worker, const Mailbag& letters);

}  // namespace shardless
