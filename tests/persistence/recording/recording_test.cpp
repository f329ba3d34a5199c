#include "base/process/descriptor.hpp"
#include "persistence/recording/recording_writer.hpp"
#include "persistence/services/calling_game.hpp"
#include "support/process.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <thread>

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

struct Crate {
  std::array<std::int8_t, 2> sides{-3, 4};
  std::string label = "=a,\"b\"";
  std::optional<Vec2> lid;
  std::vector<int> load{1};
  static void describe(auto& field) {
    field("sides", &Crate::sides);
    field("label, printed", &Crate::label);
    field("lid", &Crate::lid);
    field("load", &Crate::load);
  }
};

TEST_F(Recording, ATableHasARowForEachEntityAndOneForTheGlobalsWithEmptyCellsForWhatIsMissing) {
  Game game;
  game.component<Crate>().component<Red>().component<Count>().global(Score{-4}).on_start([](Start start) {
    start.spawn(Crate{}, Red{});
    start.spawn(Crate{.label = "", .lid = Vec2{0.1F, 2}, .load = {}});
    start.spawn(Red{});
    start.spawn(Count{});
  });
  options.record.fields = {"Crate.lid", "Score", "Red", "Crate.label, printed", "Crate.sides"};
  options.record.table = true;
  LiveWorld live{game, options};
  live.step(3);
  live.close();
  const World& world = live.world();
  std::string expected =
      "tick,entity,Crate.lid.x,Crate.lid.y,Score.value,Red,\"'Crate.label, "
      "printed\",Crate.sides[0],Crate.sides[1]\n";
  for (const std::string tick : {"0", "2"}) {
    expected += tick + ",,,,-4,,,,\n";
    for (const EntityId id : world.entities()) {
      if (world.get<Count>(id)) continue;
      expected += tick + ",#" + to_string(id);
      if (!world.get<Crate>(id)) {
        expected += ",,,,1,,,\n";
      } else {
        expected += world.get<Red>(id) ? ",,,,1,\"'=a,\"\"b\"\"\",-3,4\n" : ",0.1,2,,,\"'\",-3,4\n";
      }
    }
  }
  EXPECT_EQ(recorded(), expected);
}

struct Chart {
  std::array<std::array<bool, 128>, 128> dots{};
  static void describe(auto& field) { field("dots", &Chart::dots); }
};

TEST_F(Recording, ATableRefusesWhatHasNoFixedColumns) {
  options.record.table = true;
  const auto refusal_of = [&](const std::vector<std::string>& fields) {
    options.record.fields = fields;
    return refusal(signs().component<Chart>());
  };
  EXPECT_THAT(refusal_of({"Sign"}), HasSubstr("cannot record Sign in a table: Sign.lines is a list"));
  EXPECT_THAT(refusal_of({"Blue.sum"}), HasSubstr("Blue.sum in a table: a tally has any number of keys"));
  EXPECT_THAT(refusal_of({"Gift"}), HasSubstr("any number of messages"));
  EXPECT_THAT(refusal_of({"Score", "Score.value"}), HasSubstr("it has a column Score.value already"));
  EXPECT_THAT(refusal_of({"Chart"}), HasSubstr("the limit is 16384 columns"));
}

TEST_F(Recording, AResumeWithOtherColumnsIsRefused) {
  options.record = {.file = options.record.file, .fields = {"Position"}, .table = true};
  stop_at(2);
  options.record.fields = {"Position.x"};
  EXPECT_THAT(refusal(), HasSubstr("out.csv is not a recording as this program writes it with these flags"));
}

/// The file's name, and whether it is a table.
class RecordingForms : public WithWorldFile,
                       public testing::WithParamInterface<std::tuple<std::string, bool>> {
 protected:
  RecordingForms() {
    options.record = {folder.path(name), {"Position", "Count", "Score"}, 2, std::get<1>(GetParam())};
  }

  /// As the format's own tool reads it.
  std::string recorded() const {
    if (name.ends_with(".csv")) return folder.read(name);
    const support::Finished finished = support::run({"/usr/bin/env", tool, "-dc", options.record.file});
    EXPECT_EQ(finished.exit_code, 0) << finished.errors;
    return finished.output;
  }

  std::string unbroken(std::uint64_t tick) const {
    RecordOptions plain = options.record;
    plain.file = folder.path("unbroken.csv");
    LiveWorld live{town(), {.run = one_cell, .record = plain}};
    play_to(tick, live);
    live.close();
    return folder.read("unbroken.csv");
  }

  const std::string name = std::get<0>(GetParam());
  const std::string tool = name.ends_with(".gz") ? "gzip" : "zstd";
};

INSTANTIATE_TEST_SUITE_P(All, RecordingForms,
                         testing::Combine(testing::Values("r.csv", "r.csv.gz", "r.csv.zst"),
                                          testing::Bool()));

TEST_P(RecordingForms, EveryLayoutGivesTheSameContentAlsoWithoutClosing) {
  const std::string expected = unbroken(6);
  EXPECT_THAT(expected, HasSubstr("\n6,#"));
  options.keep = {};
  on_each_layout([&](RunOptions layout) {
    options.run = layout;
    crash_at(6);
    EXPECT_TRUE(recorded() == expected);
  });
}

