#ifdef WITH_ENTT

#include <shardless/entt/store.hpp>

#include "cell/hooks/store_access.hpp"
#include "support/tags.hpp"

namespace shardless::test {

StoreAccess entt_store() {
  return {.name = "entt",
          .choose = [](Game& game) { use_entt<Count, Unseen<Log>, Red>(game); },
          .each =
              [](Cell& cell, StoreAccess::Visit visit) {
                entt::registry& registry = registry_of(cell);
                for (auto [handle, id, position, count] :
                     registry.view<const EntityId, Position, Count>(entt::exclude<Ghost>).each()) {
                  visit(id, position, count, registry.try_get<Log>(handle), registry.all_of<Red>(handle));
                }
              },
          .ghost = [](Cell& cell, EntityId id) -> std::optional<Count> {
            const entt::entity handle = entt_entity(cell, id);
            if (handle == entt::null || !registry_of(cell).all_of<Ghost>(handle)) return std::nullopt;
            return registry_of(cell).get<Count>(handle);
          },
          .create =
              [](Cell& cell, Position position, Count count) {
                entt::registry& registry = registry_of(cell);
                const entt::entity handle = registry.create();
                registry.emplace<Position>(handle, position);
                registry.emplace<Count>(handle, count);
                return registry.get<EntityId>(handle);
              },
          .destroy = [](Cell& cell, EntityId id) { registry_of(cell).destroy(entt_entity(cell, id)); },
          .equip =
              [](Cell& cell, EntityId id, std::optional<Log> log) {
                entt::registry& registry = registry_of(cell);
                const entt::entity handle = entt_entity(cell, id);
                if (log) {
                  registry.emplace<Log>(handle, *log);
                  registry.emplace<Red>(handle);
                } else {
                  registry.remove<Log, Red>(handle);
                }
              }};
}

namespace {

/// Not plain data.
struct Body {
  std::unique_ptr<int> ticks;
};

/// Two entities on either side of a border, with counts of 1 and 2.
Game neighbours() {
  Game game{square};
  use_entt<Count, Unseen<Log>, Red, CellLocal<Body>>(game).on_start([](Start start) {
    start.spawn(Position{511, 100}, Count{1}, Log{});
    start.spawn(Position{513, 100}, Count{2}, Log{});
  });
  return game;
}

std::vector<std::vector<int>> logs_of(const World& world) {
  std::vector<std::vector<int>> logs;
  world.each<const Log>([&](EntityId, const Log& log) { logs.push_back(log.values); });
  std::ranges::sort(logs);
  return logs;
}

TEST(Entt, GhostsHaveTheirTagAndWhateverIsDoneToThemIsGoneInTheNextTick) {
  Game game = neighbours();
  game.system("meddle", [](entt::registry& registry, const Time& time) {
    for (auto [own, log] : registry.view<Log>(entt::exclude<Ghost>).each()) {
      ASSERT_EQ(registry.view<Ghost>().size(), 1U);
      const entt::entity ghost = registry.view<Ghost>().front();
      EXPECT_FALSE((registry.any_of<Log, Red>(ghost)));
      log.values.push_back(std::exchange(registry.get<Count>(ghost).value, 99));
      if (time.tick == 2) registry.emplace<Red>(ghost);
      if (time.tick == 3) registry.remove<Count, Ghost>(ghost);
      if (time.tick == 4) registry.destroy(ghost);
    }
  });
  const World world = after(5, game, four_cells);
  EXPECT_THAT(logs_of(world), ElementsAre(std::vector(5, 1), std::vector(5, 2)));
  EXPECT_THAT((values_of<Count, Without<Red>>(world)), ElementsAre(1, 2));
}

TEST(Entt, TheRegistryShowsTheSpacesOfEntitiesAndGhostsAndCreatesIntoOne) {
  Game game{square};
  use_entt<Count, Unseen<Log>>(game).on_start([](Start start) {
    const InSpace room{start.spawn(Space{})};
    start.spawn(Position{511, 100}, room, Log{});
    start.spawn(Position{513, 100}, room, Count{1});
  });
  game.system("create", [](entt::registry& registry, const Time& time) {
    if (time.tick != 1 || registry.view<Log>().empty()) return;
    const entt::entity made = registry.create();
    registry.emplace<InSpace>(made, registry.get<InSpace>(registry.view<Ghost>().front()));
    registry.emplace<Position>(made, Position{5, 5});
    registry.emplace<Count>(made, Count{2});
  });
  game.system("close", [](entt::registry& registry, const Time& time) {
    if (time.tick == 3) registry.clear<Space>();
  });
  World world = after(2, game, four_cells);
  EXPECT_THAT((values_of<Count, With<InSpace>>(world)), ElementsAre(1, 2));
  world.step();
  EXPECT_EQ(world.size(), 1U);
}

TEST(Entt, ABareCreateIsInTheRegistryAtOnceAndInTheWorldUnlessItIsDestroyedAgain) {
  Game game = neighbours();
  game.system("create", [](Cell& cell, entt::registry& registry, const Time& time) {
    if (time.tick != 1 || !cell.has_space()) return;
    std::array<entt::entity, 3> made{};
    registry.create(made.begin(), made.end());
    registry.insert<Count>(made.begin(), made.end(), Count{7});
    EXPECT_EQ(entt_entity(cell, registry.get<EntityId>(made[0])), made[0]);
    registry.destroy(made[1]);
  });
  game.system("raise", [](entt::registry& registry) {
    for (auto [handle, count] : registry.view<Count>(entt::exclude<Position>).each()) ++count.value;
  });
  const World world = after(3, game);
  EXPECT_THAT((values_of<Count, Without<Position>>(world)), ElementsAre(10, 10));
  EXPECT_EQ(world.entities().size(), 4U);
}

class Observer : public CellHooks {
 public:
  void init_world(Cell& cell) override {
    entt::registry& registry = registry_of(cell);
    const entt::entity handle = registry.create();
    registry.emplace<Position>(handle, 100.0, 900.0);
    registry.emplace<Count>(handle, 3);
  }
  void init_cell(Cell& cell) override {
    entt::registry& registry = registry_of(cell);
    present_ = registry.view<Count>().size();
    registry.on_construct<Count>().connect<&Observer::constructed>(*this);
    registry.on_destroy<Count>().connect<&Observer::destroyed>(*this);
    registry.ctx().emplace<Score>();
  }
  void tick(Cell& /*cell*/, entt::registry& registry) {
    EXPECT_EQ(present_, registry.view<Count>().size());
    EXPECT_EQ(++registry.ctx().get<Score>().value, ++ticks_);
    const auto group = registry.group<Count, Position>(entt::get<>, entt::exclude<Ghost>);
    group.sort<Count>([](const Count& left, const Count& right) { return left.value > right.value; });
    for (auto [handle, count, position] : group.each()) {
      count.value += 10;
      position = {1024 - position.y, position.x};
    }
  }

