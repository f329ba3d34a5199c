// What a mistake of the game's costs a serving world.

#include "cell/serving.hpp"

#include <shardless/sim/tally.hpp>

#include <atomic>

namespace shardless::test {
namespace {

using Cost = Fault::Cost;
using testing::Field;
using testing::SizeIs;

/// Each has its number as its `Score`.
Game numbered(int count) {
  Game game = listening();
  game.component<Score>().on_start([count](Start start) {
    for (int index = 0; index < count; ++index) start.spawn(place_of(index), Score{index}, Count{}, Log{});
  });
  return game;
}

EntityId number(const World& world, int wanted) {
  EntityId found;
  world.each<const Score>([&](EntityId id, Score score) { found = score.value == wanted ? id : found; });
  return found;
}

using Counters = Query<Count, const Score>;

void count_or_throw(Entity /*entity*/, Count& count, const Score& score) {
  ++count.value;
  require(score.value % 10 != 3);
}

TEST(Containment, AThrowCostsOneEntitysTickAndTheOthersActOnceInEveryKindOfLoop) {
  const std::vector<void (*)(Counters)> loops{
      [](Counters all) {
        for (auto [entity, count, score] : all) count_or_throw(entity, count, score);
      },
      [](Counters all) { all.each(count_or_throw); }, [](Counters all) { all.parallel_each(count_or_throw); },
      // What a system keeps from one loop for the next must not be lost.
      [](Counters all) {
        std::map<EntityId, Count*> kept;
        for (auto [entity, count, score] : all) kept[entity.id()] = &count;
        for (auto [entity, count, score] : all) count_or_throw(entity, *kept.at(entity.id()), score);
      },
      [](Counters all) {
        std::vector<Count*> later;
        for (auto [entity, count, score] : all) {
          later.push_back(&count);
          require(score.value % 10 != 3);
        }
        for (Count* count : later) ++count->value;
      }};
  for (const auto loop : loops) {
    for (const RunOptions& options : {one_cell, four_workers, {.threads = 2, .cells = 1}}) {
      Served served{numbered(300).system("count", loop), options};
      served.world.step(2);
      served.world.each<const Count, const Score>([](EntityId, Count count, Score score) {
        EXPECT_EQ(count.value, score.value % 10 == 3 ? 0 : 2) << score.value;
      });
      EXPECT_THAT(served.faults, AllOf(SizeIs(60), Each(Field(&Fault::system, "count"))));
      EXPECT_THAT(ids_of<SetAside>(served.world), IsEmpty());
    }
  }
}

TEST(Containment, ManyThrowsInOneCellCallTheOthersOnlyAFewTimes) {
  std::atomic<int> calls = 0;
  const Game game = numbered(5000).system("count", [&](Counters all) {
    for (auto [entity, count, score] : all) {
      ++calls;
      count_or_throw(entity, count, score);
    }
  });
  Served served{game, one_cell};
  served.world.step();
  EXPECT_THAT(served.faults, SizeIs(500));
  EXPECT_LT(calls, 4 * 5000);
}

TEST(Containment, AllThatAnEntityDidInItsTickIsTakenBack) {
  const std::vector<std::pair<void (*)(Entity, Position&), Cost>> mistakes{
      {[](Entity, Position&) { require(false); }, Cost::tick},
      {[](Entity it, Position&) { it.spawn(Position{HUGE_VAL, 0}); }, Cost::tick},
      {[](Entity it, Position&) { it.send_after(0, it.id(), Note{}); }, Cost::tick},
      {[](Entity it, Position&) {
         Subscriptions all;
         for (std::uint64_t key = 0; key <= max_subscriptions; ++key) all.topics.insert(Topic{"club", key});
         it.add(all);
       },
       Cost::tick},
      {[](Entity, Position& position) { position.x = std::nan(""); }, Cost::set_aside},
      {[](Entity it, Position&) { it.send(Sphere{{}, -1}, Note{}); }, Cost::set_aside}};
  for (const auto& [mistake, cost] : mistakes) {
    Game game = numbered(2);
    game.system("act", [](Query<Count> all, Events<Note> events, Tally<Count> tally, const Time& time) {
      for (auto [entity, count] : all) {
        if (time.tick != 1) continue;
        ++count.value;
        entity.spawn(Position{1, 1}, Blue{});
        entity.add<Red>();
        entity.send(Topic{"nobody"}, Note{1});
        entity.send_after(2, Topic{"nobody"}, Note{2});
        events.push(entity, {3});
        tally.add();
      }
    });
    game.system("feel", [](Drain<Note, Log> events) {
      for (auto [event, entity, log] : events) log.values.push_back(event.value);
    });
    game.system("err", [err = mistake](Query<Position, const Score, const Log> all, const Time& time) {
      for (auto [entity, position, score, log] : all) {
        if (time.tick != 1 || score.value != 1) continue;
        entity.end_run();
        err(entity, position);
      }
    });
    on_each_layout([&, expected = cost](RunOptions options) {
      Served served{game, options};
      World& world = served.world;
      const EntityId culprit = number(world, 1);
      world.step();
      EXPECT_FALSE(world.ended());
      EXPECT_EQ(world.totals<Count>().all().count, 1U);
      world.step(4);
      EXPECT_THAT(served.faults,
                  ElementsAre(AllOf(Field(&Fault::entity, culprit), Field(&Fault::system, "err"),
                                    Field(&Fault::cost, expected))));
      EXPECT_THAT((values_of<Count, Optional<SetAside>>(world)), ElementsAre(0, 1));
      EXPECT_THAT(ids_of<Blue>(world), SizeIs(1));
      EXPECT_THAT((ids_of<Red, Optional<SetAside>>(world)), ElementsAre(number(world, 0)));
      EXPECT_THAT(log_of(world, culprit), IsEmpty());
      EXPECT_THAT(recorded(world), ElementsAre(3001, 4002));
      EXPECT_EQ(ids_of<SetAside>(world).size(), expected == Cost::set_aside ? 1U : 0U);
    });
  }
}

TEST(Containment, AMessageThatFailsIsTakenBackFromAllItsReadersAndTheOthersAct) {
  const std::vector<std::function<void(Game&)>> readers{
      [](Game& game) {
        game.system("use", [](Inbox<Note, Count, const Log> notes) {
          for (auto [note, entity, count, log] : notes) count.value += std::vector{10, 20}.at(note->value);
        });
      },
      [](Game& game) {
        game.system("use", [](Query<Count, const Log> all, Inbox<Note, With<Count>> notes) {
          all.parallel_each([&](Entity entity, Count& count, const Log&) {
            for (const auto note : notes.of(entity)) {
              count.value += 10 * (note->value + 1);
              if (note->value > 1) note.spawn(Position{HUGE_VAL, 0});
            }
          });
        });
      },
      [](Game& game) {
        game.system("use", [](Cell& cell, Inbox<Note, With<Count>> notes) {
          std::vector<EntityId> ids;
          for (auto [entity] : cell.query<With<Count>>()) ids.push_back(entity.id());
          for (const EntityId id : ids) {
            for (const auto note : notes.of(cell.entity(id).value()))
              cell.modify<Count>(id)->value += std::vector{10, 20}.at(note->value);
          }
        });
      }};
  for (const auto& add_reader : readers) {
    Game game = numbered(1);
    add_reader(game);
    on_each_layout([&](RunOptions options) {
      Served served{game, options};
      const EntityId shop = number(served.world, 0);
      for (const auto& [user, index] : {std::pair{1, 0}, {2, 7}, {2, 1}, {3, 8}, {4, 9}, {4, 9}, {5, 0}})
        served.send(user, shop, Note{index});
      served.world.step(2);
      EXPECT_EQ(only<Count>(served.world).value, 40);
      EXPECT_THAT(log_of(served.world, shop), ElementsAre(1000, 1001, 1000));
      EXPECT_THAT(recorded(served.world), ElementsAre(2007, 2008, 2009, 2009));
      EXPECT_THAT(served.costs(), AllOf(SizeIs(4), Each(Cost::message)));
      std::vector<std::uint64_t> users;
      for (const Fault& fault : served.faults) users.push_back(fault.user.value);
      EXPECT_THAT(users, UnorderedElementsAre(2, 3, 4, 4));
    });
  }
}

TEST(Containment, ASenderWhoseMessagesKeepFailingIsNotHeardForTheRestOfTheTick) {
  Game game = numbered(1);
  game.system("use", [](Inbox<Note, With<Count>> notes) {
    for (auto [note, entity] : notes) require(note->value == 0);
  });
  Served served{game, one_cell};
  const EntityId shop = number(served.world, 0);
  for (std::uint32_t sent = 0; sent < max_failed_messages + 5; ++sent) served.send(1, shop, Note{1});
  served.send(2, shop, Note{0});
  served.world.step(2);
  EXPECT_THAT(served.faults, SizeIs(max_failed_messages));
  EXPECT_THAT(log_of(served.world, shop), ElementsAre(1000));
  EXPECT_THAT(recorded(served.world), SizeIs(max_failed_messages + 5));
}

TEST(Containment, ManyMessagesThatFailAtOneReceiverCallTheOthersOnlyAFewTimes) {
  constexpr int senders = 3000;
  for (const bool in_background : {false, true}) {
    std::atomic<int> calls = 0;
    // Each withdrawal needs the deposit before it, so no message can be judged alone.
    const auto book = [&](int& balance, int amount) {
      ++calls;
      balance += amount;
      require(balance >= 0);
    };
    Game game = numbered(1);
    game.global<Count>().background("book", [&](Mail<Note> notes, Count& count) {
      for (const auto note : notes) book(count.value, note->value);
    });
    game.system("bank", [&](Inbox<Note, Count> notes) {
      for (auto [note, bank, count] : notes) book(count.value, note->value);
    });
    Served served{game, four_workers};
    const Destination bank = in_background ? Destination{background_worker} : number(served.world, 0);
    for (int user = 1; user <= senders; ++user) {
      for (const int amount : {5, -4, -1'000'000}) served.send(user, bank, Note{amount});
    }
    served.world.step();
    EXPECT_EQ((in_background ? served.world.global<Count>() : only<Count>(served.world)).value, senders);
    EXPECT_THAT(served.faults, SizeIs(senders));
    EXPECT_LT(calls, 20 * senders);
  }
}

TEST(Containment, AnEntitysOwnTimerOutlastsALostTick) {
  Game game = numbered(1);
  in_tick<Log>(game, 1, [](Entity entity) { entity.send_after(2, entity.id(), Note{1}); });
  in_tick<Log>(game, 3, [](Entity) { require(false); });
  on_each_layout([&](RunOptions options) {
    Served served{game, options};
    served.world.step(6);
    EXPECT_THAT(only<Log>(served.world).values, ElementsAre(4001));
    EXPECT_THAT(recorded(served.world), IsEmpty());
  });
}

TEST(Containment, AMessageThatFailsInTheBackgroundWorkerOrACellLeavesNoTrace) {
  Game game = listening();
  game.global<Score>().background("tick", [](Score& score) { score.value += 1000; });
  game.background("pay", [](Mail<Note> notes, Score& score) {
    ++score.value;
    for (const auto note : notes) {
      score.value += 10;
      note.spawn(Position{}, Red{});
    }
  });
  game.background("check", [](Mail<Note> notes) {
    for (const auto note : notes) require(note->value == 0);
  });
  game.system("build", [](Mail<Note> notes) {
    for (const auto note : notes) {
      note.spawn(Position{}, Blue{});
      require(note->value == 0);
    }
  });
  on_each_layout([&](RunOptions options) {
    Served served{game, options};
    for (int user = 1; user <= 40; ++user) {
      served.send(user, background_worker, Note{user % 2});
      served.send(user, NearestCell{place_of(user * 37)}, Note{user % 2});
    }
    served.world.step();
    EXPECT_EQ(served.world.global<Score>().value, 1201);
    EXPECT_THAT(ids_of<Red>(served.world), SizeIs(20));
    EXPECT_THAT(ids_of<Blue>(served.world), SizeIs(20));
    EXPECT_THAT(served.costs(), AllOf(SizeIs(40), Each(Cost::message)));
    served.world.step();
    EXPECT_THAT(recorded(served.world), AllOf(SizeIs(40), Each(2001)));
  });
}

/// Keeps its own copy of each count, as a physics scene does.
class Copies : public CellHooks {
 public:
  void entity_arrived(Cell& cell, EntityId id) override {
    require(cell.get<Score>(id)->value != 2);
    counts_[id] = cell.get<Count>(id)->value;
  }
  void entity_leaving(const Cell& /*cell*/, EntityId id, Leaving /*why*/) override { counts_.erase(id); }
  void tick(Cell& cell) {
    for (auto& [id, count] : counts_) cell.modify<Count>(id)->value = ++count;
  }

