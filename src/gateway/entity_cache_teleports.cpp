// The calls of `EntityCache` that tell a teleport from a move.

#include "gateway/entity_cache.hpp"

namespace shardless::gateway {

bool EntityCache::has_just_teleported(SlotIndex slot) const {
  return entries_[slot].has_teleported && leaf_values(slot, 0) != nullptr &&
         leaf_values(slot, 0)[protocol::teleports_leaf].changed() == frame_;
}

void EntityCache::note_teleport(SlotIndex slot, DVec2 former_place) {
  const TrackedValue* position = leaf_values(slot, 0);
  // It has no position, has only just got one, or is counted already.
  if (position == nullptr || position[protocol::teleports_leaf].changed() == frame_) return;
  const LeafAddress count = address_of(*entries_[slot].archetype, 0, protocol::teleports_leaf);
  set(slot, count, protocol::low_bits(position[protocol::teleports_leaf].value() + 1, count.bits));
  entries_[slot].has_teleported = true;
  make_urgent(slot);
  teleport_origins_.push_back({former_place, slot});
}

bool EntityCache::set_space(SlotIndex slot, EntityId space) {
  Entry& entry = entries_[slot];
  const EntityId former = space_of(slot);
  if (entry.touched != 0 && is_in_all_spaces(slot)) newly_confined_.push_back(slot);
  spaces_[slot] = space;
  entry.is_in_space = static_cast<bool>(space);
  if (entry.touched == 0) return false;
  make_urgent(slot);
  space_changes_.push_back({former, slot});
  return true;
}

bool EntityCache::read_attachment(SlotIndex slot, DVec2 former_place, ByteReader& in) {
  std::unique_ptr<AttachmentChain>& kept = details_[slot].attachment;
  if (!kept) kept = std::make_unique<AttachmentChain>();
  const AttachmentChain former = std::exchange(*kept, decode<AttachmentChain>(in));
  if (former.chain == kept->chain)
    return former.teleports != kept->teleports || is_teleport(former.root, kept->root);
  new_riders_.emplace(find(kept->parent), Origin{former_place, slot});
  return false;
}

void EntityCache::teleport_new_riders() {
  // With nothing to compare, these go by their parents, which may have been read after them.
  std::vector<SlotIndex> parents;
  for (const auto& [parent, rider] : new_riders_) {
    if (parent != no_slot && has_just_teleported(parent)) parents.push_back(parent);
  }
  while (!parents.empty()) {
    const SlotIndex parent = parents.back();
    parents.pop_back();
    while (const auto entry = new_riders_.extract(parent)) {
      note_teleport(entry.mapped().slot, entry.mapped().place);
      parents.push_back(entry.mapped().slot);
    }
  }
  new_riders_.clear();
}

}  // namespace shardless::gateway