 private:
  void constructed(entt::registry& registry, entt::entity handle) {
    EXPECT_TRUE(registry.all_of<EntityId>(handle));
    ++present_;
  }
  void destroyed() { --present_; }

  std::size_t present_ = 0;
  int ticks_ = 0;
};

TEST(Entt, SignalsOwningGroupsAndTheContextWorkWhileEntitiesComeAndGo) {
  Game game = neighbours();
  game.hooks<Observer>();
  on_each_layout([&](RunOptions options) {
    EXPECT_THAT(values_of<Count>(after(9, game, options)), ElementsAre(91, 92, 93));
  });
}

struct Physics : CellHooks {
  void entity_arrived(Cell& cell, EntityId id) override {
    registry_of(cell).emplace<Body>(entt_entity(cell, id), std::make_unique<int>());
  }
  static void tick(Cell& /*cell*/, entt::registry& registry, const Time& time) {
    for (auto [handle, body, log, position] : registry.view<Body, Log, Position>().each()) {
      log.values.push_back(++*body.ticks);
      if (time.tick == 1) registry.emplace<Red>(handle);
      if (time.tick == 3) position.x = 515;
    }
  }
};

TEST(Entt, TheRegistryLosesEntitiesWhoseTablesWereFreedWhileNoHookAsked) {
  Game game{square};
  use_entt<Count>(game).on_start([](Start start) {
    for (int index = 0; index < 100; ++index) start.spawn(Position{100, 100}, Count{index});
  });
  shuffle_tags<Count>(game);
  game.system("die", [](Query<const Count> all, const Time& time) {
    for (auto [entity, count] : all) {
      if (time.tick == 4 && count.value >= 3) entity.despawn();
    }
  });
  std::vector<std::size_t> sizes;
  game.system("count", [&](Cell& cell) {
    if (cell.has_space() && cell.read<Time>().tick % 8 == 4)
      sizes.push_back(registry_of(cell).view<Count>().size());
  });
  after(20, game);
  EXPECT_THAT(sizes, ElementsAre(100, 3, 3));
}

TEST(Entt, ACellLocalComponentLastsUntilItsEntityLeavesTheCell) {
  EXPECT_THAT(logs_of(after(5, neighbours().hooks<Physics>(), four_cells)),
              ElementsAre(ElementsAre(1, 2, 3, 1, 2), ElementsAre(1, 2, 3, 4, 5)));
}

TEST(Entt, AComponentThatIsNotListedIsRefusedWithTheWaysToListIt) {
  Game game = neighbours();
  game.system("wrong", [](entt::registry& registry) { registry.emplace<Score>(registry.create()); });
  EXPECT_THAT(failure_of(game), AllOf(HasSubstr("Score"), HasSubstr("use_entt"), HasSubstr("CellLocal")));
}

TEST(Entt, WritingAComponentBothInTheRegistryAndBesideItIsRefused) {
  Game game = neighbours();
  game.system("wrong", [](entt::registry& /*registry*/, Query<Count> all) {
    for (auto [entity, count] : all) ++count.value;
  });
  EXPECT_THAT(failure_of(game), HasSubstr("must write Count there"));
}

TEST(Entt, AGameMustChooseTheStoreExactlyOnce) {
  Game game;
  game.on_start([](Start start) { start.spawn(Position{}); })
      .system("wrong", [](entt::registry& /*registry*/) {});
  EXPECT_THAT(failure_of(game), HasSubstr("call use_entt"));
  EXPECT_THAT(error_from<UsageError>([&] { use_entt<Red>(use_entt<Count>(game)); }), HasSubstr("twice"));
}

TEST(Entt, AnUnlistedComponentIsLeftOutOfAServingWorldAsAFaultOfItsEntity) {
  Game game{square};
  use_entt<Count>(game).on_start([](Start start) { start.spawn(Position{1, 1}, Count{}); });
  game.system("tag", [](entt::registry& registry) {
    for (auto [handle, count] : registry.view<Count>().each()) {
      ++count.value;
      registry.emplace<Score>(handle);
    }
  });
  World world{game, {.on_fault = OnFault::set_aside, .threads = 1}};
  std::vector<Fault> faults;
  world.subscribe({}, [&](const auto& frame) { faults = frame->faults; });
  world.step(2);
  EXPECT_EQ(only<Count>(world).value, 2);
  EXPECT_THAT(faults, ElementsAre(testing::Field(&Fault::entity, world.entities().front())));
}

}  // namespace
}  // namespace shardless::test

#endif
