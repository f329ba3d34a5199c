#include "support.hpp"

namespace shardless::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct Invitation {
  EntityId dungeon{};
  static void describe(auto& field) { field("dungeon", &Invitation::dungeon); }
};

struct Shout {};

const Position centre{512, 512};

/// The open world and two spaces have 1, 2 and 3 entities with that `Count`, all around one place.
Game three_spaces() {
  Game game{square};
  game.component<Count>().component<Score>().component<Red>().on_start([](Start start) {
    for (int count = 1; count <= 3; ++count) {
      const EntityId space = count == 1 ? EntityId{} : start.spawn(Space{}, Count{-count});
      for (int made = 0; made < count; ++made)
        start.spawn(centre + Vec2{made - 1, made - 1}, InSpace{space}, Count{count}, Score{});
    }
  });
  return game;
}

EntityId space_with(const World& world, int count) {
  EntityId found;
  world.each<const Count, With<Space>>([&](EntityId id, const Count& own) {
    if (own.value == -count) found = id;
  });
  return found;
}

TEST(Spaces, NoKindOfNeighbourQueryCrossesThem) {
  Game game = three_spaces();
  game.system("look", [](Query<Score> all, Near<const Count> near) {
    const auto counts = near.sums(all, 16, [](Vec2, const Count& other) { return other.value; });
    for (auto [entity, score] : all) {
      int seen = 0;
      for (auto [id, offset, other] : near.seen_by(entity)) seen += other.value;
      const auto nearest = near.nearest(entity, 16);
      score.value = counts[entity] + (10 * seen) + (100 * static_cast<int>(near.within(entity, 5).size())) +
                    (nearest ? 1000 * std::get<2>(*nearest).value : 0);
    }
  });
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    world.step();
    EXPECT_THAT(values_of<Score>(world), ElementsAre(0, 2122, 2122, 3266, 3266, 3266));
  });
}

TEST(Spaces, ALookupByIdFindsOnlyWhatIsInTheSameOne) {
  Game game = three_spaces();
  game.system("find", [](Query<Score, const Link> all, Near<> near) {
    for (auto [entity, score, link] : all) score.value = near.find(entity, link.to) ? 1 : 0;
  });
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    const std::vector<EntityId> ids = ids_of<With<Score>>(world);
    const EntityId wanted =
        *std::ranges::find(ids, 3, [&](EntityId id) { return world.get<Count>(id)->value; });
    for (const EntityId id : ids) world.submit({.bytes = edit::set(id, Link{wanted})});
    world.step(2);
    EXPECT_THAT(values_of<Score>(world), ElementsAre(0, 0, 0, 0, 1, 1));
  });
}

TEST(Spaces, AnAreaLiesInItsSendersSpaceUnlessItNamesAnother) {
  Game game = three_spaces();
  game.system("shout", [](Query<const Count, With<Score>> all, const Time& time) {
    for (auto [entity, count] : all) {
      if (time.tick == 1 && count.value == 2) entity.send(Sphere{centre, 9}, Shout{});
      if (time.tick == 1 && count.value == 3) entity.send_after(2, in_space({}, Sphere{centre, 9}), Shout{});
    }
  });
  game.system("hear", [](Inbox<Shout, Score> shouts) {
    for (auto [shout, entity, score] : shouts) score.value += shout.sender().entity ? 1 : 100;
  });
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    world.submit({.bytes = edit::send(in_space(space_with(world, 3), Sphere{centre, 9}), Shout{})});
    world.step(3);
    EXPECT_THAT(values_of<Score>(world), ElementsAre(2, 2, 3, 100, 100, 100));
  });
}

