#pragma once

#include "cell/plan/channels.hpp"
#include "ecs/component_set.hpp"
#include "ecs/schedule.hpp"
#include "space/domain.hpp"
#include "space/grid.hpp"

#include <shardless/sim/game.hpp>

namespace shardless {

/// The engine's own components come first in every schema.
inline constexpr TypeIndex position_component = 0;
inline constexpr TypeIndex reach_component = 1;
inline constexpr TypeIndex set_aside_component = 2;
inline constexpr TypeIndex avatar_component = 3;
inline constexpr TypeIndex subscriptions_component = 4;
inline constexpr TypeIndex attached_component = 5;
inline constexpr TypeIndex orientation_component = 6;
inline constexpr TypeIndex anchor_component = 7;
inline constexpr TypeIndex first_game_component = 8;

/// What the engine adds to an attached entity once it is with its parent. The entity belongs to the cell that
/// holds `root`, the position of the top of its chain.
struct Anchor {
  static constexpr std::string_view shardless_name = "AttachedAnchor";

  EntityId parent{};
  Position root{};

  static void describe(auto& field) {
    field("parent", &Anchor::parent);
    field("root", &Anchor::root);
  }
};

/// What the engine adds to an avatar that has failed, until it gets through a tick.
struct LostTick {
  static constexpr std::string_view shardless_name = "shardless.LostTick";
};

inline constexpr std::size_t time_resource = 0;
inline constexpr std::size_t max_systems = 1024;

/// Zero names no entity.
inline EntityId id_from_key(std::uint64_t key) { return {key != 0 ? key : golden_gamma}; }

struct QueryPlan {
  Filter filter;
  /// One for each term.
  std::vector<TypeIndex> components;
  /// Whether it visits only entities that got a message or event.
  bool by_mail = false;
};

/// One kind of neighbour query. Systems that ask for the same share its index.
struct ViewPlan {
  std::string name;
  Filter filter;
  std::vector<TypeIndex> values;
  std::vector<ValueLayout> layouts;
  GridScale scale;
  /// The component that declared the reach, if it is not the world's.
  std::optional<TypeIndex> reach_from;
  /// Whether it shows neighbours as clients get them, so that shared systems read the same on both sides.
  bool is_rounded = false;
};

struct SystemPlan {
  /// `cell` is for the calls that the engine makes to a game's hooks and store.
  enum class Stage : std::uint8_t { start, tick, background, cell };

  struct Argument {
    detail::Parameter::Kind kind;
    /// Into this system's queries, or the game's views, resources or tallies.
    std::size_t index = 0;
    bool writes = false;
    ChannelIndex channel = 0;
  };

  std::string name;
  std::uint64_t key = 0;
  std::function<void(void* const*)> call{};
  std::vector<Argument> arguments{};
  std::vector<QueryPlan> queries{};
  std::vector<std::size_t> views{};
  Stage stage = Stage::tick;
  /// Orders the changes and messages of one source, and numbers a cell's runs.
  std::uint16_t index = 0;
  /// Whether it is a hook, which has its cell to itself.
  bool exclusive = false;
  bool writes_singleton = false;
  bool is_shared = false;
  std::size_t wave = 0;
  /// Whether it can come by a `ReplyTo`.
  bool may_reply = false;

  /// Whether it has an `Inbox` or `Mail` for the channel.
  bool reads(ChannelIndex channel) const {
    return std::ranges::any_of(arguments, [&](const Argument& argument) {
      return argument.channel == channel && (argument.kind == detail::Parameter::Kind::inbox ||
                                             argument.kind == detail::Parameter::Kind::mail);
    });
  }
  bool runs_before(const SystemPlan& other) const {
    return std::tie(wave, index) < std::tie(other.wave, other.index);
  }
};

struct TallyPlan {
  std::type_index type;
  std::string_view name;
};

struct DerivationPlan {
  /// Only names it in failures.
  SystemPlan system;
  QueryPlan query;
  TypeIndex result;
  decltype(detail::Derivation::compute) compute;
};

/// What the game does with entities that have one set of components.
struct TableRole {
  /// Whether any system runs for them.
  bool active = false;
  /// What their ghosts carry. Empty if nobody can see them.
  ComponentSet ghosted;
  float reach = 0;
  ComponentSet written;
  /// Whether a search from one of them can come after its position was written.
  bool searches_after_moving = false;
  /// The view whose buckets their rows are best ordered by.
  const ViewPlan* order = nullptr;
  /// Whether the directory must know where they are.
  bool tracked = false;
  /// By channel, in any layer.
  std::vector<bool> claims{};
};

/// One layer of a game, checked and resolved. It never changes, so all cells and workers share it. All layers
/// number components, channels, resources, tallies and systems alike.
class Plan {
 public:
  /// Layer 0 is the base layer, whose plan holds the others. Throws `UsageError` for any mistake in the game.
  explicit Plan(const detail::GameDefinition& game, std::size_t layer_number = 0);

