#include "replication/attachment_chains.hpp"

namespace shardless::replication {

AttachmentChain AttachmentChains::of(const Anchor& anchor) {
  AttachmentChain ride;
  for (EntityId parent = anchor.parent; parent;) {
    const auto [entry, is_new] = known_.try_emplace(parent.value);
    ride = entry->second;
    const std::optional<Location> location = is_new ? store_->find(parent) : std::nullopt;
    if (!location) break;
    const Rows& rows = store_->table(location->table).rows();
    const Column* teleports = rows.find(schema_->teleports_component);
    path_.push_back(
        {.parent = parent,
         .teleports = teleports != nullptr ? teleports->as<Teleports>()[location->row].count : 0U});
    const Column* anchors = rows.find(anchor_component);
    parent = anchors != nullptr ? anchors->as<Anchor>()[location->row].parent : EntityId{};
  }
  for (; !path_.empty(); path_.pop_back()) {
    const AttachmentChain& link = path_.back();
    ride = {link.parent, combine(ride.chain, link.parent.value), ride.teleports + link.teleports};
    known_[link.parent.value] = ride;
  }
  ride.root = anchor.root;
  return ride;
}

}  // namespace shardless::replication
