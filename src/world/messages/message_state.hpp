#pragma once

#include "world/messages/directory.hpp"
#include "world/messages/open_calls.hpp"
#include "world/messages/receipts.hpp"
#include "world/messages/replacements.hpp"
#include "world/messages/timers.hpp"
#include "world/messages/topic_directory.hpp"

namespace shardless {

/// Messages that are routed together, and the copies that routing them brings to this worker.
struct RoutedMessages {
  /// Those that this worker sends.
  MessageBuffers messages{};
  /// For each of their buffers, which messages went to a home in the first round.
  std::vector<std::vector<bool>> sent_home{};
  /// What came to this home in the first round, by sender.
  std::map<WorkerIndex, MessageBuffers> relayed{};
  /// What came in the second round.
  MessageBuffers received{};
};

/// One worker's share of the messages between two ticks. `in_flight.messages`, `delayed`, `timeouts` and
/// `outbox.for_layers` hold each message of the world once. Routing them again would bring back all else.
struct MessageState {
  explicit MessageState(const Channels& channels) : delayed(channels), timeouts(channels) {}

  /// What arrives in the next tick.
  RoutedMessages in_flight;
  /// Each waits where it was sent.
  Timers delayed;
  /// Each waits at its requester's home, where the replies can find it.
  Timers timeouts;
  OpenCalls calls;
  Replacements replacements;

  Directory directory;
  TopicDirectory topics;
  /// What the cells have produced and is not yet on its way.
  Outbox outbox;
  Receipts receipts;
  /// On the background worker's host, within a tick: those of `Outbox::client_replies`, from all workers.
  MessageBuffers client_replies;
};

}  // namespace shardless
