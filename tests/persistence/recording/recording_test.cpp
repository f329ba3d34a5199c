#include "persistence/services/calling_game.hpp"

namespace shardless::test {
namespace {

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
