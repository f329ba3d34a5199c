#include "cell/support.hpp"

namespace shardless::test {
namespace {

/// Every call of a hook, in order. Its worlds run on one thread.
using Calls = std::vector<std::string>;

class Diarist : public CellHooks {
 public:
  explicit Diarist(Calls* calls) : calls_(calls) {}

  void init_world(Cell& cell) override {
    calls_->emplace_back("init_world");
    cell.source().spawn(Position{100, 100}, Count{});
    cell.source().spawn(Position{900, 900}, Count{});
  }
  void init_cell(Cell& /*cell*/) override { calls_->emplace_back("init_cell"); }
  void entity_arrived(Cell& /*cell*/, EntityId /*id*/) override { calls_->emplace_back("arrived"); }
  std::vector<Topic> topics(const Cell& /*cell*/) override {
    calls_->emplace_back("topics");
    return {};
  }
  void tick(Cell& /*cell*/, Query<Count> all) {
    calls_->emplace_back("tick");
    for (auto [entity, count] : all) {
      if (++count.value == 2) entity.despawn();
    }
  }
  void entity_leaving(const Cell& cell, EntityId id, Leaving why) override {
    calls_->push_back((why == Leaving::despawned ? "despawned at " : "handed over at ") +
                      std::to_string(cell.get<Count>(id)->value));
  }
  void deinit_cell(const Cell& /*cell*/) override { calls_->emplace_back("deinit_cell"); }

 private:
  Calls* calls_;
};

TEST(Hooks, TheyAreCalledInOrderAndTheTickTakesItsPlaceAmongTheSystems) {
  Calls calls;
  Game game{square};
  game.system("before", [&](Query<Red>) { calls.emplace_back("before"); }).hooks<Diarist>(&calls);
  game.system("after", [&](Query<Red>) { calls.emplace_back("after"); });
  after(2, game);
  EXPECT_THAT(calls, ElementsAre("init_cell", "init_world", "arrived", "arrived", "topics", "before", "tick",
                                 "after", "topics", "before", "tick", "after", "despawned at 2",
                                 "despawned at 2", "deinit_cell"));
}

TEST(Hooks, TheWorldIsInitialisedOnceAfterTheFirstCellAndBeforeAnyOther) {
  Calls calls;
  after(10, Game{square}.hooks<Diarist>(&calls), {.threads = 1, .cells = 4, .workers = 3, .shuffle = 5});
  EXPECT_THAT(std::span{calls}.first(2), ElementsAre("init_cell", "init_world"));
  EXPECT_EQ(std::ranges::count(calls, "init_world"), 1);
  EXPECT_GT(std::ranges::count(calls, "init_cell"), 2);
  EXPECT_EQ(std::ranges::count(calls, "init_cell"), std::ranges::count(calls, "deinit_cell"));
}

struct Census {
  int retired = 0;
  int ghosts = 0;
  int placeless = 0;
  std::vector<CellInfo> seen;
};

/// Keeps its own lists from the hooks alone, as a physics scene would, and compares them with the cell.
class Bookkeeper : public CellHooks {
 public:
  explicit Bookkeeper(Census* census) : census_(census) {}

  void entity_arrived(Cell& /*cell*/, EntityId id) override {
    EXPECT_TRUE(entities_.insert(id).second);
    EXPECT_FALSE(ghosts_.contains(id));
  }
  void entity_leaving(const Cell& /*cell*/, EntityId id, Leaving /*why*/) override {
    EXPECT_EQ(entities_.erase(id), 1U);
  }
  void ghost_arrived(Cell& cell, EntityId id) override {
    EXPECT_TRUE(ghosts_.insert(id).second);
    EXPECT_NE(cell.ghost<Count>(id), nullptr);
    ++census_->ghosts;
  }
  void ghost_left(Cell& /*cell*/, EntityId id) override { EXPECT_EQ(ghosts_.erase(id), 1U); }

  void tick(Cell& cell) {
    EXPECT_FALSE(std::exchange(retiring_, cell.retiring()));
    EXPECT_EQ(cell.info().entities, entities_.size());
    EXPECT_EQ(cell.info().ghosts, ghosts_.size());
    for (auto [entity] : cell.query<>()) EXPECT_TRUE(entities_.contains(entity.id()));
    cell.each_ghost<Count>([&](EntityId id, const Count&) { EXPECT_TRUE(ghosts_.contains(id)); });
    EXPECT_EQ(++cell.state<Score>().value, ++ticks_);
    if (cell.has_space()) census_->seen.push_back(cell.info());
    census_->placeless += cell.has_space() ? 0 : 1;
  }

  void deinit_cell(const Cell& cell) override {
    if (!cell.retiring()) return;
    EXPECT_THAT(entities_, IsEmpty());
    ++census_->retired;
  }

