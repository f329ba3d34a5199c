// Compiled twice by check.cmake: once as a correct game, and once with every mistake. Each mistake must
// give an error that matches the `error:` comment above it.

#include <shardless/world/world.hpp>
#include <unordered_map>

#ifdef MAKE_MISTAKES
#define EITHER(right, ...) __VA_ARGS__
#else
#define EITHER(right, ...) right
#endif

using namespace shardless;

struct Count {
  int value = 0;
  static void describe(auto& field) { field("value", &Count::value); }
};

struct Red {};
struct Weather {};

void write_const_component(Query<EITHER(Count, const Count)> all) {
  // error on the next line: read-only|const-qualified
  for (auto [entity, count] : all) count.value = 1;
}

void write_const_component_through_view(Query<EITHER(Count, const Count)>::View view) {
  // error on the next line: read-only|const value
  view.get<Count>().value = 1;
}

void write_const_component_in_each(Query<EITHER(Count, const Count)> all) {
  // error: shardless: each\(\) takes a function of the entity and each component
  all.each([](Entity, Count&) {});
}

void write_neighbour(Entity entity, Near<const Count> near) {
  int total = 0;
  // error on the next line: read-only|const-qualified
  for (auto [id, offset, count] : near.seen_by(entity)) EITHER(total, count.value) += count.value;
}

void touch_undeclared_component(Query<Count>::View view) {
  // error: shardless: this component is not declared; add it to the system's Query
  view.get<EITHER(Count, Position)>();
}

// error: shardless: neighbours are read-only; write Near<const T>
void declare_neighbours_writable(Near<EITHER(const Count, Count)> /*near*/) {}

// error: shardless: a query names each component at most once
void name_component_twice(Query<Count, Without<EITHER(Red, Count)>> /*all*/) {}

// error: shardless: name a component as .* without & or
void name_component_as_reference(Query<EITHER(Count, Count&)> /*all*/) {}

class Shy : public CellHooks {
  EITHER(public, private) : void tick(Cell& /*cell*/) {}
};

// error: shardless: tick, centre and box must each be one public function
void hide_hook(Game& game) { game.hooks<Shy>(); }

void sum_badly(Entity entity, Near<const Count> near) {
  // error: shardless: sum\(\) takes a function of the offset and each component
  near.seen_by(entity).sum([](Vec2, EITHER(const Count&, Count&)) { return 1; });
  // error: shardless: sum\(\) adds numbers of 4 or 8 bytes
  near.seen_by(entity).sum([](Vec2, const Count&) { return EITHER(1, true); });
}

void spawn_component_twice(Start start) {
  // error: shardless: an entity has each component at most once
  start.spawn(Count{}, EITHER(Red, Count){});
}

struct Lookup {
  using Ordered = std::map<int, int>;
  EITHER(Ordered, std::unordered_map<int, int>) values;
  static void describe(auto& field) { field("values", &Lookup::values); }
};

void add_bad_components(Game& game) {
  // error: shardless: this type is not plain data. Give a struct .*describe
  game.component<Lookup>();
  // error: shardless: a component or message is a struct; wrap a bare number
  game.component<EITHER(Count, float)>();
}

void add_bad_systems(Game& game) {
  // error: shardless: a system returns void
  game.system("a", [] { EITHER(return, return 1); });
  // error: shardless: a system has no state of its own
  game.system("b", [calls = 0]() EITHER(, mutable) { static_cast<void>(calls); });
  // error: shardless: a system's parameter types are its access
  game.system("c", [](EITHER(Query<Red>, auto)) {});
  // error: shardless: take a Query, Near or Start by value
  game.system("d", [](EITHER(Query<Red>, Query<Red>&)) {});
  // error: shardless: take Time, a singleton, a global or an asset as `const T&`
  game.system("e", [](Query<Red>, EITHER(const Time&, Time)) {});
  // error: shardless: a system that writes a singleton cannot take a Query
  game.system("f", [](Query<Red>, EITHER(const Weather&, Weather&)) {});
}

// Stands in for EnTT, which need not be installed.
namespace entt {
enum class entity : std::uint32_t {};
}  // namespace entt

struct Followers {
  std::vector<EITHER(EntityId, entt::entity)> all;
  static void describe(auto& field) { field("all", &Followers::all); }
};

struct Hooks : CellHooks {};

Position centre_of(const EITHER(Count, Position) & /*from*/) { return {}; }

void add_bad_hooks(Game& game) {
  // error: shardless: an entt::entity means nothing in another cell; store an EntityId instead
  game.component<Followers>();
  // error: shardless: a class of hooks derives from CellHooks
  game.hooks<EITHER(Hooks, Weather)>();
  // error: shardless: a hook takes `Cell&`
  game.system("g", [](EITHER(Cell&, Cell&&)) {});
  // error: shardless: a centre or box cannot follow from itself
  game.centre(centre_of);
}

// error: shardless: unclaimed messages go to the background worker
void claim_the_unclaimed(Inbox<EITHER(Count, Unclaimed<Count>)> /*inbox*/) {}

// error: shardless: Returned takes a message type
void return_twice(Inbox<Returned<EITHER(Count, Returned<Count>)>> /*inbox*/) {}

void misread(Message<Count> message, Tally<Red> tally) {
  // error on the next line: read-only|const value
  EITHER(Count{*message}, (*message).value = 1);
  // error: shardless: for a topic, ask message.is_on
  message.sent_to<EITHER(Sphere, Topic)>();
  // error: shardless: a tally's key is an integer, an enum or an EntityId
  tally.add_to(EITHER(1, 1.5));
}

void write_from_outside(const World& world) {
  // error: shardless: a world is changed only by systems and inputs
  world.each<EITHER(const Count, Count)>([](EntityId, const Count&) {});
}
