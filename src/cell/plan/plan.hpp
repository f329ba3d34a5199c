#pragma once

#include "cell/plan/game_types.hpp"
#include "cell/plan/system_plan.hpp"
#include "ecs/schedule.hpp"
#include "space/domain.hpp"

#include <shardless/sim/game.hpp>

namespace shardless {

inline constexpr std::size_t max_systems = 1024;

/// Zero names no entity.
inline EntityId id_from_key(std::uint64_t key) { return {key != 0 ? key : golden_gamma}; }

/// What the game does with entities that have one set of components.
struct TableRole {
  /// Whether any system runs for them.
  bool active = false;
  /// What their ghosts carry. Empty if nobody can see them.
  ComponentSet ghosted;
  /// Those of these that ghosts within the worker point at, in place of a copy.
  ComponentSet shared_with_ghosts;
  float reach = 0;
  ComponentSet written;
  /// What a search, from them or for them, can read after a system has written it.
  ComponentSet read_after_writing;
  /// Whether they search for neighbours, or are found as such.
  bool is_searched = false;
  /// Whether the directory must know where they are.
  bool tracked = false;
  /// By channel, in any layer.
  std::vector<bool> claims{};
};

/// One layer's systems, and the order in which they run.
struct SchedulePlan {
  std::vector<SystemPlan> start_systems;
  /// In registration order, as `waves` and `dependencies` number them.
  std::vector<SystemPlan> systems;
  std::vector<Dependency> dependencies;
  std::vector<Wave> waves;
  std::vector<SystemPlan> background_systems;
  /// One more than the highest `SystemPlan::index`.
  std::size_t run_count = 0;
  /// By resource: whether anything but the background worker reads it.
  std::vector<bool> read_by_cells;
};

/// The engine's own work, described like systems so that it has keys, and a name in failures.
struct EngineSystems {
  /// What runs in a cell before its systems, after them, and when entities leave it.
  SystemPlan arrival;
  SystemPlan store_commit;
  SystemPlan departure;
  /// These four are only names.
  SystemPlan attachment{.name = "attachment"};
  SystemPlan spaces{.name = "spaces"};
  SystemPlan tallies{.name = "tallies"};
  SystemPlan inputs{.name = "inputs"};
};

/// What the game gives each cell beside its systems.
struct HookPlan {
  std::vector<detail::HooksDefinition> classes;
  std::vector<DerivationPlan> derivations;
  std::shared_ptr<const detail::StoreAdapterFactory> store;
  /// Whether any system has its cell to itself, or the game has a class of hooks.
  bool any = false;
  bool has_cell_topics = false;
};

/// What neighbour indices, ghosts and cell borders go by.
struct SpacePlan {
  std::vector<ViewPlan> views;
  double widest_view = 0;
  /// What ghosts carry for hooks.
  ComponentSet always_ghosted;
  std::vector<Box> whole_regions;
  /// What positions are derived from.
  std::vector<Filter> position_sources;
  /// What is too costly to copy for ghosts. While there is any, no cell commits until all have run.
  ComponentSet shareable;
};

struct MessagePlan {
  std::uint64_t max_timers = 0;
  std::size_t max_tally_keys = max_tally_groups;
  /// `AnsweredRequests`, as a component and as a resource, in games that need it.
  std::optional<TypeIndex> answered_component;
  std::size_t answered_global = 0;
};

struct FaultPlan {
  /// Whether any system can see entities that are set aside.
  bool names_set_aside = false;
  /// `LostTick`, in games that need it.
  std::optional<TypeIndex> lost_tick_component;
};

/// What lets shared systems read the same on the server and in a client.
struct PredictionPlan {
  /// Null for a component that clients get exactly.
  const detail::Rounding* find_rounding(TypeIndex component) const;

