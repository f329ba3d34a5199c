#pragma once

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

inline constexpr std::size_t time_resource = 0;
inline constexpr std::size_t max_systems = 1024;

/// Zero names no entity.
inline EntityId id_from_key(std::uint64_t key) { return {key != 0 ? key : golden_gamma}; }

struct QueryPlan {
  Filter filter;
  /// One for each term.
  std::vector<TypeIndex> components;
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
};

struct SystemPlan {
  struct Argument {
    detail::Parameter::Kind kind;
    /// Into this system's queries, or the game's views or resources.
    std::size_t index;
    bool writes;
  };

  std::string name;
  std::uint64_t key = 0;
  std::function<void(void* const*)> call{};
  std::vector<Argument> arguments{};
  std::vector<QueryPlan> queries{};
  std::vector<std::size_t> views{};
  bool starts = false;
  bool writes_singleton = false;
  std::size_t wave = 0;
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
};

/// A game, checked and resolved. It never changes, so all cells and workers share it.
class Plan {
 public:
  /// Throws `UsageError` for any mistake in the game.
  explicit Plan(const detail::GameDefinition& game);

  QueryPlan plan_query(const std::vector<detail::Term>& terms) const;
  /// The reach of an entity with these components, unless it has a `Reach`.
  float reach_of(const ComponentSet& entity_components) const;
  TableRole role_of(const ComponentSet& entity_components) const;

  /// Why the value cannot be given to an entity, which can be so only for a position or box.
  std::optional<std::string> problem_with(TypeIndex component, const void* value) const;

  WorldOptions world;
  Domain domain;
  Schema components{"component"};
  std::vector<detail::ResourceDefinition> resources;
  std::vector<ViewPlan> views;
  double widest_view = 0;

  std::vector<SystemPlan> start_systems;
  /// In registration order, as `waves` and `dependencies` number them.
  std::vector<SystemPlan> systems;
  std::vector<Dependency> dependencies;
  std::vector<Wave> waves;

 private:
  void add_components(const detail::GameDefinition& game);
  void add_resources(const detail::GameDefinition& game);
  SystemPlan plan_system(const detail::SystemDefinition& definition);
  std::size_t plan_view(const detail::Parameter& near, const std::string& system);
  std::size_t plan_resource(const detail::Parameter& parameter, const std::string& system) const;

  std::vector<std::optional<double>> declared_reach_;
};

}  // namespace shardless
