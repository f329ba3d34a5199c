#pragma once

#include "cluster/membership/observer.hpp"
#include "persistence/jetstream/connected_world.hpp"

namespace shardless::tool {

/// A world in JetStream, and what can be heard of the cluster that runs it.
class ClusterWorld {
 public:
  struct Reading {
    persistence::JetStreamWorld::LatestTerm seen;
    cluster::Term term;
  };

  /// Throws `InputError` unless it is a NATS address.
  ClusterWorld(const std::string& address, const NatsOptions& nats);

  const std::string& name() const { return connection_.name(); }
  cluster::Observer& observer() { return observer_; }
  /// Throws `InputError` if there is no such world.
  Reading read();
  /// Fences whoever wrote before. Returns false if the log has grown since the reading.
  bool replace_term(const Reading& reading, const cluster::Term& term);

 private:
  nats::NatsAddress address_;
  persistence::ConnectedWorld connection_;
  cluster::Observer observer_;
};

}  // namespace shardless::tool
