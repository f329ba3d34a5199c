#include <future>
#include <thread>

#include "support/process_matchers.hpp"
#include "support/process_report.hpp"
#include "world/support.hpp"

namespace shardless::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr Position west{500, 100};
constexpr Position east{520, 100};

template <class... Components>
Game game_with(Components... components) {
  Game game{square};
  (game.component<Components>(), ...);
  game.on_start([=](Start start) { start.spawn(components...); });
  return game;
}

/// Keeps the entity changing cell while a layer works on its copy.
void hop(Query<Position> hoppers) {
  for (auto [hopper, position] : hoppers) position.x = 1024 - position.x;
}

void count(Query<Count> counters) {
  for (auto [counter, held] : counters) ++held.value;
}

void note_count(Query<Log, const Count> counters) {
  for (auto [counter, log, held] : counters) log.values.push_back(held.value);
}

void raise_score(Query<Score> scorers) {
  for (auto [scorer, score] : scorers) ++score.value;
}

/// Logs 100 times the tick, plus the message.
void note_messages(Inbox<Count, Log> inbox, const Time& time) {
  for (auto [message, entity, log] : inbox) log.values.push_back((100 * int(time.tick)) + message->value);
}

/// What `observe` gives after each of the next ticks.
std::vector<int> history(World& world, int ticks, const std::function<std::size_t()>& observe) {
  std::vector<int> seen;
  for (; ticks > 0; --ticks) {
    world.step();
    seen.push_back(static_cast<int>(observe()));
  }
  return seen;
}

TEST(LayerTiming, ARunReadsTheStartOfItsTickAndItsWritesShowAtTheStartOfTheNextRun) {
  Game game = game_with(west, Count{}, Log{});
  game.system<hop>().system<count>().layer("slow", {.every = 3}).system<note_count>();
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    EXPECT_THAT(history(world, 9, [&] { return only<Log>(world).values.size(); }),
                ElementsAre(0, 0, 1, 1, 1, 2, 2, 2, 3));
    EXPECT_THAT(only<Log>(world).values, ElementsAre(0, 3, 6));
  });
}

TEST(LayerTiming, ALayerOfEveryTickSeesNothingThatTheBaseLayerDoesInThatTick) {
  Game game = game_with(west, Count{}, Log{});
  game.system<hop>().system<count>().layer("beside").system<note_count>();
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    world.step(3);
    EXPECT_THAT(only<Log>(world).values, ElementsAre(0, 1, 2));
  });
}

TEST(LayerTiming, SpawnsAddsRemovesAndTalliesApplyTogether) {
  Game game = game_with(west, Red{});
  game.system<hop>().component<Blue>().component<Score>();
  game.layer("slow", {.every = 4}).system("change", [](Query<Red> reds, Tally<Red> tally) {
    for (auto [red] : reds) {
      red.remove<Red>();
      red.add<Blue>();
      red.spawn(east, Score{});
      tally.add();
    }
  });
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    const auto digits = [&] {
      return (1000 * ids_of<Red>(world).size()) + (100 * ids_of<Blue>(world).size()) +
             (10 * ids_of<const Score>(world).size()) + world.totals<Red>().all().count;
    };
    EXPECT_THAT(history(world, 5, digits), ElementsAre(1000, 1000, 1000, 111, 110));
  });
}

TEST(LayerTiming, TimeInALayerIsThatOfItsRunAndStepsByItsPeriod) {
  Game game = game_with(west, Log{});
  game.layer("slow", {.every = 5}).system("note", [](Query<Log> logs, const Time& time) {
    for (auto [entity, log] : logs)
      log.values.insert(log.values.end(), {int(time.tick), int(100 * time.step)});
  });
  World from_zero{game, one_cell};
  from_zero.step(10);
  EXPECT_THAT(only<Log>(from_zero).values, ElementsAre(1, 25, 6, 25));

  World from_later{game, {.start_tick = 13, .threads = 1}};
  from_later.step(10);
  EXPECT_THAT(only<Log>(from_later).values, ElementsAre(16, 25));
}

TEST(LayerTiming, PendingOutputIsInTheHash) {
  const auto hash_after_writing = [](int value) {
    Game game = game_with(west, Score{});
    game.layer("slow", {.every = 3}).system("write", [value](Query<Score> scorers) {
      for (auto [scorer, score] : scorers) score.value = value;
    });
    World world{game, one_cell};
    world.step();
    EXPECT_EQ(only<Score>(world).value, 0);
    return world.state_hash();
  };
  EXPECT_EQ(hash_after_writing(1), hash_after_writing(1));
  EXPECT_NE(hash_after_writing(1), hash_after_writing(2));
}

