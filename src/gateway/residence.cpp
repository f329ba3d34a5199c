#include "gateway/residence.hpp"

namespace shardless::gateway {

void Residence::add(Gateway& gateway) {
  gateways_.emplace(gateway.id(), &gateway);
  desk_.reception.take(gateway.id(), gateway.begin_epoch());
}

void Residence::remove(GatewayId gateway) {
  gateways_.erase(gateway);
  desk_.reception.lose(gateway);
}

void Residence::before_tick(LiveWorld& live, Instant now) {
  now_ = now;
  for (const auto& [id, gateway] : gateways_) desk_.reception.take(id, gateway->take_upload());
  desk_.reception.submit(live);
  desk_.issue_orders();
}

void Residence::on_pieces(std::map<GatewayId, Piece> pieces) {
  for (auto& [id, piece] : pieces) gateways_.at(id)->apply({&piece, 1}, now_);
}

}  // namespace shardless::gateway
