#include "replication/subscription_set.hpp"

#include "replication/entity_writing.hpp"

namespace shardless::replication {

void SubscriptionSet::SpaceKeys::change(const SubscriptionKey& key, bool is_subscribed) {
  if (key.kind == SubscriptionKey::Kind::everything) selection.is_everything = is_subscribed;
  if (key.kind == SubscriptionKey::Kind::tile && is_subscribed) ++levels[key.level];
  if (key.kind == SubscriptionKey::Kind::tile && !is_subscribed && --levels[key.level] == 0)
    levels.erase(key.level);
  if (key.kind == SubscriptionKey::Kind::component) {
    const auto component = static_cast<TypeIndex>(key.key % Schema::max_types);
    is_subscribed ? selection.components.add(component) : selection.components.remove(component);
  }
}

bool SubscriptionSet::SpaceKeys::has_tile_in(const Box& box) const {
  return !levels.empty() && std::ranges::any_of(keys, [&](const SubscriptionKey& key) {
    return key.kind == SubscriptionKey::Kind::tile && overlap(key.tile_bounds(), box, 2);
  });
}

bool SubscriptionSet::SpaceKeys::has_tile_at(const Position& position) const {
  return std::ranges::any_of(levels, [&](const auto& entry) {
    const unsigned level = entry.first;
    return keys.contains(SubscriptionKey::tile(level, SubscriptionKey::tile_of(position.x, level),
                                               SubscriptionKey::tile_of(position.y, level)));
  });
}

void SubscriptionSet::change(const SubscriptionChanges& given) {
  EntityId next_space;
  bool has_other_selection = false;
  for (const auto& [key, is_subscribed] : given) {
    const bool names_space = key.kind == SubscriptionKey::Kind::space;
    const EntityId space = std::exchange(next_space, {names_space ? key.key : 0});
    if (names_space) continue;
    SpaceKeys& own = space ? spaces_[space] : open_world_;
    if (is_subscribed ? own.keys.insert(key).second : own.keys.erase(key) != 0) {
      own.change(key, is_subscribed);
      changes_.push_back({key, space, is_subscribed});
      has_other_selection |= key.is_per_space() && key.kind != SubscriptionKey::Kind::tile;
    }
    if (own.keys.empty()) spaces_.erase(space);
    if (key.kind == SubscriptionKey::Kind::entity && is_subscribed) entities_.insert(key.key);
    if (key.kind == SubscriptionKey::Kind::entity && !is_subscribed) entities_.erase(key.key);
  }
  if (has_other_selection) in_any_space_ = selection_in(nullptr);
}

bool SubscriptionSet::has_tile_in(const CellRegion& region) const {
  return (region.key.holds(group_of({})) && open_world_.has_tile_in(region.box)) ||
         std::ranges::any_of(spaces_, [&](const auto& entry) {
           return region.key.holds(group_of(entry.first)) && entry.second.has_tile_in(region.box);
         });
}

bool SubscriptionSet::has_all_tiles_in(const Box& box) const {
  return std::ranges::any_of(open_world_.levels, [&](const auto& entry) {
    const auto& [level, count] = entry;
    const auto first = [&](int axis) { return SubscriptionKey::tile_of(box.min[axis], entry.first); };
    const auto last = [&](int axis) {
      return SubscriptionKey::tile_of(std::nextafter(box.max[axis], -HUGE_VAL), entry.first);
    };
    // A box of more tiles than there are may also be infinite.
    const DVec2 tiles = (box.max.xy() - box.min.xy()) / std::ldexp(1, static_cast<int>(level));
    if (!(std::max({tiles.x, tiles.y, tiles.x * tiles.y}) <= static_cast<double>(count))) return false;
    for (std::int64_t x = first(0); x <= last(0); ++x) {
      for (std::int64_t y = first(1); y <= last(1); ++y) {
        if (!has(SubscriptionKey::tile(level, x, y))) return false;
      }
    }
    return true;
  });
}

Selection SubscriptionSet::selection_in(const CellRegion* region) const {
  Selection all;
  const auto add = [&](EntityId space, const Selection& own) {
    if (region == nullptr || region->key.holds(group_of(space)))
      all = {all.components | own.components, all.is_everything || own.is_everything};
  };
  add({}, open_world_.selection);
  for (const auto& [space, own] : spaces_) add(space, own.selection);
  return all;
}

const SubscriptionSet::SpaceKeys* SubscriptionSet::keys_of(EntityId space) const {
  if (!space) return &open_world_;
  const auto found = spaces_.find(space);
  return found != spaces_.end() ? &found->second : nullptr;
}

bool SubscriptionSet::covers_table(const Table& table) const {
  const ComponentSet& components = table.components();
  return (components.has(position_component) ? open_world_.selection : in_any_space_).covers(components) &&
         !may_be_in_space(components);
}

bool SubscriptionSet::covers_in_its_space(const Rows& rows, std::uint32_t row) const {
  const Column* positions = rows.find(position_component);
  const SpaceKeys* own = &open_world_;
  if (may_be_in_space(rows.components())) {
    const EntityId space = space_of(rows, row);
    if (!space && positions == nullptr) return in_any_space_.covers(rows.components());
    own = keys_of(space);
    if (own == nullptr) return false;
    if (own->selection.covers(rows.components())) return true;
  }
  return positions != nullptr && own->has_tile_at(positions->as<Position>()[row]);
}

bool SubscriptionSet::covers_row(const ReplicationSchema& schema, const Rows& rows, std::uint32_t row) const {
  if (covers_in_its_space(rows, row)) return true;
  const auto is_subscribed = [&](UserId user) {
    return user != UserId{} && has({SubscriptionKey::Kind::user, 0, user.value});
  };
  const Owners owners = owners_of(schema, rows, row);
  return is_subscribed(owners.first) || is_subscribed(owners.second) ||
         entities_.contains(rows.ids()[row].value);
}

}  // namespace shardless::replication
