#pragma once

#include "cluster/membership/membership.hpp"
#include "persistence/jetstream/jetstream_world.hpp"

#include <atomic>
#include <mutex>

namespace shardless::cluster {

/// Decides how long a process goes on asking JetStream. Threads may call it at the same time.
class RetryPolicy {
 public:
  RetryPolicy(const NodeOptions& options, Membership& membership)
      : options_(&options), membership_(&membership) {}

  /// Returns when it is time to try again. Throws `Interrupted` if the epoch is over, or to give up: that is
  /// this process's failure, and must not pass for the world's.
  void wait(const persistence::Outage& why);
  /// Throws `Error` once it has given up.
  void check() const;

 private:
  const NodeOptions* options_;
  Membership* membership_;
  mutable std::mutex mutex_;
  std::optional<std::string> failure_;
  /// Of the last outage. The log tells of each that grows long.
  std::atomic<bool> was_long_ = false;
};

}  // namespace shardless::cluster
