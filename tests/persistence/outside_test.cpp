// Services and recording.

#include <atomic>
#include <future>

#include "persistence/storage/history.hpp"
#include "persistence/support.hpp"

#include <thread>

namespace shardless::test {
namespace {

using Serve = std::function<void(Call&, const Count&)>;

/// Each of `askers` entities sends its number to the service in tick 1: as a request, if there is a time-out.
/// Their `Log` holds the ticks of answers, and of time-outs as negative numbers. The global one holds the
/// ticks of unclaimed answers.
Game asking(const Serve& serve, int askers = 1, std::uint64_t timeout = 0) {
  Game game{square};
  game.service<Count>("bank", serve).global<Log>().on_start([=](Start start) {
    for (int asker = 0; asker < askers; ++asker)
      start.spawn(Position{100.0 * asker, 90.0 * asker}, Log{}, Count{asker});
  });
  game.system("ask", [=](Query<Log, const Count> all, Inbox<Gift> answers, Inbox<Returned<Count>> returned,
                         const Time& time) {
    const auto tick = static_cast<int>(time.tick);
    for (auto [entity, log, count] : all) {
      if (tick == 1 && timeout == 0) entity.send(to_service, count);
      if (tick == 1 && timeout != 0) entity.request(to_service, count, timeout);
      log.values.insert(log.values.end(), answers.of(entity).size(), tick);
      log.values.insert(log.values.end(), returned.of(entity).size(), -tick);
    }
  });
  game.background("unclaimed", [](Mail<Unclaimed<Gift>> answers, Log& log, const Time& time) {
    log.values.insert(log.values.end(), answers.size(), static_cast<int>(time.tick));
  });
  return game;
}

void answer(Call& call, const Count& count) { call.reply(Gift{count.value}); }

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

class Recording : public WithWorldFile {
 protected:
  Recording() { options.record = {folder.path("out.csv"), {"Position.x", "Count", "Score", "Gift"}, 2}; }

  std::string recorded() const { return folder.read("out.csv"); }

