#pragma once

#include <shardless/core/hash.hpp>
#include <shardless/detail/cell/game_definition.hpp>
#include <shardless/sim/attached.hpp>

namespace shardless {
struct ComponentOptions {
  /// How far away an entity with this component is seen, in place of the world's reach. An entity has
  /// the largest reach among its components.
  std::optional<double> reach{};
  /// Whether ghosts carry it for hooks to read. What a `Near` reads is carried anyway.
  bool ghosted = false;
  /// Whether each tick writes it anew before reading it. Its value is then neither saved nor hashed, and is
  /// the default after a restore.
  bool transient = false;
};

struct MessageOptions {
  /// How many of this type one entity gets in one tick. The others go back to their senders. None: no limit.
  std::optional<std::uint32_t> inbox_limit{};
  /// False for a type that may well reach nobody, such as a blast. It is then not counted or logged as
  /// dropped.
  bool needs_reader = true;
};

/// Adds systems to one layer of a game, which must outlive this handle and not move meanwhile.
class Layer {
 public:
  Layer(detail::GameDefinition& game, std::size_t index) : game_(&game), index_(index) {}

  /// Like `Game::system`. The components that it writes belong to this layer, and no other may write them.
  template <class Function>
  Layer& system(std::string name, Function function) {
    game_->systems.emplace_back(detail::define_system(std::move(name), std::move(function))).layer =
        index_ + 1;
    return *this;
  }

  template <auto Function>
  Layer& system() {
    return system(std::string{detail::function_name<Function>()}, Function);
  }

  /// For a component that the layer's hooks write, though no signature shows it.
  template <class Component>
  Layer& writes() {
    game_->components.push_back({&detail::value_type<Component>, std::nullopt, false});
    game_->layers[index_].writes.push_back(&detail::value_type<Component>);
    return *this;
  }

 private:
  detail::GameDefinition* game_;
  std::size_t index_;
};

/// The rules of a game, as plain data. Any number of worlds can run one. Mistakes that the compiler
/// cannot see throw `UsageError` when a `World` is made.
class Game {
 public:
  explicit Game(const WorldOptions& world = {}) : definition_{.world = world} {
    if (world.tick_hz == 0) definition_.world.tick_hz = 30;
  }

  /// Adds a system that runs in every tick. Those whose access conflicts run in the order added. The
  /// name appears in errors and keys the system's random numbers, so it must be unique.
  template <class Function>
  Game& system(std::string name, Function function, Runs where = Runs::on_server) {
    auto& systems = where == Runs::on_client ? definition_.client_systems : definition_.systems;
    systems.push_back(detail::define_system(std::move(name), std::move(function)));
    systems.back().is_shared = where == Runs::shared;
    return *this;
  }

  /// The same, named after the function: `game.system<fly>()`.
  template <auto Function>
  Game& system(Runs where = Runs::on_server) {
    return system(std::string{detail::function_name<Function>()}, Function, where);
  }

  /// Adds a set of systems that run on cells and threads of their own, at their own rate.
  Layer layer(std::string name, const LayerOptions& options = {}) {
    definition_.layers.push_back({std::move(name), options});
    return {definition_, definition_.layers.size() - 1};
  }

  /// Has `handle(call, message)` take the messages of this type that are sent `to_service`, outside the tick,
  /// so that it may block. Each service has one thread for all its types, and takes its calls in order, once
  /// their tick is durable. Only a `LiveWorld` calls it.
  template <class Content, class Handle>
  Game& service(std::string name, Handle handle, const ServiceOptions& options = {}) {
    definition_.services.push_back({std::move(name), &detail::value_type<Content>,
                                    [handle = std::move(handle)](Call& call, const void* message) {
                                      handle(call, *static_cast<const Content*>(message));
                                    },
                                    options});
    return *this;
  }

  Migration migrate() { return Migration{definition_.migrations}; }

  /// No cell border runs through this box, whatever the load. It is for cell state that suffers from borders.
  Game& keep_whole(const Box& region) {
    definition_.whole_regions.push_back(region);
    return *this;
  }

  /// Adds a system of the background worker. It takes `Background`, `Mail`, `Totals`, globals, singletons
  /// and assets. These systems run one after another, in the order added.
  template <class Function>
  Game& background(std::string name, Function function) {
    definition_.background_systems.push_back(detail::define_system(std::move(name), std::move(function)));
    return *this;
  }

  template <auto Function>
  Game& background() {
    return background(std::string{detail::function_name<Function>()}, Function);
  }

  /// Gives each cell an object of this class, made from copies of `arguments`, and calls its hooks. See
  /// `CellHooks`. Its `tick` takes this place among the systems.
  template <class Hooks, class... Arguments>
  Game& hooks(Arguments... arguments) {
    static_assert(std::is_base_of_v<CellHooks, Hooks>, "shardless: a class of hooks derives from CellHooks");
    static_assert(detail::HasOnlyCallableHooks<Hooks>,
                  "shardless: tick, centre and box must each be one public function, with no auto parameter");
    definition_.hooks.push_back({typeid(Hooks), detail::type_name<Hooks>(),
                                 [arguments...] { return std::make_unique<Hooks>(arguments...); },
                                 !std::is_same_v<decltype(&Hooks::topics), decltype(&CellHooks::topics)>});
    if constexpr (requires { &Hooks::centre; }) centre(&Hooks::centre);
    if constexpr (requires { &Hooks::box; }) box(&Hooks::box);
    if constexpr (requires { &Hooks::tick; }) {
      system(std::string{detail::type_name<Hooks>()} + "::tick", detail::tick_of<Hooks>(&Hooks::tick));
    }
    return *this;
  }

  /// Keeps the `Position` of every entity that has these components at `function(components...)`, for
  /// games that have their own transform.
  template <class... Components>
  Game& centre(Position (*function)(const Components&...)) {
    definition_.derivations.push_back(detail::derive("centre", function));
    return *this;
  }

  /// The same for the entity's box, relative to its centre.
  template <class... Components>
  Game& box(Reach (*function)(const Components&...)) {
    definition_.derivations.push_back(detail::derive("box", function));
    return *this;
  }

  /// Adds a function that runs once, before the first tick. It takes `Start`, globals and assets.
  template <class Function>
  Game& on_start(Function function) {
    definition_.start_systems.push_back(detail::define_system("on_start", std::move(function)));
    return *this;
  }

  /// Needed only to set options, or for a component that no system's signature names.
  template <class Component>
  Game& component(const ComponentOptions& options = {}) {
    definition_.add_component(
        {&detail::value_type<Component>, options.reach, options.ghosted, options.transient});
    return *this;
  }

  /// Needed only to set options, or for a message that no system's signature names.
  template <class Content>
  Game& message(const MessageOptions& options = {}) {
    definition_.messages.push_back({&detail::value_type<Content>, options.inbox_limit, options.needs_reader});
    return *this;
  }

  /// One value for the world. The background worker takes it as `T&`; other systems take it as `const T&`
  /// and see it as it was at the start of the tick.
  template <class T>
  Game& global(T initial = {}) {
    definition_.resources.push_back({.kind = detail::ResourceDefinition::Kind::global,
                                     .type = typeid(T),
                                     .name = detail::type_name<T>(),
                                     .value = std::make_shared<const T>(std::move(initial)),
                                     .plain_data = &detail::value_type<T>});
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
  detail::GameDefinition& definition() { return definition_; }

 private:
  detail::GameDefinition definition_;
};

/// The order in which the systems run, with what each reads, writes and waits for.
std::string describe_schedule(const Game& game);

}  // namespace shardless
