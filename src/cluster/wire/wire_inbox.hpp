#pragma once

#include "cluster/wire/wire.hpp"

#include <deque>
#include <map>

namespace shardless::cluster {

/// Throws `UsageError` unless `to` is another of the wire's processes.
void check_recipient(const Wire& wire, WorkerIndex to);

/// Holds a wire's messages until they are read. Workers go in step, which is what keeps its queues short.
class WireInbox {
 public:
  explicit WireInbox(Clock& clock) : clock_(&clock) {}

  /// Drops the message after `hang_up`.
  void add(Lane lane, Wire::Message message);

  /// These are a `Wire`'s.
  std::optional<Wire::Message> poll(Lane lane);
  Wire::Message receive(Lane lane);
  void hang_up();

 private:
  struct Queue {
    explicit Queue(Clock& clock) : changed(clock) {}

    std::deque<Wire::Message> messages;
    Condition changed;
  };

  Queue& queue_of(Lane lane) { return queues_.try_emplace(lane, *clock_).first->second; }
  std::optional<Wire::Message> take(Queue& queue) const;

  Clock* clock_;
  std::mutex mutex_;
  std::map<Lane, Queue> queues_;
  bool hung_up_ = false;
};

}  // namespace shardless::cluster
