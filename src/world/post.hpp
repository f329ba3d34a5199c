#pragma once

#include "world/directory.hpp"
#include "world/interests.hpp"
#include "world/timers.hpp"

namespace shardless {

/// One worker's share of the messages between two ticks. `in_flight`, `delayed` and `timeouts` hold each
/// message of the world once. All else is copies and pointers, which routing them again would bring back.
struct Post {
  explicit Post(const Channels& channels) : delayed(channels), timeouts(channels) {}

  /// What arrives in the next tick.
  Mailbag in_flight;
  /// Each waits where it was sent.
  Timers delayed;
  /// Each waits at its requester's home, where the replies can find it.
  Timers timeouts;

  Directory directory;
  Interests interests;
  /// What the cells have produced and is not yet on its way.
  Outbox outbox;
  /// What goes to the background worker as unclaimed unless a receipt comes for it.
  Mailbag unconfirmed;
  /// For each parcel of `in_flight`, which letters went to a home in the first round.
  std::vector<std::vector<bool>> sent_home;
  /// What came to this home in the first round, by sender.
  std::map<WorkerIndex, Mailbag> relayed;
  /// What came in the second round.
  Mailbag received;
};

/// The background worker runs on this one, in its cell without space.
inline constexpr WorkerIndex background_host = 0;

}  // namespace shardless
