#include "gateway/wishlist.hpp"

#include "gateway/entity_writing.hpp"

namespace shardless::gateway {

void Wishlist::change(const WantChanges& changes) {
  for (const auto& [want, holds] : changes) {
    if (holds ? !wants_.insert(want).second : wants_.erase(want) == 0) continue;
    news_.emplace_back(want, holds);
    if (want.kind == Want::Kind::everything) wants_everything_ = holds;
    if (want.kind == Want::Kind::tile && holds) ++levels_[want.level];
    if (want.kind == Want::Kind::tile && !holds && --levels_[want.level] == 0) levels_.erase(want.level);
    if (want.kind == Want::Kind::entity && holds) entities_.insert(want.key);
    if (want.kind == Want::Kind::entity && !holds) entities_.erase(want.key);
    if (want.kind == Want::Kind::component) {
      const auto component = static_cast<TypeIndex>(want.key % Schema::max_types);
      holds ? components_.add(component) : components_.remove(component);
    }
  }
}

bool Wishlist::has_tile_in(const Box& region) const {
  return !levels_.empty() && std::ranges::any_of(wants_, [&](const Want& want) {
    return want.kind == Want::Kind::tile && overlap(want.tile_bounds(), region, 2);
  });
}

bool Wishlist::wants_row(const Catalogue& catalogue, const Rows& rows, std::uint32_t row) const {
  if (const Column* positions = rows.find(position_component)) {
    const Position& position = positions->as<Position>()[row];
    for (const auto& [level, count] : levels_) {
      if (has(Want::tile(level, Want::tile_of(position.x, level), Want::tile_of(position.y, level))))
        return true;
    }
  }
  const auto is_wanted = [&](UserId user) {
    return user != UserId{} && has({Want::Kind::user, 0, user.value});
  };
  const Owners owners = owners_of(catalogue, rows, row);
  return is_wanted(owners.first) || is_wanted(owners.second) || entities_.contains(rows.ids()[row].value);
}

}  // namespace shardless::gateway