TEST(Spaces, APartyFromManyCellsEntersANewOneInOneTickAndIsStillReachedByIdAndTopic) {
  const Topic party{"party"};
  Game game{square};
  game.on_start([=](Start start) {
    for (const double x : {10, 500, 1000})
      start.spawn(Position{x, 1024 - x}, Subscriptions{{party}}, Score{});
  });
  game.component<Blue>().background("open", [=](Background worker, const Time& time) {
    if (time.tick == 3) worker.send(party, Shout{});
    if (time.tick != 1) return;
    const EntityId dungeon = worker.spawn(Space{});
    worker.spawn(centre, InSpace{dungeon}, Blue{});
    worker.send(party, Invitation{dungeon});
  });
  game.system("enter", [](Inbox<Invitation, Position> invitations) {
    for (auto [invitation, member, position] : invitations) {
      position = centre;
      member.add(InSpace{invitation->dungeon});
    }
  });
  game.system("look", [](Query<Score> members, Inbox<Shout, With<Score>> shouts, Near<> near) {
    for (auto [member, score] : members) {
      score.value = static_cast<int>(near.seen_by(member).size());
      for ([[maybe_unused]] const auto shout : shouts.of(member)) score.value += 10;
    }
  });
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    world.step(3);
    EXPECT_THAT(values_of<Score>(world), ElementsAre(3, 3, 3));
    world.submit({.bytes = edit::send(ids_of<With<Score>>(world).front(), Shout{})});
    world.step();
    EXPECT_THAT(values_of<Score>(world), ElementsAre(13, 13, 23));
  });
}

TEST(Spaces, ASpawnWithAPositionIsInItsMakersSpaceAndOneWithoutIsInNone) {
  Game game = three_spaces();
  game.component<Blue>().system("make", [](Query<const Count, With<Score>> all) {
    for (auto [entity, count] : all) {
      if (count.value != 2) continue;
      entity.spawn(centre, Red{});
      entity.spawn(centre, InSpace{}, Blue{});
      entity.spawn(Blue{});
    }
  });
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    world.step();
    for (const EntityId id : ids_of<Red>(world))
      EXPECT_EQ(world.get<InSpace>(id).value().space, space_with(world, 2));
    // These spawn in the tick in which it closes.
    world.submit({.bytes = edit::despawn(space_with(world, 2))});
    world.step();
    EXPECT_THAT(ids_of<Red>(world), IsEmpty());
    EXPECT_EQ(ids_of<Blue>(world).size(), 8U);
  });
}

TEST(Spaces, ASpaceWithoutAPositionSpawnsAndSendsIntoItself) {
  Game game = three_spaces();
  game.system("wave", [](Query<const Count, With<Space>> spaces, const Time& time) {
    for (auto [space, count] : spaces) {
      if (time.tick != 1 || count.value != -2) continue;
      space.spawn(centre, Red{});
      space.send(Sphere{centre, 9}, Shout{});
    }
  });
  game.system("hear", [](Inbox<Shout, Score> shouts) {
    for (auto [shout, entity, score] : shouts) ++score.value;
  });
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    world.step(2);
    EXPECT_EQ((only<InSpace, Red>(world).space), space_with(world, 2));
    EXPECT_THAT(values_of<Score>(world), ElementsAre(0, 0, 0, 0, 1, 1));
  });
}

TEST(Spaces, ClosingOneDespawnsAllInItAndInTheSpacesWithinItInThatTick) {
  on_each_layout([](RunOptions options) {
    World world{three_spaces(), options};
    const EntityId outer = space_with(world, 2);
    world.submit({.bytes = edit::set(space_with(world, 3), InSpace{outer})});
    world.step();
    std::size_t despawned = 0;
    world.subscribe({.changes = components<Count>()},
                    [&](const auto& frame) { despawned += frame->despawned.size(); });
    world.submit({.bytes = edit::remove<Space>(outer)});
    world.step();
    EXPECT_THAT(values_of<Count>(world), ElementsAre(-2, 1));
    EXPECT_EQ(despawned, 6U);
  });
}

