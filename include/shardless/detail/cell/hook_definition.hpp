#pragma once

#include <shardless/sim/hooks.hpp>

#include <functional>

/// Turns a class of hooks into plain data that compiled code can call.
namespace shardless::detail {

struct HooksDefinition {
  std::type_index type;
  std::string_view name;
  std::function<std::unique_ptr<CellHooks>()> make;
  bool has_topics;
};

struct HookNames {
  int tick;
  int centre;
  int box;
};

/// One of those names is ambiguous in it exactly if `Hooks` has a member of that name, of any kind or access.
template <class Hooks>
struct HookNameTest : std::conditional_t<std::is_final_v<Hooks>, CellHooks, Hooks>, HookNames {};

template <class Hooks>
concept HasOnlyCallableHooks = (requires { &HookNameTest<Hooks>::tick; } || requires { &Hooks::tick; }) &&
                               (requires { &HookNameTest<Hooks>::centre; } || requires { &Hooks::centre; }) &&
                               (requires { &HookNameTest<Hooks>::box; } || requires { &Hooks::box; });

template <class Hooks, class Owner, class... Parameters>
auto tick_of(void (Owner::*tick)(Cell&, Parameters...)) {
  return [tick](Cell& cell, Parameters... parameters) { (cell.state<Hooks>().*tick)(cell, parameters...); };
}

template <class Hooks, class Owner, class... Parameters>
auto tick_of(void (Owner::*tick)(Cell&, Parameters...) const) {
  return [tick](Cell& cell, Parameters... parameters) { (cell.state<Hooks>().*tick)(cell, parameters...); };
}

template <class Hooks, class... Parameters>
auto tick_of(void (*tick)(Cell&, Parameters...)) {
  return tick;
}

/// A component of the engine's that follows from some of the game's.
struct Derivation {
  std::string name;
  const ValueType* result;
  std::vector<QueryTerm> terms;
  std::function<void(void* const* columns, std::uint32_t row, void* result)> compute;
};

template <class Result, class... Components>
Derivation derive(std::string name, Result (*function)(const Components&...)) {
  static_assert(!((std::is_same_v<Result, Components> || std::is_same_v<Reach, Components>) || ...),
                "shardless: a centre or box cannot follow from itself or from Reach");
  return {
      std::move(name), &value_type<Result>, TermList<const Components...>::terms(),
      [function]([[maybe_unused]] void* const* columns, [[maybe_unused]] std::uint32_t row, void* result) {
        [&]<std::size_t... Index>(std::index_sequence<Index...>) {
          *static_cast<Result*>(result) =
              function(static_cast<const Components*>(columns[Index])[Tag<Components> ? 0 : row]...);
        }(std::index_sequence_for<Components...>{});
      }};
}

}  // namespace shardless::detail
