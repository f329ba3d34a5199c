#pragma once

#include <shardless/core/space.hpp>
#include <shardless/sim/game.hpp>

#include <entt/entity/registry.hpp>

/// The EnTT store: each cell keeps its entities and ghosts in an `entt::registry` too, which hooks can use
/// freely. Every entity in it has an `EntityId` component. Link `shardless::entt`.
namespace shardless {

/// The tag of a ghost in a registry, for `entt::exclude`. What is done to a ghost is undone in the next tick.
struct Ghost {};

/// In the list of `use_entt`: a component of any type that stays in its cell's registry, and is lost when
/// the entity leaves.
template <class Component>
struct CellLocal {};

/// In the list of `use_entt`: a component that ghosts do not carry.
template <class Component>
struct Unseen {};

namespace detail {

struct Pool {
  /// Null for a `CellLocal`.
  const ValueType* type;
  entt::sparse_set& (*of)(entt::registry& registry);
  bool ghosted;
};

template <class Component>
entt::sparse_set& storage_of(entt::registry& registry) {
  return registry.storage<Component>();
}

template <class Component>
inline constexpr Pool pool{&value_type<Component>, &storage_of<Component>, true};
template <class Component>
inline constexpr Pool pool<Unseen<Component>>{&value_type<Component>, &storage_of<Component>, false};
template <class Component>
inline constexpr Pool pool<CellLocal<Component>>{nullptr, &storage_of<Component>, false};

void use_entt(Game& game, std::vector<Pool> pools);

}  // namespace detail

/// Puts these components, and the engine's own, into each cell's registry.
template <class... Components>
Game& use_entt(Game& game) {
  detail::use_entt(game, {detail::pool<Components>..., detail::pool<Position>, detail::pool<Reach>,
                          detail::pool<Orientation>, detail::pool<Unseen<Attached>>,
                          detail::pool<Unseen<Avatar>>, detail::pool<Unseen<Subscriptions>>,
                          detail::pool<Unseen<Space>>, detail::pool<Unseen<InSpace>>});
  return game;
}

/// The cell's registry, for this call of a hook. A hook can also take `entt::registry&` as a parameter.
entt::registry& registry_of(Cell& cell);
const entt::registry& registry_of(const Cell& cell);

/// The entity of this cell with that id, or else its ghost, or else `entt::null`.
entt::entity entt_entity(const Cell& cell, EntityId id);

namespace detail {

template <class Declared>
struct ParameterTraits<Declared, entt::registry> : ParameterTraits<Cell&> {
  static_assert(std::is_lvalue_reference_v<Declared>, "shardless: a hook takes `entt::registry&`");
  static Declared make(void* argument) {
    using Access = std::conditional_t<std::is_const_v<std::remove_reference_t<Declared>>, const Cell, Cell>;
    return registry_of(*static_cast<Access*>(argument));
  }
};

}  // namespace detail
}  // namespace shardless
