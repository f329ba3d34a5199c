#pragma once

#include "gateway/feeder.hpp"
#include "gateway/reception.hpp"

namespace shardless::gateway {

/// The world's side of its gateways on the first worker, for one epoch.
class Desk {
 public:
  /// It is given all pieces of this process at the end of each tick.
  using OnPieces = std::function<void(std::uint64_t tick, std::map<GatewayId, Piece> pieces)>;

  /// The world, or what it is moved into, must not step once this has gone.
  Desk(const Catalogue& catalogue, const World& world, OnPieces on_pieces);
  Desk(const Desk&) = delete;
  Desk& operator=(const Desk&) = delete;

  /// Before each tick, after any `Reception::submit`. Returns what the feeders of other processes must obey
  /// too.
  std::vector<FeedOrder> issue_orders();

  Reception reception;

 private:
  Feeder feeder_;
  OnPieces on_pieces_;
};

}  // namespace shardless::gateway
