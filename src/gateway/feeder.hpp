#pragma once

#include "gateway/cell_feed.hpp"
#include "world/crew.hpp"

namespace shardless::gateway {

/// The world's side of its gateways, in one process: it cuts each tick into a piece for each of them.
class Feeder {
 public:
  /// The workers are those of this process, and must outlive it.
  Feeder(const Catalogue& catalogue, Workers workers) : catalogue_(&catalogue), workers_(workers) {}

  void obey(const FeedOrder& order);
  /// Call it after every tick. The pieces have no ledger.
  std::map<GatewayId, Piece> cut(std::uint64_t tick);

 private:
  struct Customer {
    Wishlist wishlist;
    std::uint64_t entities_from = FeedOrder::never;
    /// By worker and serial.
    std::map<std::pair<WorkerIndex, std::uint64_t>, CellFeed> cells;
  };

  void add_dispatches(std::map<GatewayId, Piece>& pieces) const;
  void add_entities(Customer& customer, Piece& piece) const;
  void add_destroyed(Piece& piece, bool is_new_to_gateway) const;

  const Catalogue* catalogue_;
  Workers workers_;
  std::map<GatewayId, Customer> customers_;
};

}  // namespace shardless::gateway