TEST(LayerWrites, ThoseToADeadEntityOrALostComponentAreDropped) {
  Game game = game_with(west, Score{}, Red{});
  game.on_start([](Start start) { start.spawn(east, Score{}, Blue{}); }).component<Blue>().component<Count>();
  game.system<hop>().layer("slow", {.every = 3}).system("write", [](Query<Score> scorers) {
    for (auto [scorer, score] : scorers) {
      ++score.value;
      scorer.add(Count{7});
    }
  });
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    const EntityId survivor = ids_of<Blue>(world).front();
    world.submit({.tick = 3, .bytes = edit::despawn(ids_of<Red>(world).front())});
    world.submit({.tick = 2, .bytes = edit::remove<Score>(survivor)});
    world.step(3);
    EXPECT_THAT(world.entities(), ElementsAre(survivor));
    EXPECT_FALSE(world.get<Score>(survivor));
    EXPECT_EQ(only<Count>(world).value, 7);
  });
}

using Replace =
    std::function<void(Game& game, std::uint64_t tick, std::vector<WorldInput>& inputs, EntityId id)>;

auto adding_in(std::uint64_t tick) {
  return [tick](Query<Red> reds, const Time& time) {
    if (time.tick == tick) reds.each([](Entity red) { red.add(Score{100}); });
  };
}

TEST(LayerWrites, OneLapsesIfItsValueIsReplacedInAnyWayDuringTheRun) {
  const std::vector<Replace> ways{
      [](Game&, auto tick, auto& inputs, auto id) { inputs.push_back({tick, 0, edit::set(id, Score{100})}); },
      [](Game&, auto tick, auto& inputs, auto id) {
        inputs.push_back({tick, 0, edit::set_field<Score>(id, "value", 100)});
      },
      [](Game& game, auto tick, auto&, auto) { game.system("set", adding_in(tick)); },
      [](Game& game, auto tick, auto&, auto) { game.layer("quick").system("set", adding_in(tick)); },
      [](Game& game, auto tick, auto& inputs, auto id) {
        inputs.push_back({4, 0, edit::remove<Score>(id)});
        game.system("set", adding_in(tick));
        if (tick == 4) inputs.push_back({4, 0, edit::set(id, Score{100})});
      }};
  for (const Replace& replace : ways) {
    for (const std::uint64_t tick : {4, 5, 6}) {
      Game game = game_with(west, Score{}, Count{}, Red{});
      game.system<hop>().layer("slow", {.every = 3}).system<raise_score>().system<count>();
      std::vector<WorldInput> inputs;
      replace(game, tick, inputs, World{game, one_cell}.entities().front());
      on_each_layout([&](RunOptions options) {
        World world{game, options};
        for (const WorldInput& input : inputs) world.submit(input);
        world.step(6);
        EXPECT_EQ(only<Score>(world).value, 100) << tick;
        EXPECT_EQ(only<Count>(world).value, 2);
        world.step(3);
        EXPECT_EQ(only<Score>(world).value, 101) << tick;
      });
    }
  }
}

struct Account {
  int gold = 0;
  int rank = 0;
  std::vector<int> ledger{};
  static void describe(auto& field) {
    field("gold", &Account::gold);
    field("rank", &Account::rank);
    field("ledger", &Account::ledger);
  }
};

TEST(LayerWrites, AnEditOfAFieldLeavesTheRunsChangesToTheOthers) {
  Game game = game_with(west, Account{.ledger = {1, 2}});
  game.system<hop>().layer("slow", {.every = 3}).system("pay", [](Query<Account> accounts) {
    for (auto [entity, account] : accounts) account.ledger.push_back(account.gold += 100);
  });
  for (const auto& [first, second] : {std::pair{1U, 1U}, {1U, 2U}, {1U, 3U}, {3U, 3U}}) {
    on_each_layout([&, ticks = std::array{first, second}](RunOptions options) {
      World world{game, options};
      const EntityId id = world.entities().front();
      world.submit({.tick = ticks[0], .bytes = edit::set_field<Account>(id, "rank", 7)});
      world.submit({.tick = ticks[1], .bytes = edit::set_field<Account>(id, "ledger[1]", 9)});
      world.step(3);
      EXPECT_THAT(only<Account>(world), testing::FieldsAre(100, 7, ElementsAre(1, 9, 100)));
    });
  }
}

