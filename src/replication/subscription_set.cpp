#include "replication/subscription_set.hpp"

#include "replication/entity_writing.hpp"

namespace shardless::replication {

void SubscriptionSet::change(const SubscriptionChanges& changes) {
  for (const auto& [want, holds] : changes) {
    if (holds ? !wants_.insert(want).second : wants_.erase(want) == 0) continue;
    news_.emplace_back(want, holds);
    if (want.kind == SubscriptionKey::Kind::everything) wants_everything_ = holds;
    if (want.kind == SubscriptionKey::Kind::tile && holds) ++levels_[want.level];
    if (want.kind == SubscriptionKey::Kind::tile && !holds && --levels_[want.level] == 0)
      levels_.erase(want.level);
    if (want.kind == SubscriptionKey::Kind::entity && holds) entities_.insert(want.key);
    if (want.kind == SubscriptionKey::Kind::entity && !holds) entities_.erase(want.key);
    if (want.kind == SubscriptionKey::Kind::component) {
      const auto component = static_cast<TypeIndex>(want.key % Schema::max_types);
      holds ? components_.add(component) : components_.remove(component);
    }
  }
}

bool SubscriptionSet::has_tile_in(const Box& region) const {
  return !levels_.empty() && std::ranges::any_of(wants_, [&](const SubscriptionKey& want) {
    return want.kind == SubscriptionKey::Kind::tile && overlap(want.tile_bounds(), region, 2);
  });
}

bool SubscriptionSet::wants_row(const ReplicationSchema& schema, const Rows& rows, std::uint32_t row) const {
  if (const Column* positions = rows.find(position_component)) {
    const Position& position = positions->as<Position>()[row];
    for (const auto& [level, count] : levels_) {
      if (has(SubscriptionKey::tile(level, SubscriptionKey::tile_of(position.x, level),
                                    SubscriptionKey::tile_of(position.y, level))))
        return true;
    }
  }
  const auto is_wanted = [&](UserId user) {
    return user != UserId{} && has({SubscriptionKey::Kind::user, 0, user.value});
  };
  const Owners owners = owners_of(schema, rows, row);
  return is_wanted(owners.first) || is_wanted(owners.second) || entities_.contains(rows.ids()[row].value);
}

}  // namespace shardless::replication
