#pragma once

#include "ecs/store.hpp"
#include "gateway/wishlist.hpp"

namespace shardless::gateway {

/// What one cell has sent one gateway. Its work follows what has changed in the wanted regions.
class CellFeed {
 public:
  /// `region` is where the cell's entities can be, or null if they have no position.
  void run(const Catalogue& catalogue, const Wishlist& wishlist, Store& store, const Box* region);
  /// The cell has gone.
  void release_all();

  // The outcome, which the caller takes away.
  ByteWriter entities;
  std::vector<EntityId> released;

 private:
  struct News;

  News read_news(const Wishlist& wishlist, const Box* region);
  void release_unwanted(const Catalogue& catalogue, const Wishlist& wishlist, const Store& store);

  absl::flat_hash_set<std::uint64_t> sent_;
  /// 0 before the first run.
  Stamp since_ = 0;
  bool has_tiles_ = false;
};

}  // namespace shardless::gateway
