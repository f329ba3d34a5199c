#pragma once

#include <shardless/core/hash.hpp>
#include <shardless/sim/system.hpp>
#include <shardless/sim/world_options.hpp>

#include <memory>

namespace shardless {
namespace detail {

struct ResourceDefinition {
  enum class Kind : std::uint8_t { singleton, asset };

  Kind kind;
  std::type_index type;
  std::string_view name;
  /// The asset, or the value that a singleton starts each tick with.
  std::shared_ptr<const void> value;
  std::shared_ptr<void> (*clone)(const void* value) = nullptr;
  std::uint64_t content_hash = 0;
};

struct ComponentDefinition {
  const ValueType* type;
  std::optional<double> reach;
};

/// Everything that a `Game` was told, in the order it was told.
struct GameDefinition {
  WorldOptions world;
  std::vector<ComponentDefinition> components{};
  std::vector<ResourceDefinition> resources{};
  std::vector<SystemDefinition> start_systems{};
  std::vector<SystemDefinition> systems{};
};

}  // namespace detail

struct ComponentOptions {
  /// How far away an entity with this component is seen, in place of the world's reach. An entity has
  /// the largest reach among its components.
  std::optional<double> reach{};
};

/// The rules of a game, as plain data. Any number of worlds can run one. Mistakes that the compiler
/// cannot see throw `UsageError` when a `World` is made.
class Game {
 public:
  explicit Game(const WorldOptions& world = {}) : definition_{.world = world} {}

  /// Adds a system that runs in every tick. Those whose access conflicts run in the order added. The
  /// name appears in errors and keys the system's random numbers, so it must be unique.
  template <class Function>
  Game& system(std::string name, Function function) {
    definition_.systems.push_back(detail::define_system(std::move(name), std::move(function)));
    return *this;
  }

  /// The same, named after the function: `game.system<fly>()`.
  template <auto Function>
  Game& system() {
    return system(std::string{detail::function_name<Function>()}, Function);
  }

  /// Adds a function that runs once, before the first tick. It takes `Start` and any assets.
  template <class Function>
  Game& on_start(Function function) {
    definition_.start_systems.push_back(detail::define_system("on_start", std::move(function)));
    return *this;
  }

  /// Needed only to set options, or for a component that no system's signature names.
  template <class Component>
  Game& component(const ComponentOptions& options = {}) {
    definition_.components.push_back({&detail::value_type<Component>, options.reach});
    return *this;
  }

  /// A value that starts every tick as `initial`. Systems that take it as `T&` compute it, before any
  /// that take it as `const T&`.
  template <class T>
  Game& singleton(T initial = {}) {
    definition_.resources.push_back({.kind = detail::ResourceDefinition::Kind::singleton,
                                     .type = typeid(T),
                                     .name = detail::type_name<T>(),
                                     .value = std::make_shared<const T>(std::move(initial)),
                                     .clone = [](const void* value) -> std::shared_ptr<void> {
                                       return std::make_shared<T>(*static_cast<const T*>(value));
                                     }});
    return *this;
  }

  /// Immutable data of any type, shared by all cells and worlds, which systems take as `const T&`.
  /// `hash` stands for its content in the state hash; see `content_hash`.
  template <class T>
  Game& asset(T value, std::uint64_t hash) {
    definition_.resources.push_back({.kind = detail::ResourceDefinition::Kind::asset,
                                     .type = typeid(T),
                                     .name = detail::type_name<T>(),
                                     .value = std::make_shared<const T>(std::move(value)),
                                     .content_hash = hash});
    return *this;
  }

  /// An asset that describes its fields, which are hashed.
  template <class T>
  Game& asset(T value) {
    const std::uint64_t hash = content_hash(encode(value));
    return asset(std::move(value), hash);
  }

  const detail::GameDefinition& definition() const { return definition_; }

 private:
  detail::GameDefinition definition_;
};

/// The order in which the systems run, with what each reads, writes and waits for.
std::string describe_schedule(const Game& game);

}  // namespace shardless