 private:
  std::map<EntityId, int> counts_;
};

TEST(Containment, ACellsOwnObjectsDoNotAdvanceTwice) {
  Game game = numbered(3);
  game.hooks<Copies>().system("err", [](Query<const Score> all, const Time& time) {
    for (auto [entity, score] : all) require(score.value != 1 || time.tick != 2);
  });
  on_each_layout([&](RunOptions options) {
    Served served{game, options};
    served.world.step(4);
    EXPECT_THAT(values_of<Count>(served.world), ElementsAre(0, 3, 4));
    EXPECT_THAT(served.faults, testing::Contains(AllOf(Field(&Fault::system, "arrival hooks"),
                                                       Field(&Fault::cost, Cost::action))));
  });
}

using Mistake = void (*)(Cell&, EntityId);

/// Has each entity with a score pay for a pet, once. The one whose score is 1 then makes the mistake.
class PetShop : public CellHooks {
 public:
  explicit PetShop(Mistake mistake) : mistake_(mistake) {}

  void entity_arrived(Cell& cell, EntityId id) override {
    if (!cell.get<Score>(id) || cell.get<Count>(id)->value != 0) return;
    --cell.modify<Count>(id)->value;
    cell.entity(id)->spawn(Position{}, Blue{});
    cell.entity(id)->send(Topic{"nobody"}, Note{});
    if (cell.get<Score>(id)->value == 1) mistake_(cell, id);
  }

