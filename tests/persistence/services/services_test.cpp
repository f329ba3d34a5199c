#include <atomic>
#include <future>

#include "persistence/services/calling_game.hpp"
#include "persistence/storage/history.hpp"

#include <thread>

namespace shardless::test {
namespace {

std::vector<int> log_of(const LiveWorld& live) { return only<Log>(live.world()).values; }

using Services = WithWorldFile;

TEST_F(Services, ACallIsMadeOnlyOnceItsTickIsInTheFile) {
  std::vector<std::size_t> journalled;
  LiveWorld live{asking([&](Call& call, const Count&) {
                   const auto stored = persistence::open_sqlite(file, persistence::OpenMode::read);
                   journalled.push_back(stored->journal_after(call.sent_tick() - 1).size());
                 }),
                 options};
  live.step(3);
  live.wait_for_services();
  EXPECT_THAT(journalled, ElementsAre(testing::Gt(0U)));
}

TEST_F(Services, CallsHaveTheSameKeysAndOrderOnEveryLayoutAndAfterEachCrash) {
  std::vector<std::vector<std::string>> keys;
  const Game game = asking([&](Call& call, const Count&) { keys.back().push_back(call.key()); }, 10);
  const auto run = [&](RunOptions layout) {
    keys.emplace_back();
    options.run = layout;
    LiveWorld live{game, options};
    if (!live.resumed()) live.step();
    live.wait_for_services();
    if (layout.cells == 4) live.close();
  };
  on_each_layout(run);
  on_each_layout(run);
  EXPECT_EQ(std::set(keys[0].begin(), keys[0].end()).size(), 10U);
  EXPECT_THAT(keys, Each(keys[0]));
}

TEST_F(Services, CallsAreMadeInTheOrderOfTheirSendersOnEveryLayout) {
  on_each_layout([](RunOptions layout) {
    std::vector<EntityId> senders;
    LiveWorld live{asking([&](Call& call, const Count&) { senders.push_back(call.sender().entity); }, 10),
                   {.run = layout}};
    live.step();
    live.wait_for_services();
    EXPECT_EQ(senders, ids_of<const Log>(live.world()));
  });
}

TEST_F(Services, AWorldWithNoStorageMakesItsCallsBeforeItEndsOrSaysThatItCannot) {
  for (const bool fails : {false, true}) {
    int made = 0;
    std::string warnings;
    const auto handle = [&](Call&, const Count&) {
      if (fails) throw std::runtime_error("down");
      std::this_thread::sleep_for(std::chrono::milliseconds{2});
      ++made;
    };
    LiveWorld live{asking(handle, 10), {.warn = [&](std::string_view text) { warnings += text; }}};
    live.step();
    live.close();
    EXPECT_EQ(made, fails ? 0 : 10);
    EXPECT_EQ(warnings.find("10 calls to the service") != std::string::npos, fails) << warnings;
  }
}

TEST_F(Services, ACallInATickThatIsRunAnewKeepsItsKeyOnlyIfItsContentIsTheSame) {
  std::vector<std::string> keys;
  Game game{square};
  game.service<Count>("keys", [&](Call& call, const Count&) { keys.push_back(call.key()); });
  game.background("pass on", [](Mail<Count> counts) {
    for (const auto count : counts) count.send(to_service, *count);
  });
  LiveWorld{game, options}.close();
  const std::string at_start = folder.read("world.db");
  for (const int content : {1, 1, 2}) {
    folder.write("world.db", at_start);
    LiveWorld live{game, options};
    live.submit({.bytes = edit::send(background_worker, Count{content})});
    live.step();
    live.wait_for_services();
    live.close();
  }
  EXPECT_THAT(keys, ElementsAre(keys.at(0), keys.at(0), testing::Ne(keys.at(0))));
}

TEST_F(Services, AnAnswerThatIsInTheJournalIsNotAskedForAgainByARecoveryOrAReplay) {
  std::atomic<int> calls = 0;
  const Game game = asking([&](Call& call, const Count& count) {
    ++calls;
    answer(call, count);
  });
  for (int run = 0; run < 3; ++run) {
    LiveWorld live{game, options};
    live.step();
    live.wait_for_services();
    live.step();
    EXPECT_THAT(log_of(live), ElementsAre(2));
    options.run = four_workers;
  }
  Replay replay{game, file, {.build = "first"}};
  replay.step(6);
  EXPECT_THAT(only<Log>(replay.world()).values, ElementsAre(2));
  EXPECT_EQ(calls, 1);
}

TEST_F(Services, ACallThatThrowsIsMadeAgainAndWhatItHadSentIsDropped) {
  std::vector<std::string> keys;
  std::string logged;
  options.log = [&](std::string_view text) { logged += text; };
  LiveWorld live{asking([&](Call& call, const Count& count) {
                   keys.push_back(call.key());
                   answer(call, count);
                   if (keys.size() == 1) throw std::runtime_error{"the line is busy"};
                   if (keys.size() == 2) call.send(background_worker, Link{});
                 }),
                 options};
  while (log_of(live).empty()) live.step();
  live.wait_for_services();
  live.step(2);
  EXPECT_EQ(log_of(live).size(), 1U);
  EXPECT_EQ(keys, std::vector(3, keys.at(0)));
  EXPECT_THAT(logged, AllOf(HasSubstr("service 'bank' failed on Count " + keys.at(0)),
                            HasSubstr("the line is busy"), HasSubstr("\"Link\", which the game lacks")));
}

TEST_F(Services, ARequestIsEitherAnsweredOrTimesOutAndALateAnswerIsUnclaimed) {
  options.keep.file.clear();
  on_each_layout([&](RunOptions layout) {
    options.run = layout;
    for (int arrival = 2; arrival <= 7; ++arrival) {
      std::promise<void> go;
      const auto hold = [&](Call& call, const Count& count) {
        go.get_future().wait();
        answer(call, count);
      };
      LiveWorld live{asking(hold, 1, 4), options};
      live.step(arrival - 1);
      go.set_value();
      live.wait_for_services();
      live.step(8);
      const bool in_time = arrival < 5;
      EXPECT_THAT(log_of(live), ElementsAre(in_time ? arrival : -5)) << arrival;
      EXPECT_EQ(live.world().global<Log>().values, std::vector(in_time ? 0 : 1, arrival));
    }
  });
}

TEST_F(Services, AnAnswerToADeadEntityIsUnclaimed) {
  on_each_layout([&](RunOptions layout) {
    LiveWorld live{asking(answer), {.run = layout}};
    live.submit({.bytes = edit::despawn(live.world().entities().at(0))});
    live.step();
    live.wait_for_services();
    live.step(3);
    EXPECT_THAT(live.world().global<Log>().values, ElementsAre(3));
  });
}

TEST_F(Services, ABuildWithoutTheServiceRefusesAWorldThatWaitsForIt) {
  LiveWorld live{asking(answer), options};
  live.step();
  live.close();
  Game game{square};
  game.component<Log>().component<Count>().global<Log>().message<Count>();
  EXPECT_THAT(refusal(game), HasSubstr("a Count waits for a service"));
}

}  // namespace
}  // namespace shardless::test
