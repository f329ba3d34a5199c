#include "gateway/local_gateway_link.hpp"

namespace shardless::gateway {

void LocalGatewayLink::add(Gateway& gateway) {
  gateways_.emplace(gateway.id(), &gateway);
  endpoint_->sequencer.receive(gateway.id(), gateway.begin_epoch());
}

void LocalGatewayLink::remove(GatewayId gateway) {
  gateways_.erase(gateway);
  endpoint_->sequencer.remove(gateway);
}

void LocalGatewayLink::attach(const World& world) {
  tick_began_at_ = now_();
  endpoint_.emplace(*schema_, world);
  for (const auto& [id, gateway] : gateways_) endpoint_->sequencer.receive(id, gateway->begin_epoch());
  endpoint_->issue_orders();
}

std::vector<persistence::GatewayRecord> LocalGatewayLink::take_inputs(const World& world,
                                                                      std::uint64_t durable_tick) {
  tick_began_at_ = now_();
  for (const auto& [id, gateway] : gateways_) endpoint_->sequencer.receive(id, gateway->take_upload());
  auto records = endpoint_->sequencer.take_inputs(world, durable_tick);
  endpoint_->issue_orders();
  return records;
}

void LocalGatewayLink::publish(const World& world, const persistence::TickRecord& record) {
  for (auto& [id, delta] : endpoint_->make_deltas(world, record))
    gateways_.at(id)->apply({&delta, 1}, tick_began_at_);
}

}  // namespace shardless::gateway
