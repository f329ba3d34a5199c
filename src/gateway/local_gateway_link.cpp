#include "gateway/local_gateway_link.hpp"

namespace shardless::gateway {

void LocalGatewayLink::add(Gateway& gateway) {
  gateways_.emplace(gateway.id(), &gateway);
  endpoint_.sequencer.take(gateway.id(), gateway.begin_epoch());
}

void LocalGatewayLink::remove(GatewayId gateway) {
  gateways_.erase(gateway);
  endpoint_.sequencer.lose(gateway);
}

void LocalGatewayLink::before_tick(LiveWorld& live, Instant now) {
  now_ = now;
  for (const auto& [id, gateway] : gateways_) endpoint_.sequencer.take(id, gateway->take_upload());
  endpoint_.sequencer.submit(live);
  endpoint_.issue_orders();
}

void LocalGatewayLink::on_tick_deltas(std::map<GatewayId, TickDelta> tick_deltas) {
  for (auto& [id, tick_delta] : tick_deltas) gateways_.at(id)->apply({&tick_delta, 1}, now_);
}

}  // namespace shardless::gateway
