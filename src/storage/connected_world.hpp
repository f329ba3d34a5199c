#pragma once

#include "net/nats.hpp"
#include "storage/shared_world.hpp"

namespace shardless::storage {

/// A world in JetStream with a connection of its own, for a command that runs once. Its calls outlast an
/// election among the servers, and then throw `net::Unavailable`.
class ConnectedWorld {
 public:
  ConnectedWorld(const net::NatsAddress& address, const NatsOptions& options);

  net::Broker& broker() { return *broker_; }
  SharedWorld& shared() { return shared_; }
  Storage& storage() { return *storage_; }
  /// Without secrets.
  const std::string& name() const { return broker_->name(); }

 private:
  std::unique_ptr<net::Broker> broker_;
  SharedWorld shared_;
  std::unique_ptr<Storage> storage_;
};

}  // namespace shardless::storage
