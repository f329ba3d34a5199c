#include "node/station.hpp"

namespace shardless::node {

Station::Station(const Game& game, const ListenOptions& options, int threads, gateway::Logger log)
    : catalogue_(game), listeners_(options, threads, std::move(log)) {
  renew({});
}

Station::~Station() { gateway_->shut_down("the server has stopped", system_clock().now()); }

void Station::renew(const std::string& reason) {
  if (gateway_) {
    listeners_.frontage().log("the gateway starts afresh, since " + reason);
    gateway_->shut_down(reason, system_clock().now());
    started_ = connection::unix_now();
  }
  gateway::GatewayId id = 0;
  connection::fill_randomly(std::as_writable_bytes(std::span{&id, 1}));
  gateway_.emplace(catalogue_, listeners_.frontage(), id | 1U, started_);
}

void Station::tend() {
  const Instant now = system_clock().now();
  gateway_->receive(now, connection::unix_now());
  if (in_seconds(now - sent_at_) > std::min(2 / catalogue_.plan.world.tick_hz, 0.1)) send();
}

void Station::send() {
  sent_at_ = system_clock().now();
  gateway_->send(sent_at_);
}

}  // namespace shardless::node
