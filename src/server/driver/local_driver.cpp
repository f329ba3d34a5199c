#include "server/driver/local_driver.hpp"

#include "base/process/this_process.hpp"
#include "persistence/world_backend.hpp"

namespace shardless::server {

LiveWorld LocalDriver::open_world(const LiveOptions& options) {
  const Game& game = context().game;
  if (!serves_clients(context().flags, game)) return LiveWorld{game, options};
  gateway_.emplace(
      game, [this] { return context().open_gateway_runner(); },
      [&log = context().log](std::string_view text) { log.warn(text); });
  return LiveWorldAccess::open(game, options, nullptr, &*gateway_);
}

cluster::Directive LocalDriver::directive() {
  if (gateway_) gateway_->raise_failure();
  return world().ended() || context().stop.received() ? cluster::Directive::stop : cluster::Directive::go_on;
}

void LocalDriver::add_totals(RunTotals& totals) {
  if (gateway_) totals.gateway = gateway_->statistics();
}

void LocalDriver::expose(inspector::InspectedWorld& inspected) {
  inspected.live = &live();
  inspected.gateways = [this]() -> std::map<std::uint64_t, std::string> {
    const std::uint64_t id = gateway_ ? gateway_->id() : 0;
    if (id == 0) return {};
    return {{id, label_of_this_process()}};
  };
}

bool LocalDriver::release() {
  drop_world();
  gateway_.reset();
  return true;
}

}  // namespace shardless::server
