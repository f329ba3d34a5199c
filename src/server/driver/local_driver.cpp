#include "server/driver/local_driver.hpp"

#include "base/process/this_process.hpp"
#include "persistence/world_backend.hpp"

namespace shardless::server {

LiveWorld LocalDriver::open_world(const LiveOptions& options) {
  const Game& game = context().game;
  if (!serves_clients(context().flags, game)) return LiveWorld{game, options};
  gateway_ = context().open_gateway_runner();
  link_.emplace(gateway_->replication_schema(), [] { return system_clock().now(); });
  LiveWorld opened = LiveWorldAccess::open(game, options, nullptr, &*link_);
  link_->add(gateway_->gateway());
  return opened;
}

void LocalDriver::tick() { gateway_ ? gateway_->tick(live(), *link_) : live().step(); }

cluster::Directive LocalDriver::directive() {
  return world().ended() || context().stop.received() ? cluster::Directive::stop : cluster::Directive::go_on;
}

void LocalDriver::add_totals(RunTotals& totals) {
  if (gateway_) totals.gateway = gateway_->gateway().statistics();
}

void LocalDriver::expose(inspector::InspectedWorld& inspected) {
  inspected.live = &live();
  inspected.gateways = [this]() -> std::map<std::uint64_t, std::string> {
    if (!gateway_) return {};
    return {{gateway_->gateway().id(), label_of_this_process()}};
  };
}

std::chrono::milliseconds LocalDriver::idle() {
  if (!gateway_) return LiveDriver::idle();
  gateway_->poll();
  return GatewayRunner::longest_sleep;
}

bool LocalDriver::release() {
  drop_world();
  link_.reset();
  gateway_.reset();
  return true;
}

}  // namespace shardless::server
