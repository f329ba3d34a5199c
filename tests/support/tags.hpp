#pragma once

#include <shardless/sim/game.hpp>

/// Tags that give entities many different sets of components.
namespace shardless::test {

inline constexpr unsigned tag_count = 12;

template <unsigned Bit>
struct BitTag {};

template <unsigned Bit = 0>
void register_tags(Game& game) {
  game.component<BitTag<Bit>>();
  if constexpr (Bit + 1 < tag_count) register_tags<Bit + 1>(game);
}

/// Leaves the entity with one tag for each of the lowest bits that is set.
template <unsigned Bit = 0>
void set_tags(Entity entity, std::uint64_t bits) {
  ((bits >> Bit) & 1U) != 0 ? entity.add<BitTag<Bit>>() : entity.remove<BitTag<Bit>>();
  if constexpr (Bit + 1 < tag_count) set_tags<Bit + 1>(entity, bits);
}

/// In each tick, every entity that has the component gets other tags.
template <class Component>
void shuffle_tags(Game& game) {
  register_tags(game);
  game.system("shuffle tags", [](Query<With<Component>> all) {
    for (auto [entity] : all) set_tags(entity, entity.random().below(1U << tag_count));
  });
}

}  // namespace shardless::test
