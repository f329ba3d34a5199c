#pragma once

#include "gateway/local_gateway_link.hpp"
#include "server/gateways/gateway_runner.hpp"

namespace shardless::server {

/// Serves the clients of a world that is in this process.
class Host {
 public:
  /// The world must not step once this has gone.
  Host(GatewayRunner& gateway_runner, LiveWorld& live)
      : gateway_runner_(&gateway_runner),
        live_(&live),
        gateway_link_(gateway_runner.replication_schema(), live.world()) {
    gateway_link_.add(gateway_runner.gateway());
  }

  /// Runs one tick, with what clients have done, and sends them what has come of it.
  void step() {
    if (gateway_runner_->gateway().needs_restart()) {
      gateway_link_.remove(gateway_runner_->gateway().id());
      gateway_runner_->renew("it has run out of frame numbers");
      gateway_link_.add(gateway_runner_->gateway());
    }
    gateway_runner_->gateway().receive(system_clock().now(), protocol::unix_now());
    gateway_link_.before_tick(*live_, system_clock().now());
    live_->step();
    gateway_runner_->send();
  }

 private:
  GatewayRunner* gateway_runner_;
  LiveWorld* live_;
  gateway::LocalGatewayLink gateway_link_;
};

}  // namespace shardless::server
