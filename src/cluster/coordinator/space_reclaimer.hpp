#pragma once

#include "cluster/node_options.hpp"
#include "persistence/jetstream/jetstream_world.hpp"

#include <shardless/detail/base/function_ref.hpp>

namespace shardless::cluster {

/// Lets a world start although JetStream's store is full, by dropping history that is past its retention.
/// Pruning needs a write too, so the data is deleted first and the log is updated afterwards.
class SpaceReclaimer {
 public:
  SpaceReclaimer(const NodeOptions& options, Clock& clock, persistence::JetStreamWorld& jetstream)
      : options_(&options), clock_(&clock), jetstream_(&jetstream) {}

  /// Runs `action`, and again after freeing space. Throws `nats::StoreFull` if the store stays full.
  void write(detail::FunctionRef<void()> action);
  /// Whether the log still lists what was deleted.
  bool needs_pruning() const { return needs_pruning_; }
  /// Drops expired history. Only for the claimant.
  void prune();

 private:
  const NodeOptions* options_;
  Clock* clock_;
  persistence::JetStreamWorld* jetstream_;
  bool needs_pruning_ = false;
};

}  // namespace shardless::cluster
