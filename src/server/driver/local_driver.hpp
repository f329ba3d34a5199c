#pragma once

#include "server/driver/live_driver.hpp"
#include "server/gateways/gateway_thread.hpp"

namespace shardless::server {

/// Runs a world in this process, with a gateway beside it if the game has clients.
class LocalDriver final : public LiveDriver {
 public:
  using LiveDriver::LiveDriver;
  LocalDriver(const LocalDriver&) = delete;
  LocalDriver& operator=(const LocalDriver&) = delete;
  /// The world goes before its gateway.
  ~LocalDriver() override { drop_world(); }

  void tick() override { live().step(); }
  cluster::Directive directive() override;
  void add_totals(RunTotals& totals) override;
  void expose(inspector::InspectedWorld& inspected) override;
  bool release() override;

 private:
  LiveWorld open_world(const LiveOptions& options) override;

  std::optional<GatewayThread> gateway_;
};

}  // namespace shardless::server
