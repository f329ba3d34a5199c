#pragma once

#include "cluster/node_options.hpp"
#include "persistence/jetstream/jetstream_world.hpp"

#include <shardless/detail/base/function_ref.hpp>

namespace shardless::cluster {

/// Gets a world going that has filled JetStream's store, by dropping what this run is not to keep. That takes
/// a write too, so the deleting comes first.
class SpaceReclaimer {
 public:
  SpaceReclaimer(const NodeOptions& options, Clock& clock, persistence::JetStreamWorld& shared)
      : options_(&options), clock_(&clock), shared_(&shared) {}

  /// Runs `action`, and again if room had to be made for it. Throws `nats::StoreFull` if there is still none.
  void write(detail::FunctionRef<void()> action);
  /// Whether the log still lists what was deleted.
  bool needs_pruning() const { return needs_pruning_; }
  /// Drops what is not to be kept. Only for the claimant.
  void prune();

 private:
  const NodeOptions* options_;
  Clock* clock_;
  persistence::JetStreamWorld* shared_;
  bool needs_pruning_ = false;
};

}  // namespace shardless::cluster