TEST(LayerWrites, AValueThatIsReplacedAgainAndAgainIsRememberedOnce) {
  const auto hash_after = [](const std::vector<std::uint64_t>& ticks) {
    Game game = game_with(west, Score{});
    game.system<hop>().layer("slow", {.every = 9}).system<raise_score>();
    World world{game, four_workers};
    for (const std::uint64_t tick : ticks)
      world.submit({.tick = tick, .bytes = edit::set(world.entities().front(), Score{})});
    world.step(5);
    return world.state_hash();
  };
  EXPECT_EQ(hash_after({1, 2, 3, 4}), hash_after({5}));
  EXPECT_NE(hash_after({}), hash_after({5}));
}

TEST(LayerWrites, ALayerThatOwnsPositionMovesItsEntitiesBetweenBaseCells) {
  Game game = game_with(west, Red{});
  game.layer("slow", {.every = 2}).system<hop>();
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    EXPECT_THAT(history(world, 4, [&] { return std::size_t(only<Position>(world).x); }),
                ElementsAre(500, 524, 524, 500));
  });
}

TEST(LayerMessages, TheyWaitForTheNextRunAndKeepTheirOrder) {
  Game game = game_with(west, Log{});
  game.system<hop>().layer("slow", {.every = 3}).system<note_messages>();
  game.system("send", [](Query<const Position> senders, const Time& time) {
    for (auto [sender, position] : senders) {
      if (time.tick % 2 == 0) sender.send(sender.id(), Count{int(time.tick)});
      // It is in this area when the message arrives, though not in every run.
      if (time.tick % 2 == 1) sender.send(Sphere{position, 1}, Count{int(time.tick)});
    }
  });
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    world.step(9);
    EXPECT_THAT(only<Log>(world).values, ElementsAre(401, 402, 403, 704, 705, 706));
  });
}

TEST(LayerMessages, OneWhoseEntityDiesWhileItWaitsIsUnclaimed) {
  Game game = game_with(west, Log{});
  game.global<Score>().layer("slow", {.every = 3}).system<note_messages>();
  game.system("send and die", [](Query<const Position> senders, const Time& time) {
    for (auto [sender, position] : senders) {
      if (time.tick == 1) sender.send(sender.id(), Count{5});
      if (time.tick == 2) sender.despawn();
    }
  });
  game.background("inherit", [](Mail<Unclaimed<Count>> counts, Score& seen, const Time& time) {
    for (const auto lost : counts) seen.value += (100 * int(time.tick)) + lost->value;
  });
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    world.step(12);
    EXPECT_EQ(world.global<Score>().value, 705);
  });
}

TEST(LayerMessages, ThoseFromALayerArriveAtItsNextRunOrTheirDelayAfterIt) {
  Game game = game_with(west, Log{}, Red{});
  game.system<hop>().system<note_messages>();
  game.layer("slow", {.every = 3}).system("send", [](Query<Red> senders) {
    for (auto [sender] : senders) {
      sender.send(sender.id(), Count{1});
      sender.send_after(2, sender.id(), Count{2});
    }
  });
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    world.step(8);
    EXPECT_THAT(only<Log>(world).values, ElementsAre(401, 502, 701, 802));
  });
}

TEST(LayerMessages, ARequestIsAnsweredOnlyIfItsTimeOutAllowsForTheWait) {
  Game game = game_with(west, Log{}, Red{});
  game.system<hop>().system<note_messages>();
  game.system("ask", [](Query<Red> askers, const Time& time) {
    for (auto [asker] : askers) {
      if (time.tick != 1) continue;
      asker.request(asker.id(), Score{5}, 5);
      asker.request(asker.id(), Score{6}, 6);
    }
  });
  game.system("give up", [](Inbox<Returned<Score>, Log> returned, const Time& time) {
    for (auto [question, asker, log] : returned)
      log.values.push_back((-100 * int(time.tick)) - question->value);
  });
  game.layer("slow", {.every = 3}).system("answer", [](Inbox<Score> questions) {
    for (auto [question, entity] : questions) question.reply(Count{question->value});
  });
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    world.step(10);
    EXPECT_THAT(only<Log>(world).values, ElementsAre(-605, 706));
  });
}

void count_neighbours(Query<Score> watchers, Near<Red> near) {
  for (auto [watcher, score] : watchers) score.value = static_cast<int>(near.seen_by(watcher).size());
}

