#pragma once

#include <shardless/sim/game.hpp>
#include <shardless/world/frame.hpp>
#include <shardless/world/input.hpp>
#include <shardless/world/run_options.hpp>

namespace shardless {

/// The SIMD widths that this CPU and build can run, narrowest first.
std::vector<Simd> supported_simd();

/// One running instance of a game. Worlds share nothing but assets; each is used from one thread at a time.
class World {
 public:
  using Subscriber = std::function<void(const std::shared_ptr<const Frame>&)>;
  enum class Subscription : std::uint64_t {};

  /// Runs the game's `on_start` functions. Throws `UsageError` for a mistake in the game, and
  /// `InputError` for one in the options.
  explicit World(const Game& game, const RunOptions& options = {});
  World(World&& other) noexcept;
  World& operator=(World&& other) noexcept;
  ~World();

  /// Runs ticks, and returns early after one that ends the run. If one throws, the world is left in
  /// mid-tick and refuses to step again.
  void step(std::uint64_t ticks = 1);
  /// Whether the game called `end_run` in the last tick.
  bool ended() const;

  /// Queues an input. Malformed bytes, a past tick or a full queue throw `InputError` and queue nothing.
  /// Returns the id of the entity that the input spawns, if it does.
  EntityId submit(const WorldInput& input);

  /// `subscriber` is called at the end of each tick, on the thread that steps.
  Subscription subscribe(const FrameOptions& options, Subscriber subscriber);
  void unsubscribe(Subscription subscription);

  /// The last tick that has run.
  std::uint64_t tick() const;
  /// The options, with automatic choices of threads and SIMD filled in.
  const RunOptions& options() const;
  /// For the last tick, or for the start.
  const TickStatistics& statistics() const;
  /// The layers that the last tick had to wait for.
  const std::vector<LateLayer>& late_layers() const;
  std::vector<CellInfo> cells() const;
  /// The cells of a layer, as of its latest run, which this waits for.
  std::vector<CellInfo> cells(std::string_view layer) const;

  /// 32 hexadecimal digits that cover all that the next tick depends on. It waits for layers that are
  /// running.
  std::string state_hash() const;

  std::size_t size() const { return statistics().entities; }
  bool alive(EntityId id) const;
  /// Every entity, in order of id.
  std::vector<EntityId> entities() const;
  /// Every field of an entity as text, such as `Position.x`, by component name. A tag has no text.
  std::vector<FieldText> fields(EntityId id) const;

  /// A copy of a component, if the entity is alive and has it.
  template <class Component>
  std::optional<Component> get(EntityId id) const {
    const void* value = find(id, detail::value_type<Component>);
    if (value == nullptr) return std::nullopt;
    return *static_cast<const Component*>(value);
  }

  /// A global, as the background worker left it.
  template <class T>
  T global() const {
    return *static_cast<const T*>(find_global(detail::value_type<T>));
  }

  /// What the last tick added to a tally.
  template <class Name>
  Totals<Name> totals() const {
    return Totals<Name>{find_totals(typeid(Name), detail::type_name<Name>())};
  }

  /// Calls `visit(id, components...)` for each entity that matches, in an order that depends on the
  /// layout. Terms are those of a `Query`, all const.
  template <class... Terms, class Visit>
  void each(Visit&& visit) const {
    static_assert((!detail::TermTraits<Terms>::writes && ...),
                  "shardless: a world is changed only by systems and inputs; write each<const T>");
    using List = detail::TermList<Terms...>;
    each_batch(List::terms(), [&](const detail::Batch& batch) { detail::visit_rows<List>(batch, visit); });
  }

  /// Where two worlds of one game differ: the lowest entity id, and its first field that differs. If all
  /// entities agree, it is a global, a total or a message in flight, with no entity or with its sender.
  struct Difference {
    EntityId entity{};
    std::string field{};
    std::string here{};
    std::string there{};
  };
  std::optional<Difference> first_difference(const World& other) const;

 private:
  struct State;
  friend struct WorldAccess;

  explicit World(std::unique_ptr<State> state);

  const void* find(EntityId id, const detail::ValueType& component) const;
  const void* find_global(const detail::ValueType& type) const;
  detail::Groups find_totals(std::type_index tally, std::string_view name) const;
  void each_batch(const std::vector<detail::QueryTerm>& terms,
                  detail::FunctionRef<void(const detail::Batch&)> visit) const;

  std::unique_ptr<State> state_;
};

}  // namespace shardless
