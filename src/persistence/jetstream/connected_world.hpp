#pragma once

#include "nats/nats.hpp"
#include "persistence/jetstream/jetstream_world.hpp"

namespace shardless::persistence {

/// A world in JetStream with a connection of its own, for a command that runs once. Its calls outlast an
/// election among the servers, and then throw `nats::Unavailable`.
class ConnectedWorld {
 public:
  ConnectedWorld(const nats::NatsAddress& address, const NatsOptions& options);

  nats::Broker& broker() { return *broker_; }
  JetStreamWorld& world() { return world_; }
  Storage& storage() { return *storage_; }
  /// Without secrets.
  const std::string& name() const { return broker_->name(); }

 private:
  std::unique_ptr<nats::Broker> broker_;
  JetStreamWorld world_;
  std::unique_ptr<Storage> storage_;
};

}  // namespace shardless::persistence