TEST(LayerReach, ALayerSeesAsFarAsItsOwnReach) {
  Game game = game_with(Position{450, 100}, Score{}, Count{});
  game.on_start([](Start start) {
    for (const double x : {460.0, 550.0, 551.0}) start.spawn(Position{x, 100}, Red{});
  });
  game.system("look", [](Query<Count> watchers, Near<Red> near) {
    for (auto [watcher, seen] : watchers) seen.value = static_cast<int>(near.seen_by(watcher).size());
  });
  game.layer("far", {.reach = 100}).system<count_neighbours>();
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    world.step();
    EXPECT_EQ(only<Count>(world).value, 1);
    EXPECT_EQ(only<Score>(world).value, 2);
  });
}

TEST(LayerReach, AComponentThatTheLayerDoesNotNameStillWidensAnEntitysBox) {
  Game game = game_with(west, Score{});
  game.component<Red>({.reach = 1}).component<Blue>().on_start([](Start start) {
    start.spawn(Position{510, 100}, Red{});
    start.spawn(Position{515, 100}, Red{}, Blue{});
  });
  game.layer("beside").system<count_neighbours>();
  World world{game, four_cells};
  world.step();
  EXPECT_EQ(only<Score>(world).value, 1);
}

TEST(LayerWorkers, ALayerWithItsOwnWorkersHasThemToItself) {
  Game game{square};
  game.on_start([](Start start) {
    for (int index = 0; index < 64; ++index)
      start.spawn(Position{128.0 * (index % 8), 16.0 * index}, Score{});
  });
  game.system<hop>().layer("apart", {.every = 2, .workers = 2}).system<raise_score>();
  const auto workers_of = [](const std::vector<CellInfo>& cells) {
    std::set<int> workers;
    for (const CellInfo& cell : cells) workers.insert(cell.worker);
    return workers;
  };
  World world{game, {.threads = 1, .cells = 16, .workers = 4}};
  world.step(4);
  EXPECT_THAT(workers_of(world.cells()), ElementsAre(0, 1));
  EXPECT_THAT(workers_of(world.cells("apart")), ElementsAre(2, 3));
  EXPECT_THAT(values_of<Score>(world), AllOf(testing::SizeIs(64), Each(2)));

  World too_few{game, {.threads = 1, .cells = 16, .workers = 2}};
  too_few.step(4);
  EXPECT_THAT(workers_of(too_few.cells("apart")), ElementsAre(0, 1));
  EXPECT_EQ(too_few.state_hash(), world.state_hash());
  EXPECT_THAT(error_from<UsageError>([&] { world.cells("other"); }), HasSubstr("no layer 'other'"));
}

TEST(LateLayers, TheBaseLayerRunsOnUntilTheChangesAreDueAndThenWaitsAndSaysSo) {
  std::promise<void> release;
  Game game = game_with(west, Score{}, Count{});
  game.system<count>()
      .layer("slow", {.every = 3})
      .system<raise_score>()
      .system("dawdle", [released = release.get_future().share()](Query<const Score> scorers) {
        for (auto [scorer, score] : scorers) {
          if (score.value > 1) continue;
          if (released.wait_for(60s) != std::future_status::ready) throw Error{"the base layer stood still"};
          std::this_thread::sleep_for(300ms);
        }
      });
  World world{game, one_cell};
  std::vector<LateLayer> in_frame;
  world.subscribe({}, [&](const auto& frame) { in_frame = frame->late_layers; });
  world.step(2);
  EXPECT_THAT(world.late_layers(), IsEmpty());

  release.set_value();
  world.step();
  EXPECT_EQ(only<Score>(world).value, 1);
  const auto slow = AllOf(Field(&LateLayer::name, "slow"), Field(&LateLayer::seconds, testing::Gt(0)));
  EXPECT_THAT(world.late_layers(), ElementsAre(slow));
  EXPECT_THAT(in_frame, ElementsAre(slow));

  world.step(2);
  world.cells("slow");  // waits for the run
  world.step();
  EXPECT_EQ(only<Score>(world).value, 2);
  EXPECT_THAT(world.late_layers(), IsEmpty());
}

TEST(LateLayers, AServingWorldLogsTheLayerAndTheReportAddsUpTheWaits) {
  const support::Words late{WALKERS_PROGRAM, "--mishap", "late-layer", "--tick-hz", "5"};
  support::Process serving{late};
  serving.wait_for_errors("so the world runs slower than real time; layer 'pondering' was ");
  EXPECT_GT(support::report_of(support::joined(late, {"--ticks", "1"})).number("layer_wait_ms"), 0);
  EXPECT_EQ(support::report_of({WALKERS_PROGRAM, "--ticks", "1"}).number("layer_wait_ms"), 0);
}