 private:
  Mistake mistake_;
};

TEST(Containment, AMistakeOfAHookForAnArrivalCostsAllThatTheCallDidAndNoMore) {
  const std::vector<Mistake> mistakes{
      [](Cell&, EntityId) { require(false); },
      [](Cell& cell, EntityId id) { cell.entity(id)->spawn(Position{HUGE_VAL, 0}); },
      [](Cell& cell, EntityId id) { cell.modify<Position>(id)->x = HUGE_VAL; },
      [](Cell& cell, EntityId id) {
        cell.entity(id)->spawn(Position{HUGE_VAL, 0});
        cell.modify<Position>(id)->x = HUGE_VAL;
        require(false);
      }};
  for (const Mistake mistake : mistakes) {
    Served served{numbered(3).hooks<PetShop>(mistake), one_cell};
    const EntityId culprit = number(served.world, 1);
    served.send(1, culprit, Note{5});
    served.world.step(4);
    EXPECT_THAT(values_of<Count>(served.world), ElementsAre(-1, -1, 0));
    EXPECT_THAT(ids_of<Blue>(served.world), SizeIs(2));
    EXPECT_THAT(recorded(served.world), SizeIs(2));
    EXPECT_THAT(log_of(served.world, culprit), ElementsAre(1005));
    EXPECT_THAT(served.faults,
                ElementsAre(AllOf(Field(&Fault::entity, culprit), Field(&Fault::cost, Cost::action))));
  }
}

TEST(Containment, HooksHearOfAnEntityThatWasSetAsideOnlyOnceItIsBack) {
  Game game = numbered(1);
  game.hooks<Copies>().system("err", [](Query<Position> all, const Time& time) {
    for (auto [entity, position] : all) position.x = time.tick == 2 ? HUGE_VAL : 5;
  });
  Served served{game, one_cell};
  served.world.submit({.tick = 4, .bytes = edit::remove<SetAside>(number(served.world, 0))});
  served.world.step(6);
  EXPECT_EQ(only<Count>(served.world).value, 3);
}

TEST(Containment, ACentreThatThrowsSetsItsEntityAsideAndTakesItsTickBack) {
  Game game = numbered(2);
  game.centre(+[](const Count& count) {
    require(count.value < 100);
    return Position{1, 1};
  });
  game.system("grow", [](Counters all) {
    for (auto [entity, count, score] : all) {
      count.value += score.value == 1 ? 100 : 1;
      entity.spawn(Position{}, Blue{});
    }
  });
  Served served{game, four_cells};
  served.world.step();
  EXPECT_EQ((only<Count, SetAside>(served.world).value), 0);
  EXPECT_THAT(ids_of<Blue>(served.world), SizeIs(1));
}

TEST(Containment, AnEntityThatGoesNeedsNoValidBox) {
  Game game = numbered(1);
  game.box(+[](const Count& count) { return Reach::of(static_cast<float>(count.value)); });
  game.system("shrink", [](Query<Count> all) {
    for (auto [entity, count] : all) {
      if (--count.value < 0) entity.despawn();
    }
  });
  Served served{game, one_cell};
  served.world.step();
  EXPECT_EQ(served.world.size(), 0U);
  EXPECT_THAT(served.faults, IsEmpty());
}

TEST(Containment, AThrowInALayerCostsThatEntitysRun) {
  Game game = numbered(100);
  game.layer("slow", {.every = 2}).system("count", [](Counters all) { all.each(count_or_throw); });
  on_each_layout([&](RunOptions options) {
    Served served{game, options};
    served.world.step(4);
    EXPECT_EQ(std::ranges::count(values_of<Count>(served.world), 2), 90);
    EXPECT_THAT(served.costs(), AllOf(SizeIs(20), Each(Cost::tick)));
  });
}

TEST(Containment, RunningOutOfMemoryEndsTheRun) {
  const Game game = numbered(1).system(
      "grab", [](Counters all) { all.each([](Entity, Count&, const Score&) { throw std::bad_alloc{}; }); });
  EXPECT_THAT(error_from<Error>([&] { Served{game, one_cell}.world.step(); }), HasSubstr("out of memory"));
}

TEST(Containment, AnArrayOfAnImpossibleLengthIsNoLackOfMemory) {
  const Game game = numbered(1).system("grab", [](Counters all) {
    all.each([](Entity, Count&, const Score&) { throw std::bad_array_new_length{}; });
  });
  Served served{game, one_cell};
  served.world.step();
  EXPECT_THAT(served.costs(), ElementsAre(Cost::tick));
}

TEST(Containment, ARiderIsHeldWithinTheLimitOfCoordinates) {
  Game game{{.attachment_reach = 8}};
  const auto ride = [](Query<Red> reds) {
    reds.each([](Entity parent) { parent.spawn(Attached{.parent = parent.id(), .offset = {7, 0, 0}}); });
  };
  game.on_start([](Start start) { start.spawn(Position{max_coordinate - 1, 0}, Red{}); })
      .system("ride", ride);
  Served served{game, one_cell};
  served.world.step();
  EXPECT_EQ((only<Position, With<Attached>>(served.world).x), max_coordinate);
  EXPECT_THAT(served.costs(), ElementsAre(Cost::action));
}

TEST(Containment, AnEntityThatSpawnsWithoutEndMeetsALimit) {
  const Game game = numbered(1).system("flood", [](Counters all) {
    all.each([](Entity entity, Count&, const Score&) {
      while (true) entity.spawn();
    });
  });
  Served served{game, one_cell};
  served.world.step();
  EXPECT_THAT(served.faults, ElementsAre(Field(&Fault::problem, HasSubstr("max_sends"))));
  EXPECT_EQ(served.world.size(), 1U);
}

TEST(Containment, TheLimitOnTimersHoldsForTheWorldOnEveryLayout) {
  Game game = numbered(200);
  game.definition().max_timers = 300;
  game.system("wait", [](Counters all) {
    for (auto [entity, count, score] : all) entity.send_after(5, entity.id(), Note{++count.value});
  });
  on_each_layout([&](RunOptions options) {
    Served served{game, options};
    served.world.step(6);
    // The first timers leave at the end of tick 5.
    EXPECT_THAT(values_of<Count>(served.world), Each(3));
    EXPECT_THAT(served.faults,
                AllOf(SizeIs(600), Each(Field(&Fault::problem, HasSubstr("the limit is 300")))));
  });
}

TEST(Containment, ALongProblemIsCutBetweenTwoCharacters) {
  const Game game = numbered(1).system("rant", [](Counters all) {
    std::string text = "a";
    while (text.size() < 2 * max_problem_bytes) text += "\u00e9";
    all.each([&](Entity, Count&, const Score&) { throw std::runtime_error(text); });
  });
  Served served{game, one_cell};
  served.world.step();
  EXPECT_THAT(served.faults, ElementsAre(Field(&Fault::problem, SizeIs(max_problem_bytes - 1))));
}

}  // namespace
}  // namespace shardless::test
