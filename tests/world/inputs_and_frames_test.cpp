// Inputs go into a world, and frames come out.

#include "world/support.hpp"

namespace shardless::test {
namespace {

using namespace testing;

using Frames = std::vector<std::shared_ptr<const Frame>>;

Game counting() {
  Game game{square};
  game.component<Log>().component<Red>();
  return game.system("count",
                     [](Query<Count> all) { all.each([](Entity, Count& count) { ++count.value; }); });
}

World::Subscription record(World& world, const FrameOptions& options, Frames& frames) {
  return world.subscribe(options, [&frames](const auto& frame) { frames.push_back(frame); });
}

std::map<EntityId, int> counts_in(const Frame& frame) {
  std::map<EntityId, int> counts;
  for (const ChangedRows& rows : frame.changes) {
    const auto values = rows.values<Count>();
    for (std::size_t row = 0; row < values.size(); ++row) counts[rows.ids()[row]] = values[row].value;
  }
  return counts;
}

TEST(Inputs, SpawnSetRemoveAndDespawnAtTheEndOfTheirTick) {
  on_each_layout([](RunOptions options) {
    World world{counting(), options};
    const EntityId id = world.submit({.tick = 2, .bytes = edit::spawn(Position{1, 2}, Count{10}, Red{})});
    world.submit({.tick = 3, .bytes = edit::set(id, Position{2000, 900}, Log{{7}})});
    world.submit({.tick = 3, .bytes = edit::remove<Red>(id)});
    world.submit({.tick = 4, .bytes = edit::despawn(id)});
    world.step();
    EXPECT_FALSE(world.alive(id));
    world.step();
    EXPECT_EQ((only<Count, Red>(world).value), 10);
    world.step();
    EXPECT_THAT(world.fields(id),
                ElementsAre(FieldText{"Count.value", "11"}, FieldText{"Log.values.size", "1"},
                            FieldText{"Log.values[0]", "7"}, FieldText{"Position.x", "1024"},
                            FieldText{"Position.y", "900"}, FieldText{"Position.z", "0"}));
    world.step();
    EXPECT_THAT(world.entities(), IsEmpty());
  });
}

TEST(Inputs, SetOneFieldAndLeaveTheOthersAsTheTickMadeThem) {
  on_each_layout([](RunOptions options) {
    Game game = counting();
    game.system("drift", [](Query<Position> all) { all.each([](Entity, Position& at) { at.y += 300; }); });
    World world{game, options};
    const EntityId id = world.submit({.bytes = edit::spawn(Position{1, 2}, Log{{7, 8}})});
    world.step();
    world.submit({.bytes = edit::set_field<Position>(id, "x", 900.0)});
    world.submit({.bytes = edit::set_field<Log>(id, "values[1]", 9)});
    world.step();
    EXPECT_EQ(world.get<Position>(id), (Position{900, 302}));
    EXPECT_THAT(world.get<Log>(id)->values, ElementsAre(7, 9));

    world.submit({.bytes = edit::set_field<Position>(id, "x", HUGE_VAL)});
    world.submit({.bytes = edit::set_field<Log>(id, "values[2]", 1)});
    world.submit({.bytes = edit::set_field<Count>(id, "value", 1)});
    world.step();
    EXPECT_EQ(world.get<Position>(id), (Position{900, 602}));
    EXPECT_THAT(world.get<Log>(id)->values, ElementsAre(7, 9));
    EXPECT_FALSE(world.get<Count>(id));

    for (const char* field : {"value", "values.0", "values[-1]", "values[0", "values[0].x", ".values"}) {
      EXPECT_THAT(
          error_from<InputError>([&] { world.submit({.bytes = edit::set_field<Log>(id, field, 1)}); }),
          HasSubstr("there is no field"));
    }
    EXPECT_THROW(world.submit({.bytes = edit::set_field<Count>(id, "value", 1.0)}), InputError);
    EXPECT_THROW(world.submit({.bytes = edit::set_field<Position>(id, "x", std::int64_t{1})}), InputError);
  });
}

TEST(Inputs, ApplyBySenderThenSequenceWhateverTheOrderOfArrival) {
  const auto hash_after = [](const std::vector<std::uint64_t>& senders) {
    World world{counting(), four_workers};
    const EntityId id = world.submit({.bytes = edit::spawn(Position{}, Count{})});
    for (const std::uint64_t sender : senders) {
      world.submit({1, sender, edit::spawn(Log{{static_cast<int>(sender)}})});
      world.submit({1, sender, edit::set(id, Count{-1})});
      world.submit({1, sender, edit::set(id, Count{static_cast<int>(sender)})});
    }
    world.step();
    EXPECT_EQ(only<Count>(world).value, 9);
    return world.state_hash();
  };
  EXPECT_EQ(hash_after({9, 2, 5}), hash_after({2, 5, 9}));
}

TEST(Inputs, BadOnesAreRefusedWithTheCauseAndLeaveNoTrace) {
  World world{counting(), one_cell};
  World untouched{counting(), one_cell};
  world.step(2);
  untouched.step(2);
  const Bytes good = edit::spawn(Position{}, Log{{1, 2, 3}});
  Bytes too_long = good;
  too_long.emplace_back();
  std::vector<std::pair<WorldInput, std::string>> cases{
      {{.tick = 2, .bytes = good}, "for tick 2, but the next tick is 3"},
      {{.bytes = too_long}, "1 bytes too many"},
      {{.bytes = {std::byte{200}}}, "no input of kind 200"},
      {{.bytes = edit::spawn(Blue{})}, "\"Blue\", which the game lacks"},
      {{.bytes = edit::spawn(Count{}, Count{})}, "Count twice"},
      {{.bytes = edit::spawn(Position{HUGE_VAL, 0})}, "not finite"},
      {{.bytes = Bytes(max_input_bytes + 1)}, "max_input_bytes is 1048576"},
  };
  for (auto end = good.begin(); end != good.end(); ++end) {
    cases.emplace_back(WorldInput{.bytes = {good.begin(), end}}, "damaged data");
  }
  for (const auto& bad : cases) {
    EXPECT_THAT(error_from<InputError>([&] { world.submit(bad.first); }), HasSubstr(bad.second));
  }
  for (World* each : {&world, &untouched}) {
    each->submit({.bytes = good});
    each->step();
  }
  EXPECT_EQ(world.state_hash(), untouched.state_hash());
}

TEST(Frames, HoldOnlyWhatWasSubscribedTo) {
  World world{counting(), four_cells};
  world.submit({.bytes = edit::spawn(Position{}, Count{}, Red{})});
  Frames frames;
  record(world, {}, frames);
  world.step();
  EXPECT_EQ(frames.at(0)->tick, 1U);
  EXPECT_EQ(frames.at(0)->statistics.entities, 1U);
  EXPECT_THAT(frames.at(0)->cells, IsEmpty());
  EXPECT_THAT(frames.at(0)->changes, IsEmpty());

  record(world, {.cells = true, .changes = components<Count, Red>()}, frames);
  world.step();
  EXPECT_THAT(frames.back()->cells, Contains(Field(&CellInfo::entities, 1)));
  ASSERT_THAT(frames.back()->changes, SizeIs(1));
  const ChangedRows& rows = frames.back()->changes.front();
  EXPECT_TRUE(rows.has<Count>() && rows.has<Red>());
  EXPECT_FALSE(rows.has<Position>());
}

TEST(Frames, StayAsTheyWereAfterLaterTicksAndAfterTheWorldIsGone) {
  Frames frames;
  EntityId id;
  {
    World world{counting(), four_workers};
    record(world, {.changes = components<Count>()}, frames);
    id = world.submit({.bytes = edit::spawn(Position{}, Count{})});
    world.submit({.tick = 3, .bytes = edit::despawn(id)});
    world.step(3);
  }
  ASSERT_THAT(frames, SizeIs(3));
  EXPECT_THAT(counts_in(*frames[0]), ElementsAre(Pair(id, 0)));
  EXPECT_THAT(counts_in(*frames[1]), ElementsAre(Pair(id, 1)));
  EXPECT_THAT(counts_in(*frames[2]), IsEmpty());
  EXPECT_THAT(frames[2]->despawned, ElementsAre(id));
}

TEST(Frames, ALateSubscriberFirstGetsEveryEntityAndThenOnlyChanges) {
  World world{Game{square}.component<Count>(), four_cells};
  const EntityId id = world.submit({.bytes = edit::spawn(Position{}, Count{5})});
  Frames early;
  Frames late;
  record(world, {.changes = components<Count>()}, early);
  world.step(5);
  record(world, {.changes = components<Count>()}, late);
  world.step(2);
  EXPECT_THAT(counts_in(*late.at(0)), ElementsAre(Pair(id, 5)));
  EXPECT_THAT(late.at(1)->changes, IsEmpty());
}

TEST(Frames, ASubscriberMaySubmitAndUnsubscribeWhileItIsCalled) {
  World world{counting(), one_cell};
  World::Subscription subscription{};
  subscription = world.subscribe({}, [&](const auto& frame) {
    world.submit({.bytes = edit::spawn(Red{})});
    if (frame->tick == 3) world.unsubscribe(subscription);
  });
  world.step(10);
  EXPECT_EQ(world.size(), 3U);
}

}  // namespace
}  // namespace shardless::test