std::string error_of(const Game& game, std::uint64_t ticks = 0) {
  return error_from<Error>([&] { World{game, four_cells}.step(ticks); });
}

TEST(LayerErrors, TwoWritingLayersAreRefusedAtStartUpWithBothSystems) {
  Game with_base{square};
  with_base.system("first", count).layer("slow").system("second", count);
  EXPECT_THAT(
      error_of(with_base),
      HasSubstr("Count is written by layer 'base' (system 'first') and by layer 'slow' (system 'second')"));

  Game two_others{square};
  two_others.layer("one").system("first", count);
  two_others.layer("two").writes<Count>();
  EXPECT_THAT(error_of(two_others), HasSubstr("by layer 'one' (system 'first') and by layer 'two';"));
}

TEST(LayerErrors, BadNamesAndOptionsAreRefusedAtStartUp) {
  const auto error_with = [](const std::string& name, const LayerOptions& options, std::size_t copies = 1) {
    Game game{square};
    for (; copies > 0; --copies) game.layer(name, options);
    return error_of(game);
  };
  EXPECT_THAT(error_with("", {}), HasSubstr("needs a name"));
  EXPECT_THAT(error_with("base", {}), HasSubstr("two layers are named 'base'"));
  EXPECT_THAT(error_with("ai", {}, 2), HasSubstr("two layers are named 'ai'"));
  EXPECT_THAT(error_with("ai", {}, max_layers + 1), HasSubstr("at most 16 layers"));
  EXPECT_THAT(error_with("ai", {.every = 0}), HasSubstr("`every` of layer 'ai' is 0"));
  EXPECT_THAT(error_with("ai", {.reach = -1}), HasSubstr("the reach of layer 'ai' is -1"));
  EXPECT_THAT(error_with("ai", {.threads = 0}), HasSubstr("`threads` of layer 'ai' is 0"));
  EXPECT_THAT(error_with("ai", {.workers = -1}), HasSubstr("`workers` of layer 'ai' is -1"));
}

TEST(LayerErrors, AHookMayWriteOnlyWhatBelongsToItsLayer) {
  const auto hook = [](Cell& cell) { raise_score(cell.query<Score>()); };
  Game in_base = game_with(west, Score{});
  in_base.system("hook", hook).layer("slow").system<raise_score>();
  EXPECT_THAT(error_of(in_base, 1), HasSubstr("it writes Score, which belongs to another layer"));

  Game in_layer = game_with(west, Score{});
  Layer layer = in_layer.layer("slow").system("hook", hook);
  EXPECT_THAT(error_of(in_layer, 1), HasSubstr("add layer.writes<Score>()"));

  layer.writes<Score>();
  World world{in_layer, four_cells};
  world.step(2);
  EXPECT_EQ(only<Score>(world).value, 2);
}

TEST(LayerErrors, WhatASystemThrowsStopsTheTickInWhichItsChangesWereDue) {
  Game game = game_with(west, Red{});
  game.layer("slow", {.every = 3}).system("trip", [](Query<Red> reds) {
    for ([[maybe_unused]] auto red : reds) throw std::runtime_error{"fell"};
  });
  World world{game, four_workers};
  const std::string entity = to_string(world.entities().front());
  EXPECT_THAT(error_from<Error>([&] { world.step(5); }),
              AllOf(HasSubstr("tick 1"), HasSubstr("'trip'"), HasSubstr(entity), HasSubstr("fell")));
  EXPECT_EQ(world.tick(), 2U);
}

TEST(LayerErrors, ABadPositionSetsTheEntityAsideWithNoneOfThatRunsChanges) {
  Game game = game_with(west, Score{});
  game.layer("slow", {.every = 2}).system<raise_score>().system("break", [](Query<Position> all) {
    for (auto [entity, position] : all) position.x = HUGE_VAL;
  });
  on_each_layout([&](RunOptions options) {
    options.on_fault = OnFault::set_aside;
    World world{game, options};
    std::vector<Fault> faults;
    world.subscribe({}, [&](const auto& frame) { faults = frame->faults; });
    world.step(2);
    EXPECT_THAT(faults, ElementsAre(Field(&Fault::system, "break")));
    EXPECT_EQ((only<Position, SetAside>(world)), west);
    EXPECT_EQ((only<Score, SetAside>(world).value), 0);
  });
}

}  // namespace
}  // namespace shardless::test
