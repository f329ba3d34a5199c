#pragma once

#include "gateway/desk.hpp"
#include "gateway/gateway.hpp"

namespace shardless::gateway {

/// Ties a world to gateways that are in its own process.
class Residence {
 public:
  /// It must last for as long as the world steps.
  Residence(const Catalogue& catalogue, const World& world)
      : desk_(catalogue, world,
              [this](std::uint64_t, std::map<GatewayId, Piece> pieces) { on_pieces(std::move(pieces)); }) {}

  /// The gateway must last until `remove`.
  void add(Gateway& gateway);
  void remove(GatewayId gateway);

  /// Hands in what the clients have done. The tick's pieces are applied as of `now`; sending is up to the
  /// caller.
  void before_tick(LiveWorld& live, Instant now);
  /// For the ticks of a journal.
  void before_replay() { desk_.issue_orders(); }

 private:
  void on_pieces(std::map<GatewayId, Piece> pieces);

  Desk desk_;
  std::map<GatewayId, Gateway*> gateways_;
  Instant now_;
};

}  // namespace shardless::gateway