  /// What the queries of shared systems name, and `Position`.
  ComponentSet shared_components;
  std::vector<std::pair<TypeIndex, detail::Rounding>> roundings;
  /// These two are as in the `GameDefinition`.
  double position_step = 0;
  double teleport_distance = 0;
  /// As in a client. Rounding a quaternion a second time can change it.
  bool ghosts_come_rounded = false;
};

/// How the components and the workers are divided between this layer and the others.
struct LayerOwnership {
  ComponentSet writes;
  /// What it must not write.
  ComponentSet foreign;
  /// What its copies of entities need.
  ComponentSet mentioned;
  /// How many workers each layer but the base wants for itself.
  std::vector<int> own_workers;
};

/// One layer of a game, checked and resolved. It never changes, so all cells and workers share it. All layers
/// number the systems alike. A function that needs only one part of it takes that part.
class Plan : public GameTypes {
 public:
  /// Layer 0 is the base layer, whose plan holds the others. Throws `UsageError` for any mistake in the game.
  explicit Plan(const detail::GameDefinition& game, std::size_t layer_number = 0);

  bool is_base() const { return number == 0; }
  /// Only on the base layer's plan.
  const Plan& layer_plan(std::size_t layer_number) const {
    return layer_number == 0 ? *this : *layers.at(layer_number - 1);
  }
  bool starts_in(std::uint64_t tick) const { return (tick - 1) % layer.options.every == 0; }
  bool is_due_after(std::uint64_t tick) const { return starts_in(tick + 1); }
  bool attaches() const { return is_base() && world.attachment_reach > 0; }
  bool has_directory() const { return channels.size() != 0 || attaches(); }
  /// Whether the directory must know where such an entity is.
  bool tracks(const ComponentSet& entity_components) const {
    // An avatar that is set aside claims nothing, but a message can bring it back.
    return !layers.empty() || attaches() || channels.receives(entity_components) ||
           (faults.lost_tick_component && entity_components.has(avatar_component));
  }
  bool is_claimed_in_any_layer(ChannelIndex channel, const ComponentSet& entity_components) const;
  /// Whether a system of this layer can run for such an entity, or see it.
  bool concerns(const ComponentSet& entity_components) const;

  QueryPlan plan_query(const std::vector<detail::QueryTerm>& terms) const;
  /// The reach of an entity with these components, unless it has a `Reach`.
  float reach_of(const ComponentSet& entity_components) const;
  /// Whether such an entity has a position by the end of the tick.
  bool gets_position(const ComponentSet& entity_components) const;
  TableRole role_of(const ComponentSet& entity_components) const;

  /// Why the value cannot be given to an entity, which can be so only for one of the engine's.
  std::optional<std::string> problem_with(TypeIndex component, const void* value) const {
    return component < first_game_component ? problem_with_built_in(component, value) : std::nullopt;
  }

  /// Whether a cell may have subscribed to such a message.
  bool may_reach_cells(const ChannelPlan& channel, detail::Route route) const {
    return hooks.has_cell_topics && channel.cells_read && route == detail::Route::topic;
  }

  std::size_t number;
  detail::LayerDefinition layer;
  /// The reach is the layer's.
  WorldOptions world;
  Domain domain;

  SchedulePlan schedule;
  EngineSystems engine;
  HookPlan hooks;
  SpacePlan space;
  MessagePlan messaging;
  FaultPlan faults;
  PredictionPlan prediction;
  LayerOwnership ownership;

  /// Only in the base layer's plan.
  std::vector<std::unique_ptr<const Plan>> layers;

 private:
  std::optional<std::string> problem_with_built_in(TypeIndex component, const void* value) const;
  void add_components(const detail::GameDefinition& game);
  void add_resources(const detail::GameDefinition& game);
  void add_systems(const detail::GameDefinition& game);
  void add_services(const detail::GameDefinition& game);
  void add_engine_state(const detail::GameDefinition& game);
  void add_hooks(const detail::GameDefinition& game);
  void add_roundings(const detail::GameDefinition& game);
  void find_shareable();

  void add_layers(const detail::GameDefinition& game);
  void list_components();

  friend class SystemPlanner;

  std::vector<std::optional<double>> declared_reach_;
};

}  // namespace shardless
