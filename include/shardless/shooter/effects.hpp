#pragma once

#include <shardless/sim/entity.hpp>

#include <algorithm>

namespace shardless {
namespace detail {

/// Inside a system.
std::uint64_t running_tick();

template <class Value>
inline constexpr auto effect_name = [] {
  constexpr std::string_view prefix = "Effect<";
  std::array<char, prefix.size() + type_name<Value>().size() + 1> name{};
  *std::ranges::copy(type_name<Value>(), std::ranges::copy(prefix, name.begin()).out).out = '>';
  return name;
}();

}  // namespace detail

namespace shooter {

/// The message that `show` sends. Declare it with `protocol.to_clients<Effect<Value>>()`.
template <class Value>
struct Effect {
  static constexpr std::string_view shardless_name{detail::effect_name<Value>.data(),
                                                   detail::effect_name<Value>.size()};

  EntityId entity{};
  std::uint64_t tick = 0;
  Value value{};

  static void describe(auto& field) {
    field("entity", &Effect::entity);
    field("tick", &Effect::tick);
    field("value", &Effect::value);
  }
};

/// A sound or a flash for all who see the entity. A client that predicts it shows it at once, and neither
/// again after a rollback nor when the server's arrives.
template <class Value>
void show(const Entity& entity, Value value) {
  entity.send(viewers_of(entity.id()), Effect<Value>{entity.id(), detail::running_tick(), std::move(value)});
}

}  // namespace shooter
}  // namespace shardless
