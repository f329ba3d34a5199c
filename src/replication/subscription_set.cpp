#include "replication/subscription_set.hpp"

#include "replication/entity_writing.hpp"

namespace shardless::replication {

void SubscriptionSet::change(const SubscriptionChanges& given) {
  for (const auto& [key, is_subscribed] : given) {
    if (is_subscribed ? !keys_.insert(key).second : keys_.erase(key) == 0) continue;
    changes_.emplace_back(key, is_subscribed);
    if (key.kind == SubscriptionKey::Kind::everything) covers_everything_ = is_subscribed;
    if (key.kind == SubscriptionKey::Kind::tile && is_subscribed) ++levels_[key.level];
    if (key.kind == SubscriptionKey::Kind::tile && !is_subscribed && --levels_[key.level] == 0)
      levels_.erase(key.level);
    if (key.kind == SubscriptionKey::Kind::entity && is_subscribed) entities_.insert(key.key);
    if (key.kind == SubscriptionKey::Kind::entity && !is_subscribed) entities_.erase(key.key);
    if (key.kind == SubscriptionKey::Kind::component) {
      const auto component = static_cast<TypeIndex>(key.key % Schema::max_types);
      is_subscribed ? components_.add(component) : components_.remove(component);
    }
  }
}

bool SubscriptionSet::has_tile_in(const Box& region) const {
  return !levels_.empty() && std::ranges::any_of(keys_, [&](const SubscriptionKey& key) {
    return key.kind == SubscriptionKey::Kind::tile && overlap(key.tile_bounds(), region, 2);
  });
}

bool SubscriptionSet::covers_row(const ReplicationSchema& schema, const Rows& rows, std::uint32_t row) const {
  if (const Column* positions = rows.find(position_component)) {
    const Position& position = positions->as<Position>()[row];
    for (const auto& [level, count] : levels_) {
      if (has(SubscriptionKey::tile(level, SubscriptionKey::tile_of(position.x, level),
                                    SubscriptionKey::tile_of(position.y, level))))
        return true;
    }
  }
  const auto is_subscribed = [&](UserId user) {
    return user != UserId{} && has({SubscriptionKey::Kind::user, 0, user.value});
  };
  const Owners owners = owners_of(schema, rows, row);
  return is_subscribed(owners.first) || is_subscribed(owners.second) ||
         entities_.contains(rows.ids()[row].value);
}

}  // namespace shardless::replication
