#include "gateway/desk.hpp"

#include "core/activity.hpp"
#include "world/capture.hpp"
#include "world/world_state.hpp"

namespace shardless::gateway {

Desk::Desk(const Catalogue& catalogue, const World& world, OnPieces on_pieces)
    : reception(catalogue, world.tick() + 1),
      feeder_(catalogue, WorldAccess::state(world).workers()),
      on_pieces_(std::move(on_pieces)) {
  auto& state = WorldAccess::state(world);
  state.publisher.subscribe(state.plan, {.inputs = true}, [this](const std::shared_ptr<const Frame>& frame) {
    const TimedActivity activity{Activity::Kind::gateway};
    const Ledger ledger = reception.account(*frame);
    std::map<GatewayId, Piece> pieces = feeder_.cut(frame->tick);
    for (auto& [gateway, piece] : pieces) piece.ledger = ledger;
    on_pieces_(frame->tick, std::move(pieces));
  });
}

std::vector<FeedOrder> Desk::issue_orders() {
  std::vector<FeedOrder> orders = reception.take_orders();
  for (const FeedOrder& order : orders) feeder_.obey(order);
  return orders;
}

}  // namespace shardless::gateway
