#pragma once

#include <shardless/sim/cell.hpp>

#include <functional>

namespace shardless {

enum class Leaving : std::uint8_t { handed_over, despawned };

/// The low-level way to write a game: each cell has one object of a class derived from this; see
/// `Game::hooks`. Beside overriding these, the class may have:
///
///     void tick(Cell& cell, ...);                    // then any parameters that a system can take
///     static Position centre(const Component&...);   // see Game::centre
///     static Reach box(const Component&...);         // see Game::box
class CellHooks {
 public:
  CellHooks() = default;
  CellHooks(const CellHooks&) = delete;
  CellHooks& operator=(const CellHooks&) = delete;
  virtual ~CellHooks() = default;

  /// Once ever, on the first cell, after its `init_cell` and before any other cell's.
  virtual void init_world(Cell& /*cell*/) {}

  // At the start of a tick, in this order.
  virtual void init_cell(Cell& /*cell*/) {}
  /// The ghost can no longer be read.
  virtual void ghost_left(Cell& /*cell*/, EntityId /*id*/) {}
  /// For each entity that is new here, whether it was spawned, handed over or restored.
  virtual void entity_arrived(Cell& /*cell*/, EntityId /*id*/) {}
  virtual void ghost_arrived(Cell& /*cell*/, EntityId /*id*/) {}
  /// The topics whose messages this cell gets as `Mail` in this tick.
  virtual std::vector<Topic> topics(const Cell& /*cell*/) { return {}; }

  // At the end of a tick.
  /// Once for each `entity_arrived`, while the entity can still be read.
  virtual void entity_leaving(const Cell& /*cell*/, EntityId /*id*/, Leaving /*why*/) {}
  /// After the last entity has left a cell that goes, or when the world is destroyed.
  virtual void deinit_cell(const Cell& /*cell*/) {}
};

namespace detail {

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
struct HookProbe : std::conditional_t<std::is_final_v<Hooks>, CellHooks, Hooks>, HookNames {};

template <class Hooks>
concept HasOnlyCallableHooks = (requires { &HookProbe<Hooks>::tick; } || requires { &Hooks::tick; }) &&
                               (requires { &HookProbe<Hooks>::centre; } || requires { &Hooks::centre; }) &&
                               (requires { &HookProbe<Hooks>::box; } || requires { &Hooks::box; });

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
  std::vector<Term> terms;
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

}  // namespace detail
}  // namespace shardless