TEST_P(RecordingForms, AResumeMendsAFileThatACrashCutAnywhereAfterTheSnapshot) {
  stop_at(4);
  const std::size_t synced = folder.read(name).size();
  crash_at(9);
  const std::string whole = folder.read(name);
  const std::string expected = unbroken(9);
  ASSERT_GT(whole.size(), synced + 100);
  for (const std::size_t size :
       {synced, synced + 1, synced + 20, whole.size() - 20, whole.size() - 1, whole.size()}) {
    folder.write(name, whole.substr(0, size));
    crash_at(9);
    EXPECT_TRUE(recorded() == expected) << size;
  }
  folder.write(name, whole.substr(0, synced) + std::string(100, '\0'));
  options.run = four_workers;
  stop_at(12);
  EXPECT_TRUE(recorded() == unbroken(12));
  options.keep.resume_before = 6;
  stop_at(7);
  EXPECT_TRUE(recorded() == unbroken(7));
}

TEST_P(RecordingForms, AFrameThatHasLostItsLastByteKeepsItsRows) {
  stop_at(4);
  const std::string whole = folder.read(name);
  // Plain text has no trailer, and a row without its line end may be incomplete.
  folder.write(name, whole.substr(0, whole.size() - (name.ends_with(".csv") ? 0 : 1)));
  stop_at(7);
  EXPECT_TRUE(recorded() == unbroken(7));
}

TEST_P(RecordingForms, AFrameEndsWithEachSnapshotSoAResumeRewritesNothingBeforeIt) {
  stop_at(4);
  const std::string until_snapshot = folder.read(name);
  std::filesystem::remove(file);
  {
    LiveWorld live{town(), options};
    play_to(4, live);
    live.snapshot();
    play_to(9, live);
  }
  EXPECT_TRUE(folder.read(name).starts_with(until_snapshot));
}

TEST_P(RecordingForms, AResumeGoesOnFromTheMiddleOfAReplaysFile) {
  stop_at(4);
  crash_at(9);
  Replay{town(), file, {.record = options.record, .build = "first"}}.step(9);
  stop_at(10);
  EXPECT_TRUE(recorded() == unbroken(10));
}

TEST_P(RecordingForms, AnotherProgramsFileIsLeftAlone) {
  stop_at(2);
  folder.write(name, "name,age\n");
  EXPECT_THAT(refusal(), HasSubstr(name + " is not a recording"));
  if (name.ends_with(".csv")) return;
  folder.write(name, support::run({"/usr/bin/env", tool, "-c", folder.write("other", "name,age\n")}).output);
  EXPECT_THAT(refusal(), HasSubstr(name + " is not a recording"));
}

TEST_F(Recording, ARowWithoutATickIsRefusedAndNothingIsCutUnlessAPowerCutLeftIt) {
  stop_at(2);
  const std::string whole = recorded();
  const std::size_t second_row = whole.find('\n') + 1;
  for (const char* row : {"\n", ",,,\n", "7 rows\n"}) {
    const std::string edited = whole.substr(0, second_row) + row + whole.substr(second_row);
    folder.write("out.csv", edited);
    EXPECT_THAT(refusal(), HasSubstr("out.csv has no tick in row 2"));
    EXPECT_TRUE(recorded() == edited);
  }
  folder.write("out.csv", whole + std::string(100, '\0') + ",1\n");
  stop_at(2);
  EXPECT_TRUE(recorded() == whole);
}

TEST_F(Recording, ADamagedFrameIsRefusedWithItsPlace) {
  for (const std::string name : {"r.csv.gz", "r.csv.zst"}) {
    std::filesystem::remove(file);
    options.record.file = folder.path(name);
    stop_at(2);
    const std::size_t sound = folder.read(name).size();
    stop_at(6);
    std::string bytes = folder.read(name);
    bytes[bytes.size() - 2] ^= 1;
    folder.write(name, bytes);
    EXPECT_THAT(refusal(),
                HasSubstr(name + " is damaged after its first " + std::to_string(sound) + " bytes"));
  }
}

struct Essay {
  std::string text;
  static void describe(auto& field) { field("text", &Essay::text); }
};

TEST_F(Recording, RowsLargerThanAFrameAndTicksLargerThanTheQueueAreWrittenWholeAndResumed) {
  const std::string text(persistence::RecordingWriter::max_queued_bytes / 2, 'x');
  Game game;
  game.global(Essay{text});
  options.record = {folder.path("r.csv.zst"), {"Essay", "Essay"}};
  LiveWorld{game, options}.step();
  LiveWorld{game, options}.close();
  const std::string row = ",,Essay.text,\"'" + text + "\"\n";
  EXPECT_TRUE(support::run({"/usr/bin/env", "zstd", "-dc", options.record.file}).output ==
              "tick,entity,field,value\n0" + row + "0" + row + "1" + row + "1" + row);
}

TEST_F(Recording, AWriteThatFailsAfterTheLastTickIsThrownByClose) {
  options = {.record = {"/dev/full", {"Score"}}};
  LiveWorld live{town(), options};
  EXPECT_THAT(error_from<Error>([&] { live.close(); }), HasSubstr("cannot write /dev/full: No space left"));
}

TEST_F(Recording, TicksGoOnWhileTheFileTakesNothing) {
  const std::string pipe = folder.path("pipe");
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const Descriptor unread{open(pipe.c_str(), O_RDONLY | O_NONBLOCK), "open the pipe"};
  options = {.run = one_cell, .record = {pipe, {"Position"}, 2}};
  std::optional<LiveWorld> live{std::in_place, town(), options};
  play_to(100, *live);
  const std::ifstream reader{pipe};
  std::thread closing{[&] { live.reset(); }};
  const std::string rows = (std::ostringstream{} << reader.rdbuf()).str();
  closing.join();
  EXPECT_GT(std::ssize(rows), 2 * fcntl(unread.number(), F_GETPIPE_SZ));
  EXPECT_TRUE(rows == unbroken(100));
}

}  // namespace
}  // namespace shardless::test