  std::string unbroken(std::uint64_t tick, const RunOptions& layout = one_cell) const {
    LiveWorld live{town(),
                   {.run = layout, .record = {folder.path("unbroken.csv"), options.record.fields, 2}}};
    play_to(tick, live);
    live.close();
    return folder.read("unbroken.csv");
  }
};

struct Sign {
  std::vector<std::string> lines;
  std::optional<double> height;
  EntityId owner{};
  bool lit = true;
  static void describe(auto& field) {
    field("lines", &Sign::lines);
    field("height", &Sign::height);
    field("owner", &Sign::owner);
    field("lit", &Sign::lit);
  }
};

Game signs() {
  Game game;
  game.component<Sign>().message<Gift>().global(Score{-4}).on_start([](Start start) {
    start.spawn(Sign{{"=1+1", "007", "a,\"b\"\n9,c", ""}, {}, EntityId{0x1e5}}, Red{});
  });
  return game.system("shine", [](Query<Red> all, Tally<Blue> blues) {
    for (auto [entity] : all) {
      blues.add_to(7, 0.1);
      entity.send(background_worker, Gift{2});
    }
  });
}

TEST_F(Recording, EachValueIsARowAndTextStaysText) {
  options.record.fields = {"Sign", "Red", "Score.value", "Blue.sum", "Gift"};
  options.run.start_tick = 2;
  LiveWorld live{signs(), options};
  live.step(2);
  live.close();
  const std::string id = "#" + to_string(live.world().entities().at(0));
  const auto sign_at = [&](const std::string& tick) {
    std::string rows;
    for (const char* row :
         {"Sign.lines[0],\"'=1+1\"", "Sign.lines[1],\"'007\"", "Sign.lines[2],\"'a,\"\"b\"\"\n9,c\"",
          "Sign.lines[3],\"'\"", "Sign.height,", "Sign.owner,#00000000000001e5", "Sign.lit,1", "Red,1"})
      rows += tick + "," + id + "," + row + "\n";
    return rows;
  };
  EXPECT_EQ(recorded(), "tick,entity,field,value\n2,,Score.value,-4\n" + sign_at("2") + "3," + id +
                            ",Gift[0].value,2\n4,,Score.value,-4\n4,,Blue[7].sum,0.1\n" + sign_at("4") +
                            "4," + id + ",Gift[0].value,2\n");
}

TEST_F(Recording, APrefixChoosesBetweenThingsOfOneName) {
  options.record.fields = {"tally:Count.count"};
  stop_at(2);
  EXPECT_THAT(recorded(), testing::StartsWith("tick,entity,field,value\n2,,Count[0].count,"));
  options.record.fields = {"global:Count"};
  EXPECT_THAT(refusal(), HasSubstr("cannot record \"global:Count\""));
}

TEST_F(Recording, EveryLayoutAndAReplayGiveTheSameBytes) {
  const std::string expected = unbroken(12);
  EXPECT_THAT(expected, AllOf(HasSubstr("\n12,,Score.value,"), HasSubstr(",Gift[1].value,")));
  on_each_layout([&](RunOptions layout) { EXPECT_TRUE(unbroken(12, layout) == expected); });
  stop_at(12);
  std::filesystem::remove(options.record.file);
  Replay replay{town(), file, {.run = four_workers, .record = options.record, .build = "first"}};
  replay.step(12);
  replay.close();
  EXPECT_TRUE(recorded() == expected);
}

TEST_F(Recording, AResumeMendsAFileThatIsBehindOrAheadOfTheWorld) {
  stop_at(3);
  crash_at(8);
  folder.write("out.csv", recorded().substr(0, recorded().find("\n6,") - 3));
  options.run = four_workers;
  stop_at(9);
  EXPECT_TRUE(recorded() == unbroken(9));
  options.keep.resume_before = 6;
  stop_at(7);
  EXPECT_TRUE(recorded() == unbroken(7));
}

TEST_F(Recording, AResumeIsNotMisledByLineEndsInText) {
  options.record = {options.record.file, {"Sign.lines"}};
  LiveWorld{signs(), options}.step(2);
  const std::string whole = recorded();
  folder.write("out.csv", whole.substr(0, whole.rfind("9,c")));
  LiveWorld{signs(), options}.close();
  EXPECT_EQ(recorded(), whole);
}

/// `Blue` is tallied in ticks 1, 4, 7 and so on, and `Red` never.
Game tallying_now_and_then() {
  Game game;
  game.on_start([](Start start) { start.spawn(Count{}); });
  return game.system("add", [](Query<const Count> all, Tally<Blue> blues, Tally<Red>, const Time& time) {
    for (auto [entity, count] : all) {
      if (time.tick % 3 == 1) blues.add(count.value);
    }
  });
}

TEST_F(Recording, ATallyThatIsEmptyWhenDueIsTakenFromTheNextTickThatFillsItAlsoAcrossAResume) {
  options.record = {options.record.file, {"Blue.count"}, 6};
  for (const std::uint64_t stop : {0, 5, 6, 7, 10}) {
    std::filesystem::remove(file);
    for (const std::uint64_t last : {stop, std::uint64_t{14}}) {
      LiveWorld live{tallying_now_and_then(), options};
      live.step(last - live.world().tick());
      live.close();
    }
    EXPECT_EQ(recorded(), "tick,entity,field,value\n7,,Blue[0].count,1\n13,,Blue[0].count,1\n") << stop;
  }
}

TEST_F(Recording, AFieldThatGaveNoRowIsWarnedOf) {
  std::string warnings;
  options.warn = [&](std::string_view text) { warnings += text; };
  options.record.fields = {"Blue", "Red.sum"};
  LiveWorld live{tallying_now_and_then(), options};
  live.step(4);
  live.close();
  EXPECT_THAT(warnings, HasSubstr("recorded nothing of Red.sum in"));
}

TEST_F(Recording, MessagesFromUsersAndToAndFromServicesAreRows) {
  options.record.fields = {"message:Count", "Gift"};
  LiveWorld live{asking(answer), options};
  live.step();
  live.wait_for_services();
  for (const int value : {8, 9})
    live.submit({.sender = 42, .bytes = edit::send(background_worker, Gift{value})});
  live.step();
  live.close();
  EXPECT_EQ(
      recorded(),
      "tick,entity,field,value\n1,#" + to_string(live.world().entities().at(0)) +
          ",Count[0].value,0\n2,user 42,Gift[0].value,8\n2,user 42,Gift[1].value,9\n2,,Gift[0].value,0\n");
}

struct Dotted {
  static constexpr std::string_view shardless_name = "my::mod.Sign";
  int value = 3;
  static void describe(auto& field) { field("value", &Dotted::value); }
};

TEST_F(Recording, ANameMayHoldDotsAndColons) {
  options.record.fields = {"my::mod.Sign.value", "global:my::mod.Sign"};
  LiveWorld{Game{}.global<Dotted>(), options}.close();
  EXPECT_EQ(recorded(), "tick,entity,field,value\n0,,my::mod.Sign.value,3\n0,,my::mod.Sign.value,3\n");
}

TEST_F(Recording, AnUnknownFieldOrAnotherProgramsFileIsRefused) {
  stop_at(2);
  folder.write("out.csv", "name,age\n");
  EXPECT_THAT(refusal(), HasSubstr("out.csv is not a recording"));
  options.record.fields = {"Position.w"};
  EXPECT_THAT(refusal(), HasSubstr("no field \"w\""));
  options.record.fields = {"Wealth"};
  EXPECT_THAT(refusal(), HasSubstr("cannot record \"Wealth\""));
}

}  // namespace
}  // namespace shardless::test
