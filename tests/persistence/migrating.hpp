#pragma once

#include <shardless/shardless.hpp>

#include "world/support.hpp"

namespace shardless::test {

/// One struct in each build of a game: its name, and its one field's name and type.
template <const std::string_view& Name, const std::string_view& Field, class Value = std::int64_t>
struct OneField {
  static constexpr std::string_view shardless_name = Name;
  Value value{};
  static void describe(auto& field) { field(Field, &OneField::value); }
};

inline constexpr std::string_view purse_name = "Purse";
inline constexpr std::string_view wallet_name = "Wallet";
inline constexpr std::string_view dotted_name = "shardless.Purse";
inline constexpr std::string_view gold = "gold";
inline constexpr std::string_view copper = "copper";
inline constexpr std::string_view cents = "cents";

using GoldPurse = OneField<purse_name, gold>;
using CopperPurse = OneField<purse_name, copper>;
using CentPurse = OneField<purse_name, cents>;
using CopperWallet = OneField<wallet_name, copper>;

inline std::int64_t times_100(std::int64_t amount) { return 100 * amount; }

template <class... Components>
Game game_with() {
  Game game;
  (game.component<Components>(), ...);
  return game;
}

template <class... Components>
Bytes save_of(const Components&... components) {
  Game game = game_with<Components...>();
  game.on_start([&](Start start) { start.spawn(components...); });
  return save(World{game, one_cell});
}

template <class Component>
Component restored(const Game& game, const Bytes& saved) {
  const World world = restore(game, saved, one_cell);
  return world.get<Component>(world.entities().at(0)).value();
}

inline Bytes saved_again(const Game& game, const Bytes& saved) {
  return save(restore(game, saved, one_cell));
}

}  // namespace shardless::test