 private:
  Census* census_;
  std::set<EntityId> entities_;
  std::set<EntityId> ghosts_;
  bool retiring_ = false;
  int ticks_ = 0;
};

Game kept_by(Census& census) {
  Game game{{.edges = Edges::clamp, .bounds = {.max = {256, 256}}}};
  game.component<Count>({.ghosted = true}).component<Red>().hooks<Bookkeeper>(&census);
  game.on_start([](Start start) {
    for (int entity = 0; entity < 60; ++entity)
      start.spawn(Position{4.0 * entity, 124.0 + (entity % 8)}, Count{});
    start.spawn(Count{});
  });
  return game;
}

TEST(Hooks, ArrivalsAndDeparturesAddUpToWhatTheCellHoldsThroughSplitsMergesAndMoves) {
  Census census;
  Game game = kept_by(census);
  game.system("churn", [](Query<Position> all) {
    for (auto [entity, position] : all) {
      Random random = entity.random();
      position += random.direction2() * 20.0F;
      if (random.chance(0.2)) random.chance(0.5) ? entity.add<Red>() : entity.remove<Red>();
      if (random.chance(0.05)) entity.spawn(position, Count{});
      if (random.chance(0.05)) entity.despawn();
    }
  });
  after(40, game, {.threads = 1, .workers = 3, .split_above = 10, .shuffle = 3});
  EXPECT_GT(census.retired, 10);
  EXPECT_GT(census.ghosts, 100);
  EXPECT_EQ(census.placeless, 40);
}

TEST(Hooks, ACellKnowsWhatTheWorldReportsOfIt) {
  Census census;
  World world = after(1, kept_by(census), {.threads = 1, .cells = 4, .workers = 2});
  census.seen.clear();
  const std::vector<CellInfo> cells = world.cells();
  world.step();
  ASSERT_EQ(cells.size(), 4U);
  ASSERT_EQ(census.seen.size(), 4U);
  for (const CellInfo& cell : cells) {
    EXPECT_THAT(census.seen, testing::Contains(testing::FieldsAre(cell.bounds, cell.depth, cell.worker,
                                                                  cell.entities, cell.ghosts)));
  }
}

/// Counts what reaches the cells at the left edge.
class WesternListener : public CellHooks {
 public:
  std::vector<Topic> topics(const Cell& cell) override {
    return cell.info().bounds.min.x < 1 ? std::vector{Topic{"west"}} : std::vector<Topic>{};
  }
  static void tick(Cell& cell, Mail<Note> notes, Tally<Note> heard) {
    for (const auto note : notes) heard.add_to(note->value);
    for (const auto note : cell.unfiltered<Note>()) heard.add_to(-note->value);
  }
};

TEST(Hooks, ACellGetsItsOwnTopicsAsMailAndAllThatTouchesItUnfiltered) {
  Game game = listening();
  game.hooks<WesternListener>().on_start([](Start start) {
    for (const Position place : {Position{1, 1}, Position{1, 900}, Position{900, 1}, Position{900, 900}})
      start.spawn(place, Red{});
    start.send(Topic{"west"}, Note{1});
    start.send(Topic{"east"}, Note{2});
    start.send(Sphere{{512, 512}, 1}, Note{3});
  });
  for (const int workers : {1, 4}) {
    World world = after(1, game, {.threads = 1, .cells = 4, .workers = workers});
    std::map<std::int64_t, std::uint64_t> heard;
    for (const auto& [key, total] : world.totals<Note>()) heard[key] = total.count;
    EXPECT_EQ(heard, (std::map<std::int64_t, std::uint64_t>{{-3, 4}, {-1, 2}, {1, 2}}));
    world.step(2);
    EXPECT_THAT(recorded(world), ElementsAre(2002, 2003));
  }
}

struct Transform {
  DVec2 at{};
  float size = 1;
  static void describe(auto& field) {
    field("at", &Transform::at);
    field("size", &Transform::size);
  }
};

struct OwnTransform : CellHooks {
  static Position centre(const Transform& transform) { return Position::at(transform.at); }
  static Reach box(const Transform& transform) { return Reach::of(transform.size); }
};

TEST(Hooks, AnEntitysCentreAndBoxFollowFromItsOwnComponents) {
  Game game{square};
  game.hooks<OwnTransform>().on_start([](Start start) {
    start.spawn(Transform{{400, 600}, 50}, Red{});
    start.spawn(Transform{{600, 600}}, Log{});
  });
  game.system("approach and grow", [](Query<Transform, Red> giants) {
    for (auto [giant, transform] : giants) transform = {transform.at + DVec2{40, 0}, transform.size + 10};
  });
  game.system("look", [](Query<Log> watchers, Near<Red> near) {
    for (auto [watcher, log] : watchers) log.values.push_back(static_cast<int>(near.seen_by(watcher).size()));
  });
  on_each_layout([&](RunOptions options) {
    const World world = after(4, game, options);
    EXPECT_EQ((only<Position, Red>(world)), (Position{560, 600}));
    EXPECT_THAT(only<Log>(world).values, ElementsAre(0, 0, 0, 1));
  });
}

TEST(Hooks, ACentreThatIsNotANumberIsAnErrorThatNamesTheHook) {
  Game game;
  game.hooks<OwnTransform>().on_start([](Start start) { start.spawn(Transform{}, Red{}); });
  in_tick<Red>(game, 1, [](Entity entity) { entity.add(Transform{{std::nan(""), 0}}); });
  EXPECT_THAT(failure_of(game), AllOf(HasSubstr("centre"), HasSubstr("tick 1")));
}

struct Unwelcoming : CellHooks {
  void entity_arrived(Cell& /*cell*/, EntityId /*id*/) override { throw std::runtime_error{"go away"}; }
};

TEST(Hooks, OneThatThrowsEndsTheRunAndNamesTheEntity) {
  EntityId guest;
  Game game;
  game.hooks<Unwelcoming>().on_start([&](Start start) { guest = start.spawn(Position{}); });
  const std::string failure = failure_of(game);
  EXPECT_THAT(failure, AllOf(HasSubstr("go away"), HasSubstr(to_string(guest))));
}

TEST(Hooks, AClassAddedTwiceOrStateThatCannotBeMadeIsRefused) {
  EXPECT_THAT(failure_of(Game{}.hooks<Unwelcoming>().hooks<Unwelcoming>()),
              HasSubstr("Unwelcoming is added"));
  Game game;
  game.on_start([](Start start) { start.spawn(Position{}); });
  game.system("ask", [](Cell& cell) { cell.state<Diarist>(); });
  EXPECT_THAT(failure_of(game), HasSubstr("Diarist has no default constructor"));
}

}  // namespace
}  // namespace shardless::test
