// The feature with which spaces open and close, and entities wander between them.

#include "features.hpp"

namespace shardless::random_game {
namespace {

/// Some are open, some have closed, and the first stands for the open world.
struct KnownSpaces {
  std::vector<EntityId> ids{EntityId{}};
  static void describe(auto& field) { field("ids", &KnownSpaces::ids); }
};

struct SpaceOpened {
  EntityId id{};
  static void describe(auto& field) { field("id", &SpaceOpened::id); }
};

struct SpaceCall {};

EntityId any_space(const KnownSpaces& known, Random& random) {
  return known.ids[random.below(known.ids.size())];
}

void open_first_spaces(const Recipe& recipe, Start start, KnownSpaces& known) {
  Random random = start.random();
  for (int space = 0; space < 3; ++space) {
    known.ids.push_back(start.spawn(Space{}));
    for (int mind = 0; mind < recipe.movers / 4; ++mind) {
      const Position position = anywhere(recipe, random);
      start.spawn(position, InSpace{known.ids.back()}, Mind{random.bits()});
    }
  }
}

void wander(const Recipe& recipe, Entity entity, Mind& mind, InSpace* in_space, const KnownSpaces& known) {
  Random random = entity.random();
  remember(mind, entity.space().value);
  if (in_space != nullptr && random.chance(0.05)) in_space->space = any_space(known, random);
  if (random.chance(0.15)) entity.add(InSpace{any_space(known, random)});
  if (random.chance(0.03)) entity.remove<InSpace>();
  if (random.chance(0.02)) entity.spawn(anywhere(recipe, random), Mind{mind.memory});
  if (!random.chance(0.01)) return;
  // One with a position lies in its maker's space, and closes with that.
  const EntityId space =
      random.chance(0.5) ? entity.spawn(Space{}) : entity.spawn(Space{}, anywhere(recipe, random));
  entity.add(InSpace{space});
  entity.send(background_worker, SpaceOpened{space});
}

}  // namespace

void add_spaces(Game& game, const Recipe& recipe) {
  game.global<KnownSpaces>();
  game.on_start([recipe](Start start, KnownSpaces& known) { open_first_spaces(recipe, start, known); });
  game.system("wander", [recipe](Query<Mind, Optional<InSpace>> minds, const KnownSpaces& known) {
    minds.parallel_each(
        [&](Entity entity, Mind& mind, InSpace* in_space) { wander(recipe, entity, mind, in_space, known); });
  });
  game.system("close", [recipe](Query<Space> spaces) {
    for (auto [space] : spaces) {
      Random random = space.random();
      if (random.chance(0.1)) space.spawn(anywhere(recipe, random), Mind{});
      if (random.chance(0.02)) space.despawn();
      if (random.chance(0.01)) space.remove<Space>();
    }
  });
  game.system("answer the call", [](Inbox<SpaceCall, Mind> calls) {
    for (auto [call, entity, mind] : calls) remember(mind, call.space().value);
  });
  game.background("list spaces", [recipe](Background worker, Mail<SpaceOpened> opened, KnownSpaces& known) {
    for (const auto space : opened) known.ids.push_back(space->id);
    if (known.ids.size() > 6) known.ids.erase(known.ids.begin() + 1);
    Random random = worker.random();
    const InSpace in{any_space(known, random)};
    const Position place = anywhere(recipe, random);
    worker.spawn(place, in, Mind{});
    worker.send(in_space(in.space, Sphere{place, 2 * recipe.world.reach}), SpaceCall{});
  });
}

}  // namespace shardless::random_game