TEST(Spaces, AnEntityThatLeavesInTheTickOfTheClosingStays) {
  Game game = three_spaces();
  game.system("flee", [](Query<InSpace, const Position> all) {
    for (auto [entity, in_space, position] : all) {
      if (position == centre) in_space = {};
    }
  });
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    world.submit({.bytes = edit::despawn(space_with(world, 3))});
    world.step();
    EXPECT_THAT(values_of<Count>(world), ElementsAre(-2, 1, 2, 2, 3));
  });
}

TEST(Spaces, EnteringOneThatIsNotOpenIsAFaultAndLosesNothing) {
  on_each_layout([](RunOptions options) {
    const auto enter = [](World& world) {
      world.submit({.bytes = edit::set(ids_of<With<Score>>(world).front(), InSpace{{0xabc}})});
      world.step();
    };
    World strict{three_spaces(), options};
    EXPECT_THAT(
        error_from<Error>([&] { enter(strict); }),
        HasSubstr("its InSpace names 0000000000000abc, but no entity with that id has the tag Space"));

    options.on_fault = OnFault::set_aside;
    World world{three_spaces(), options};
    std::size_t faults = 0;
    world.subscribe({}, [&](const auto& frame) { faults += frame->faults.size(); });
    enter(world);
    world.step(5);
    EXPECT_EQ(faults, 1U);
    EXPECT_EQ(ids_of<SetAside>(world).size(), 1U);
    EXPECT_EQ(world.size(), 8U);
  });
}

TEST(Spaces, AStartThatNamesOneThatIsNotOpenIsRefused) {
  Game game{square};
  game.on_start([](Start start) { start.spawn(centre, InSpace{{0xabc}}); });
  on_each_layout([&](RunOptions options) {
    options.on_fault = OnFault::set_aside;
    EXPECT_THAT(error_from<Error>([&] { World{game, options}.step(); }), HasSubstr("0000000000000abc"));
  });
}

TEST(Spaces, WhatIsAttachedIsInItsParentsSpace) {
  Game game = three_spaces();
  game.definition().world.attachment_reach = 4;
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    const EntityId rider =
        world.submit({.bytes = edit::spawn(Position{5, 5}, InSpace{space_with(world, 2)})});
    const EntityId horse =
        world.submit({.bytes = edit::spawn(Position{900, 900}, InSpace{space_with(world, 3)})});
    world.submit({.bytes = edit::set(rider, Attached{.parent = horse})});
    world.submit({.bytes = edit::despawn(space_with(world, 2))});
    world.step();
    EXPECT_EQ(world.get<InSpace>(rider).value().space, space_with(world, 3));
    world.submit({.bytes = edit::remove<InSpace>(horse)});
    world.submit({.bytes = edit::despawn(space_with(world, 3))});
    world.step();
    EXPECT_EQ(world.get<InSpace>(rider).value().space, EntityId{});
  });
}

Game matches(int spaces, int in_each) {
  Game game{square};
  game.system("look", [](Query<Position> all, Near<> near) {
    for (auto [entity, position] : all) position.z = static_cast<double>(near.within(entity, 1).size());
  });
  return game.on_start([=](Start start) {
    Random random = start.random();
    for (int space = 0; space < spaces; ++space) {
      const InSpace in{start.spawn(Space{})};
      for (int made = 0; made < in_each; ++made)
        start.spawn(Position{random.uniform(0, 1024), random.uniform(0, 1024)}, in);
    }
  });
}

TEST(Spaces, SmallOnesShareCellsWithoutGhostsAndALargeOneIsCutUp) {
  const auto settled = [](const Game& game) {
    World world{game, {.threads = 1, .workers = 3, .split_above = 500}};
    world.step(10);
    return world.statistics();
  };
  const TickStatistics small = settled(matches(400, 10));
  EXPECT_THAT(small.cells, testing::AllOf(testing::Ge(8U), testing::Le(64U)));
  EXPECT_EQ(small.ghosts_sent, 0U);
  const TickStatistics large = settled(matches(1, 4000));
  EXPECT_GE(large.cells, 8U);
  EXPECT_GT(large.ghosts_sent, 0U);
}

}  // namespace
}  // namespace shardless::test
