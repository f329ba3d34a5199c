#pragma once

#include "world/calls.hpp"
#include "world/directory.hpp"
#include "world/interests.hpp"
#include "world/receipts.hpp"
#include "world/replacements.hpp"
#include "world/timers.hpp"

namespace shardless {

/// Letters that are routed together, and the copies that routing them brings to this worker.
struct Consignment {
  /// Those that this worker sends.
  Mailbag letters{};
  /// For each of their parcels, which letters went to a home in the first round.
  std::vector<std::vector<bool>> sent_home{};
  /// What came to this home in the first round, by sender.
  std::map<WorkerIndex, Mailbag> relayed{};
  /// What came in the second round.
  Mailbag received{};
};

/// One worker's share of the messages between two ticks. `in_flight.letters`, `delayed`, `timeouts` and
/// `outbox.for_layers` hold each message of the world once. Routing them again would bring back all else.
struct Post {
  explicit Post(const Channels& channels) : delayed(channels), timeouts(channels) {}

  /// What arrives in the next tick.
  Consignment in_flight;
  /// Each waits where it was sent.
  Timers delayed;
  /// Each waits at its requester's home, where the replies can find it.
  Timers timeouts;
  OpenCalls calls;
  Replacements replacements;

  Directory directory;
  Interests interests;
  /// What the cells have produced and is not yet on its way.
  Outbox outbox;
  Receipts receipts;
  /// On the background worker's host, within a tick: those of `Outbox::client_replies`, from all workers.
  Mailbag client_replies;
};

/// The background worker runs on this one, in its cell without space.
inline constexpr WorkerIndex background_host = 0;

}  // namespace shardless