  bool is_base() const { return number == 0; }
  /// Only on the base layer's plan.
  const Plan& layer_plan(std::size_t layer_number) const {
    return layer_number == 0 ? *this : *layers.at(layer_number - 1);
  }
  bool starts_in(std::uint64_t tick) const { return (tick - 1) % layer.options.every == 0; }
  bool lands_after(std::uint64_t tick) const { return starts_in(tick + 1); }
  bool attaches() const { return is_base() && world.attachment_reach > 0; }
  bool has_directory() const { return channels.size() != 0 || attaches(); }
  /// Whether the directory must know where such an entity is.
  bool tracks(const ComponentSet& entity_components) const {
    // An avatar that is set aside claims nothing, but a message can bring it back.
    return !layers.empty() || attaches() || channels.receives(entity_components) ||
           (lost_tick_component && entity_components.has(avatar_component));
  }
  bool is_claimed_in_any_layer(ChannelIndex channel, const ComponentSet& entity_components) const;
  /// Whether a system of this layer can run for such an entity, or see it.
  bool concerns(const ComponentSet& entity_components) const;

  QueryPlan plan_query(const std::vector<detail::Term>& terms) const;
  /// The reach of an entity with these components, unless it has a `Reach`.
  float reach_of(const ComponentSet& entity_components) const;
  TableRole role_of(const ComponentSet& entity_components) const;

  /// Why the value cannot be given to an entity, which can be so only for one of the engine's.
  std::optional<std::string> problem_with(TypeIndex component, const void* value) const {
    return component < first_game_component ? problem_with_built_in(component, value) : std::nullopt;
  }

  /// Whether a cell may have subscribed to such a message.
  bool may_reach_cells(const ChannelPlan& channel, detail::Route route) const {
    return has_cell_topics && channel.cells_read && route == detail::Route::topic;
  }

  std::optional<std::size_t> find_resource(std::type_index type) const;
  std::optional<std::size_t> find_tally(std::type_index type) const;

  std::size_t number;
  detail::LayerDefinition layer;
  /// The reach is the layer's.
  WorldOptions world;
  Domain domain;
  Schema components{"component"};
  std::vector<detail::ResourceDefinition> resources;
  std::vector<ViewPlan> views;
  double widest_view = 0;
  /// What ghosts carry for hooks.
  ComponentSet always_ghosted;
  Channels channels;
  std::vector<TallyPlan> tallies;
  /// By resource: whether anything but the background worker reads it.
  std::vector<bool> read_by_cells;

  std::vector<SystemPlan> start_systems;
  /// In registration order, as `waves` and `dependencies` number them.
  std::vector<SystemPlan> systems;
  std::vector<Dependency> dependencies;
  std::vector<Wave> waves;
  std::vector<SystemPlan> background_systems;

  std::vector<detail::HooksDefinition> hooks;
  std::vector<DerivationPlan> derivations;
  std::shared_ptr<const detail::StoreAdapterFactory> store;
  /// What runs in a cell before its systems, after them, and when entities leave it.
  SystemPlan arrival;
  SystemPlan store_commit;
  SystemPlan departure;
  /// These three only name the engine's own work in failures.
  SystemPlan attachment{.name = "attachment"};
  SystemPlan adding_up{.name = "tallies"};
  SystemPlan inputs{.name = "inputs"};
  /// Whether any system can see entities that are set aside.
  bool names_set_aside = false;
  std::uint64_t max_timers = 0;
  std::size_t max_tally_keys = max_tally_groups;
  /// `LostTick` and `AnsweredRequests` follow the game's components, in games that need them.
  std::optional<TypeIndex> lost_tick_component;
  std::optional<TypeIndex> answers_component;
  /// The resource that goes with the second.
  std::size_t answers_global = 0;
  /// Whether any system has its cell to itself, or the game has a class of hooks.
  bool has_hooks = false;
  bool has_cell_topics = false;
  /// One more than the highest `SystemPlan::index`.
  std::size_t run_count = 0;
  std::vector<Box> whole_regions;
  std::vector<detail::ServiceDefinition> services;
  detail::Migrations migrations;
  /// What the queries of shared systems name, and `Position`.
  ComponentSet shared_components;
  std::vector<std::pair<TypeIndex, detail::Rounding>> roundings;
  /// These two are as in the `GameDefinition`.
  double position_step = 0;
  double teleport_distance = 0;
  /// As in a client. Rounding a quaternion a second time can change it.
  bool ghosts_come_rounded = false;

  /// Only in the base layer's plan.
  std::vector<std::unique_ptr<const Plan>> layers;
  /// How many workers each layer but the base wants for itself.
  std::vector<int> own_workers;
  /// The components that this layer writes, that it must not write, and that its copies need.
  ComponentSet writes;
  ComponentSet foreign;
  ComponentSet mentioned;

 private:
  std::optional<std::string> problem_with_built_in(TypeIndex component, const void* value) const;
  void add_components(const detail::GameDefinition& game);
  void add_resources(const detail::GameDefinition& game);
  void add_systems(const detail::GameDefinition& game);
  void add_services(const detail::GameDefinition& game);
  void add_engine_state(const detail::GameDefinition& game);
  void add_hooks(const detail::GameDefinition& game);
  void add_roundings(const detail::GameDefinition& game);

  void add_layers(const detail::GameDefinition& game);
  void list_components();

  friend class SystemPlanner;

  std::vector<std::optional<double>> declared_reach_;
};

}  // namespace shardless
