// One set of rules, written as a hook on each store.

#include "features.hpp"

#ifdef WITH_ENTT
#include <shardless/entt/store.hpp>
#endif

namespace shardless::random_game {
namespace {

struct Satchel {
  std::vector<std::uint64_t> items;
  static void describe(auto& field) { field("items", &Satchel::items); }
};

struct Glowing {};

/// Nothing but its hook touches an entity that has it, so no other system marks its position as changed.
struct Pace {
  DVec3 step{};
  static void describe(auto& field) { field("step", &Pace::step); }
};

/// Runs into an edge, and turns round.
void pace_out(Position& position, const Pace& pace, const Time& time) {
  position += time.tick % 8 < 5 ? pace.step : -pace.step;
}

void pace_on_built_in_store(Cell& cell, const Time& time) {
  for (auto [walker, position, pace] : cell.query<Position, const Pace>()) pace_out(position, pace, time);
}

/// The changes to the set of components, which each store makes in its own way.
struct Wishes {
  bool toggle_satchel;
  bool toggle_glow;
  bool die;
};

Wishes live(const Recipe& recipe, Entity entity, Mind& mind, Position* position, Satchel* satchel,
            bool glows) {
  Random random = entity.random();
  remember(mind, (glows ? 1 : 0) + (satchel != nullptr ? content_hash(encode(*satchel)) : 0));
  if (satchel != nullptr && random.chance(0.5)) satchel->items.push_back(mind.memory);
  if (position != nullptr && random.chance(0.1)) *position = anywhere(recipe, random);
  if (random.chance(0.03)) entity.spawn(anywhere(recipe, random), Mind{mind.memory}, Glowing{});
  misuse(recipe, entity);
  return {random.chance(0.2), random.chance(0.2), random.chance(0.03)};
}

void on_built_in_store(const Recipe& recipe, Cell& cell) {
  for (auto [entity, mind, position, satchel, glowing] :
       cell.query<Mind, Optional<Position>, Optional<Satchel>, Optional<Glowing>>()) {
    const Wishes wishes = live(recipe, entity, mind, position, satchel, glowing != nullptr);
    if (wishes.toggle_satchel)
      satchel != nullptr ? entity.remove<Satchel>() : entity.add(Satchel{{mind.memory}});
    if (wishes.toggle_glow) glowing != nullptr ? entity.remove<Glowing>() : entity.add<Glowing>();
    if (wishes.die) entity.despawn();
  }
}

#ifdef WITH_ENTT
void pace_on_entt_store(Cell& cell, const Time& time) {
  for (auto [handle, position, pace] :
       registry_of(cell).view<Position, const Pace>(entt::exclude<Ghost>).each())
    pace_out(position, pace, time);
}

void on_entt_store(const Recipe& recipe, Cell& cell) {
  entt::registry& registry = registry_of(cell);
  for (auto [handle, id, mind] : registry.view<const EntityId, Mind>(entt::exclude<Ghost>).each()) {
    const auto [position, satchel] = registry.try_get<Position, Satchel>(handle);
    const Wishes wishes =
        live(recipe, cell.entity(id).value(), mind, position, satchel, registry.all_of<Glowing>(handle));
    if (wishes.toggle_satchel && registry.remove<Satchel>(handle) == 0)
      registry.emplace<Satchel>(handle, std::vector{mind.memory});
    if (wishes.toggle_glow && registry.remove<Glowing>(handle) == 0) registry.emplace<Glowing>(handle);
    if (wishes.die) registry.destroy(handle);
  }
  for (auto [ghost, mind] : registry.view<Ghost, Mind>().each()) mind = {};
}
#endif

/// A game whose cells may subscribe routes every topic in another way.
struct Subscriber : CellHooks {
  std::vector<Topic> topics(const Cell& /*cell*/) override { return {Topic{"silent"}}; }
};

/// Returns whether the hooks are to use the registry.
bool choose_store(Game& game, [[maybe_unused]] const Recipe& recipe) {
  game.component<Satchel>().component<Glowing>().component<Pace>().message<Mind>();
#ifdef WITH_ENTT
  if (recipe.on_entt && !game.definition().store)
    use_entt<Mind, Unseen<Satchel>, Glowing, Unseen<Pace>>(game);
#endif
  return game.definition().store != nullptr;
}

}  // namespace

void add_edge_walkers(Game& game, const Recipe& recipe) {
  game.on_start([recipe](Start start) {
    const DVec3 step{snap(recipe, recipe.world.reach * 0.3)};
    start.spawn(recipe.area.min + step, Pace{-step});
    start.spawn(recipe.area.max - step, Pace{step});
  });
  auto* rules = pace_on_built_in_store;
  [[maybe_unused]] const bool on_entt = choose_store(game, recipe);
#ifdef WITH_ENTT
  if (on_entt) rules = pace_on_entt_store;
#endif
  game.system("pace", rules);
}

void add_cell_topics(Game& game, const Recipe& /*recipe*/) { game.hooks<Subscriber>(); }

void add_hook(Game& game, const Recipe& recipe) {
  auto* rules = on_built_in_store;
  [[maybe_unused]] const bool on_entt = choose_store(game, recipe);
#ifdef WITH_ENTT
  if (on_entt) rules = on_entt_store;
#endif
  game.system("hook", [recipe, rules](Cell& cell) { rules(recipe, cell); });
}

void claim_what_the_hook_writes(Layer& layer) { layer.writes<Position>().writes<Mind>().writes<Satchel>(); }

}  // namespace shardless::random_game
