#pragma once

#include "cluster/membership.hpp"

namespace shardless::cluster {

/// Decides how long a process goes on asking JetStream. Threads may call it at the same time.
class Patience {
 public:
  Patience(const NodeOptions& options, Clock& clock, Membership& membership)
      : options_(&options), clock_(&clock), membership_(&membership) {}

  /// Returns when it is time to try again. Throws `Interrupted` if the epoch is over, and `Error` to give up.
  void wait(const net::Unavailable& why);
  bool has_run_out() const { return has_run_out_; }

 private:
  const NodeOptions* options_;
  Clock* clock_;
  Membership* membership_;
  std::mutex mutex_;
  Instant failing_since_;
  std::optional<Instant> last_failure_;
  std::atomic<bool> has_run_out_ = false;
};

}  // namespace shardless::cluster
