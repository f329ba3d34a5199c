#pragma once

#include "cell/messages/message_buffer.hpp"

#include <absl/container/flat_hash_set.h>

namespace shardless {

struct WorkerState;

/// Finds the messages that no cell has claimed, among those for which no single cell can tell; see
/// `needs_receipt`. The worker that sent one checks its own cells first. If none has claimed it, the
/// background worker's host waits for a receipt from another worker.
class Receipts {
 public:
  /// Once the cells have run, and while their messages still exist. `inputs` are those among the tick's
  /// inputs.
  void collect(WorkerState& worker, const MessageBuffers& inputs);

  /// In the first round of each pass.
  void send(WorkerState& worker);
  void receive(const WorkerState& worker);

  /// After the last of those in a tick: what has no receipt goes into `unclaimed`, or is counted.
  void finish(WorkerState& worker, MessageBuffers& unclaimed);

 private:
  struct PendingReceipt {
    /// On their `Unclaimed` channels.
    MessageBuffers messages;
    /// The channels and identities of those that the game does not read there.
    std::vector<std::pair<ChannelIndex, std::uint64_t>> to_count;
  };

  PendingReceipt outgoing_;
  std::vector<std::uint64_t> outgoing_receipts_;
  PendingReceipt waiting_;
  absl::flat_hash_set<std::uint64_t> receipts_;
};

}  // namespace shardless
