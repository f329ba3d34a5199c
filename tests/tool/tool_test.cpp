#include "persistence/sqlite/database.hpp"
#include "persistence/storage/history.hpp"
#include "support/process_matchers.hpp"
#include "support/sample_game.hpp"
#include "support/temporary_folder.hpp"

#include <shardless/storage/live_world.hpp>

#include <fmt/format.h>

namespace shardless::test {
namespace {

using support::Finished;
using support::Refused;
using support::Succeeded;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr RunOptions one_cell{.threads = 1, .cells = 1};
constexpr RunOptions many_cells{.threads = 2, .cells = 16, .workers = 3};

MATCHER_P(Found, text, "") { return arg.exit_code == 1 && arg.output.find(text) != std::string::npos; }

std::string replaced(std::string text, std::string_view old_text, std::string_view new_text) {
  const std::size_t at = text.find(old_text);
  if (at == std::string::npos) throw std::runtime_error{fmt::format("there is no {} in {}", old_text, text)};
  return text.replace(at, old_text.size(), new_text);
}

class Tool : public testing::Test {
 protected:
  Finished tool(const support::Words& words) const {
    return support::run(support::joined({SHARDLESS_PROGRAM}, words), {.folder = folder.path()});
  }

  LiveWorld open(const std::string& name, const RunOptions& layout = one_cell) const {
    return {game,
            {.run = layout, .keep = {.file = folder.path(name), .recovery_seconds = 1e6, .build = "first"}}};
  }

  /// It has snapshots of ticks 0 and 10. Returns the state hash.
  std::string save(const std::string& name, const RunOptions& layout = one_cell) const {
    LiveWorld live = open(name, layout);
    live.step(10);
    live.close();
    return live.world().state_hash();
  }

  std::string exported(const std::string& source) const {
    const Finished finished = tool({"export", source});
    EXPECT_THAT(finished, Succeeded());
    return finished.output;
  }

  Finished import(std::string_view json, const std::string& name = "new") const {
    folder.write("in.json", json);
    return tool({"import", "in.json", name});
  }

  void run_sql(const std::string& name, std::string_view sql) const {
    persistence::Database{folder.path(name), persistence::Database::Mode::create, name}.run(sql);
  }

  /// Changes the blocks of the newest snapshot, behind sound checksums.
  void rewrite(const std::string& name, const std::function<void(persistence::Block&)>& change) const {
    const auto file = persistence::open_sqlite(folder.path(name), persistence::OpenMode::write);
    const persistence::Snapshot old = persistence::list_snapshots(*file).back();
    const persistence::SnapshotId id = file->begin_snapshot();
    for (std::uint64_t index = 0; index < old.manifest.blocks; ++index) {
      persistence::Block block = persistence::read_block(*file, old, index);
      change(block);
      file->put_block(id, index, persistence::seal_block(block, old.manifest.tick, index));
    }
    file->complete_snapshot({id, persistence::seal_manifest(old.manifest)});
  }

  std::set<std::string> files() const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator{folder.path()})
      names.insert(entry.path().filename());
    return names;
  }

  support::TemporaryFolder folder;
  Game game = sample::game();
};

TEST_F(Tool, ListShowsSnapshotsJournalBuildsAndTypes) {
  const std::string hash = save("world");
  EXPECT_THAT(
      tool({"list", "world"}).output,
      AllOf(HasSubstr("tick 0: 8 entities, seed 1"), ContainsRegex("build first[^,]*, state hash " + hash),
            HasSubstr("ticks 1 to 10: 0 inputs, build first"), HasSubstr("Health {value: int32}"),
            HasSubstr("messages:\n  Hit"), HasSubstr("globals:\n  Census")));
  EXPECT_THAT(tool({"list", "world", "--json"}).output,
              AllOf(HasSubstr(R"({"tick": 0, "entities": 8, "seed": 1,)"), HasSubstr(hash),
                    HasSubstr(R"({"first_tick": 1, "last_tick": 10, "inputs": 0, "build": "first)")));
}

TEST_F(Tool, AnImportedExportResumesWithTheSameHashAndGoesOnAlike) {
  LiveWorld live = open("world", many_cells);
  for (const std::string name : {"0", "3", "6", "9", "12"}) {
    live.snapshot();
    live.flush();
    const std::string json = exported("world");
    ASSERT_THAT(import(json, name), Succeeded());
    EXPECT_THAT(tool({"verify", name}), Succeeded());
    EXPECT_EQ(exported(name), json);
    LiveWorld resumed = open(name);
    EXPECT_EQ(resumed.world().state_hash(), live.world().state_hash());
    live.step(3);
    resumed.step(3);
    EXPECT_EQ(resumed.world().state_hash(), live.world().state_hash());
  }
}

TEST_F(Tool, TheSettingsAreListedAndOutlastAnExport) {
  save("world");
  EXPECT_THAT(tool({"list", "world"}).output, HasSubstr("  WorldOptions::tick_hz: 30\n"));
  ASSERT_THAT(import(exported("world")), Succeeded());
  game.definition().world.tick_hz = 60;
  EXPECT_THAT([&] { open("new"); }, testing::ThrowsMessage<InputError>(HasSubstr("tick_hz was 30")));
}

TEST_F(Tool, AnExportHasTheSecretOfItsKeysOnlyWhileACallIsOpen) {
  game.service<sample::Hit>("bank", [](Call&, const sample::Hit&) { throw Error{"down"}; });
  save("idle");
  EXPECT_THAT(exported("idle"), Not(HasSubstr("call_keys")));
  game.background("charge", [](Background worker) { worker.send(to_service, sample::Hit{1}); });
  save("world");
  ASSERT_THAT(import(exported("world")), Succeeded());
  open("new").close();
  const auto keys_of = [&](const std::string& name) {
    const auto file = persistence::open_sqlite(folder.path(name), persistence::OpenMode::read);
    return persistence::list_snapshots(*file).back().manifest.call_keys.value();
  };
  EXPECT_EQ(keys_of("new"), keys_of("world"));
}

TEST_F(Tool, ACopyTakesAllThatCanBeReadOfADamagedWorld) {
  const std::string hash = save("world");
  run_sql("world", "UPDATE snapshots SET manifest = x'00' WHERE id = 2");
  ASSERT_THAT(tool({"copy", "world", "copy"}), Succeeded());
  EXPECT_EQ(open("copy").world().state_hash(), hash);
}

TEST_F(Tool, EveryLayoutExportsTheSameBytesAndShowsNoDifference) {
  save("one");
  const std::string json = exported("one");
  for (const char* part :
       {R"("queue": "in_flight")", R"("queue": "delayed")", R"("queue": "timeouts")", R"("queue": "waiting")",
        R"("queue": "landing_now")", R"("queue": "landing_changes")", R"("route": "sphere")",
        R"({"layer": "thought", "id")", R"("terms": [)"})
    EXPECT_THAT(json, HasSubstr(part));
  for (const std::uint64_t shuffle : {0, 1, 2}) {
    const std::string name = std::to_string(shuffle);
    save(name, {.threads = 2, .cells = shuffle == 0 ? 16 : 0, .workers = 3, .shuffle = shuffle});
    EXPECT_EQ(exported(name), json);
    EXPECT_THAT(tool({"diff", "one", name}), testing::FieldsAre(0, "no differences\n", ""));
  }
}

TEST_F(Tool, ExportWritesAwkwardValuesExactly) {
  save("world");
  EXPECT_THAT(
      exported("world"),
      HasSubstr(
          R"({"flag": true, "tiny": -128, "low": "-9223372036854775808", "high": "18446744073709551615", )"
          R"("mood": 1, "link": "fedcba9876543210", "heading": {"x": 0.1, "y": -2}, )"
          R"("floats": [7.038531e-26, -0.0, "nan", 1e-45, 3.4028235e+38], )"
          R"("doubles": [-0.0, "inf", "-inf", 5e-324, 1e+22, 0.1], )"
          R"("texts": ["", "café \"\\\n", {"hex": "636166e9"}, {"hex": "eda080"}, "\u001B[2J\u0000"], )"
          R"("pockets": [{"item": "sword", "count": -1}, {"item": "", "count": 0}], )"
          R"("prices": [{"key": "axe", "value": 3}, {"key": "bow", "value": 4}], )"
          R"("maybes": [null, [null], [5]]})"));
}

TEST_F(Tool, ExportSaysWhenTheJournalGoesOnAfterTheSnapshot) {
  open("crashed").step(5);
  EXPECT_THAT(tool({"export", "crashed"}).errors,
              HasSubstr("snapshot of tick 0, but the journal goes on to tick 5"));
  save("stopped");
  EXPECT_EQ(tool({"export", "stopped"}).errors, "");
}

TEST_F(Tool, ATickPicksASnapshotUnlessItIsPartOfTheName) {
  save("world");
  save("world@3");
  EXPECT_THAT(exported("world@0"), HasSubstr(R"("tick": 0,)"));
  EXPECT_THAT(exported("world@3"), HasSubstr(R"("tick": 10,)"));
  EXPECT_THAT(tool({"export", "world@4"}), Refused("world: it has no snapshot of tick 4, only of 0, 10"));
}

TEST_F(Tool, AWorldWrittenByHandInAnyOrderResumes) {
  ASSERT_THAT(import(R"({"entities": [{"components": {"Position": {"z": -0, "y": "2.5", "x": 1},
                                                      "Health": {"value": "7"}}, "id": "A1"}], // mine
      "types": {"components": {"Health": {"struct": {"value": "int32"}},
                               "Position": {"struct": {"z": "float64", "y": "float64", "x": "float64"}}}},
      "dimensions": 2, "seed": 18446744073709551615, "tick": 40.0, "version": 1, "format": "shardless world"})"),
              Succeeded());
  const LiveWorld live = open("new");
  EXPECT_EQ(live.world().tick(), 40U);
  EXPECT_EQ(live.world().options().seed, UINT64_MAX);
  EXPECT_EQ(live.world().get<sample::Health>({0xa1}).value().value, 7);
  const Position place = live.world().get<Position>({0xa1}).value();
  EXPECT_EQ(place, (Position{1, 2.5, 0}));
  EXPECT_TRUE(std::signbit(place.z));
}

TEST_F(Tool, ImportTakesPartsOfTheHeaderThatComeAfterTheEntities) {
  save("world");
  const std::string json = exported("world");
  for (const std::string member : {"settings", "layers"}) {
    const std::size_t start = json.find("\n  \"" + member);
    const std::string text = json.substr(start, json.find("\n  },", start) + 5 - start);
    const std::string last = "\n  \"partial_totals\"";
    ASSERT_THAT(import(replaced(replaced(json, text, ""), last, text + last), member), Succeeded());
    EXPECT_EQ(exported(member), json);
  }
}

TEST_F(Tool, ImportReadsAFileAsWindowsSavesIt) {
  save("world");
  const std::string json = replaced(exported("world"), "café", "cafe");
  std::string marked = "\xEF\xBB\xBF";
  std::string wide = "\xFF\xFE";
  for (const char character : json) {
    marked += character == '\n' ? "\r\n" : std::string{character};
    wide += {character, '\0'};
  }
  ASSERT_THAT(import(marked, "marked"), Succeeded());
  ASSERT_THAT(import(wide, "wide"), Succeeded());
  EXPECT_EQ(exported("marked"), json);
  EXPECT_EQ(exported("wide"), json);
}

TEST_F(Tool, ImportNamesThePathOfAMistakeAndLeavesNothingBehind) {
  save("world");
  const std::string json = exported("world");
  const std::string first = R"("entities": [)";
  const std::vector<std::array<std::string, 3>> mistakes{
      {R"("tiny": -128)", R"("tiny": 128)",
       "Everything.tiny: expected a whole number from -128 to 127, but found 128"},
      {R"("tiny": -128)", R"("tiny": 1.5)", "Everything.tiny: expected a whole number"},
      {R"("tiny": -128)", R"("tony": 1)", "Everything.tony: there is no such field"},
      {R"("tiny": -128, )", "", "Everything.tiny: it is missing"},
      {R"("tiny": -128)", R"("tiny": 1, "tiny": 2)", "Everything.tiny: it is there twice"},
      {R"("flag": true)", R"("flag": 1)", "Everything.flag: expected true or false"},
      {"3.4028235e+38", "1e39", "Everything.floats[4]: expected a number that fits float32"},
      {"636166e9", "636166e", "Everything.texts[2].hex: expected pairs"},
      {R"(, {"item": "", "count": 0})", "",
       "Everything.pockets: expected an array of 2, but found an array of 1"},
      {R"("tiny": "int8")", R"("tiny": "int")", "types.components.Everything.struct.tiny: expected a type"},
      {first, first + R"({"id": "1", "components": {"Wings": {}}},)", "entities[0].components.Wings: types."},
      {first, first + R"({"id": "1", "components": {}}, {"id": "01", "components": {}},)",
       "entities[1].id: another"},
      {first, first + R"({"id": "0", "components": {}},)", "entities[0].id: an entity's id cannot be zero"},
      {first, first + R"({"id": 17, "components": {}},)", "entities[0].id: expected a string"},
      {first, first + std::string(100'000, '['), "deeper than the limit of 160"},
      {first, first + ",", "it is not JSON: parse error at line"},
      {first, R"("entitys": [)", "entitys: there is no such field"},
      {R"("queue": "delayed")", R"("queue": "late")", "messages[0].queue: expected one of in_flight"},
      {R"("route": "sphere")", R"("route": "entity")", "a message has an area exactly when"},
      {R"({"layer": "thought", "id")", R"({"layer": "dream", "id")", "spawns[0].layer: expected a name"},
      {R"("version": 2)", R"("version": 1000)", "use a newer build"},
      {json, "[]", "it is no exported world"},
      {json, "", "it is not JSON"}};
  for (const auto& [right, wrong, cause] : mistakes)
    EXPECT_THAT(import(replaced(json, right, wrong)), Refused(cause));
  EXPECT_THAT(files(), testing::ElementsAre("in.json", "world"));
}

TEST_F(Tool, DiffNamesEachEntityFieldGlobalAndMessageThatChanged) {
  save("world");
  std::string json = replaced(exported("world@0"), R"({"value": 77777}, )", R"({"value": 5}, )");
  json = replaced(json, R"("Leader": {}, )", "");
  json = replaced(json, R"("maybes": [null, [null], [5]])", R"("maybes": [null, [null]])");
  json = replaced(json, R"({"health": 0})", R"({"health": -0.0})");
  json = replaced(json, R"("entities": [)", R"("entities": [{"id": "a1", "components": {}},)");
  ASSERT_THAT(import(json), Succeeded());
  EXPECT_THAT(tool({"diff", "world@0", "new"}),
              AllOf(Found("entity 00000000000000a1: added\n"), Found(" Health.value: 77777 -> 5\n"),
                    Found(" Leader: removed\n"), Found(" Everything.maybes.size: 3 -> 2\n"),
                    Found(" Everything.maybes[2]: 5 -> absent\n"), Found("global Census.health: 0 -> -0\n"),
                    Found("\n6 differences\n")));

  ASSERT_THAT(import(replaced(exported("world"), R"({"damage": 2})", R"({"damage": 20})"), "later"),
              Succeeded());
  EXPECT_THAT(tool({"diff", "world", "later"}).output,
              ContainsRegex("^message Hit from .* Hit.damage: 2 -> 20\n1 difference\n$"));
}

TEST_F(Tool, AnAreaMessageKeepsItsSpaceThroughExportAndImport) {
  EntityId room;
  game = Game{};
  game.on_start([&](Start start) {
    room = start.spawn(Space{});
    start.spawn(Position{}, InSpace{room});
    start.spawn(Position{});
    start.send_after(12, in_space(room, Sphere{{}, 1}), RawMessage{});
  });
  std::vector<EntityId> heard_in;
  game.system("listen", [&](Inbox<RawMessage, const Position> calls) {
    for (auto [call, listener, position] : calls) heard_in.push_back(listener.space());
  });
  save("world");
  const std::string json = exported("world");
  EXPECT_THAT(json, HasSubstr(fmt::format(R"("target": "{}")", to_string(room))));
  ASSERT_THAT(import(json), Succeeded());
  open("new").step(5);
  EXPECT_EQ(heard_in, std::vector{room});
}

TEST_F(Tool, DiffPrintsNoMoreThanItsLimit) {
  save("world");
  const Finished finished = tool({"diff", "world@0", "world@10", "--limit", "2"});
  EXPECT_THAT(finished, AllOf(Found("world tick: 0 -> 10\n"), Found("of which 2 shown")));
  EXPECT_EQ(std::ranges::count(finished.output, '\n'), 3);
  EXPECT_THAT(tool({"diff", "world@0", "world@10", "--limit", "0"}).output, Not(HasSubstr("shown")));
}

TEST_F(Tool, ACopyOfALiveWorldResumesAtItsDurableTick) {
  LiveWorld live = open("world");
  live.step(7);
  live.flush();
  const std::string hash = live.world().state_hash();
  ASSERT_THAT(tool({"copy", "world", "copy"}), Succeeded());
  live.step(2);
  live.close();
  EXPECT_THAT(tool({"verify", "world"}), Succeeded());
  EXPECT_EQ(tool({"verify", "copy"}).output, "copy is sound: 1 snapshot and 7 ticks of journal\n");
  EXPECT_EQ(open("copy").world().state_hash(), hash);
}

TEST_F(Tool, NeitherCopyNorImportOverwritesAnything) {
  save("world");
  folder.write("in.json", exported("world"));
  for (const char* name : {"taken", "draft-partial", "gone-wal"}) folder.write(name, "precious");
  std::filesystem::create_symlink("nowhere", folder.path("link"));
  for (const support::Words& command :
       {support::Words{"copy", "world"}, support::Words{"import", "in.json"}}) {
    for (const char* name : {"taken", "draft", "gone", "link", "world"})
      EXPECT_THAT(tool(support::joined(command, {name})), Refused("already exists"));
    EXPECT_THAT(tool(support::joined(command, {"world-wal"})), Refused("side files"));
    EXPECT_THAT(tool(support::joined(command, {"no/folder"})), Refused("No such file or directory"));
  }
  for (const char* name : {"taken", "draft-partial", "gone-wal"}) EXPECT_EQ(folder.read(name), "precious");
}

TEST_F(Tool, AFullDiskFailsAndLeavesNoFile) {
  save("world");
  folder.write("in.json", exported("world"));
  const auto shell = [&](const std::string& script) {
    return support::run({"/bin/sh", "-c", script, SHARDLESS_PROGRAM}, {.folder = folder.path()});
  };
  EXPECT_THAT(shell(R"("$0" export world >/dev/full)"), support::Failed("No space left"));
  for (const std::string command : {"import in.json new", "copy world new"})
    EXPECT_THAT(shell(R"(trap '' XFSZ; ulimit -f 100; "$0" )" + command), support::Failed("disk"));
  EXPECT_THAT(files(), testing::ElementsAre("in.json", "world"));
}

TEST_F(Tool, VerifyFindsEachDamagedOrMissingPart) {
  const std::vector<std::array<std::string, 2>> damage{
      {"UPDATE blocks SET data = substr(data, 2) WHERE snapshot = 1",
       "snapshot of tick 0: damaged data: a checksum"},
      {"DELETE FROM blocks WHERE snapshot = 2 AND number = 1", "tick 10: damaged data: a block is missing"},
      {"UPDATE snapshots SET manifest = x'00' WHERE id = 2", "snapshot number 2 has a damaged manifest"},
      {"UPDATE journal SET data = substr(data, 2)", "the journal of ticks 1 to"},
      {"DELETE FROM journal", "the journal lacks ticks 1 to 10"},
      {"DELETE FROM journal WHERE first_tick = 1", "the journal lacks ticks 1 to"},
      {"DELETE FROM snapshots", "no snapshot to start from"},
      {"DROP TABLE blocks", "no such table"}};
  save("sound");
  for (const auto& [sql, cause] : damage) {
    folder.write("world", folder.read("sound"));
    run_sql("world", sql);
    EXPECT_THAT(tool({"verify", "world"}), AllOf(Found(cause), Found("world is damaged")));
  }
}

TEST_F(Tool, VerifyLooksBehindTheChecksums) {
  save("twice");
  rewrite("twice", [](persistence::Block& block) {
    if (block.label == persistence::BlockLabel{})
      std::ranges::copy(encode(EntityId{7}), block.columns[0].bytes.begin());
  });
  EXPECT_THAT(tool({"verify", "twice"}), Found("entity 0000000000000007 is there twice"));
  save("short");
  rewrite("short", [](persistence::Block& block) {
    if (block.label.kind == persistence::BlockLabel::Kind::global) block.columns[0].bytes.pop_back();
  });
  EXPECT_THAT(tool({"verify", "short"}), Found("the snapshot of tick 10: Census: damaged data"));
  EXPECT_THAT(tool({"export", "short"}), Refused("Census: damaged data"));
}

TEST_F(Tool, AnOlderSnapshotNeverSilentlyStandsInForADamagedOne) {
  save("world");
  run_sql("world", "UPDATE snapshots SET manifest = x'00' WHERE id = 2");
  EXPECT_THAT(tool({"export", "world"}), Refused("its newest snapshot is damaged; add @0"));
  EXPECT_THAT(tool({"export", "world@0"}), Succeeded());
  EXPECT_THAT(tool({"list", "world"}).errors, HasSubstr("left out 1 damaged part"));
}

TEST_F(Tool, EveryCommandRefusesWhatIsNoWorldAndLeavesItAlone) {
  save("newer");
  folder.write("cut", folder.read("newer").substr(0, 20'000));
  run_sql("newer", "PRAGMA user_version = 1000");
  run_sql("foreign", "CREATE TABLE recipes (name TEXT)");
  folder.write("text", std::string(2000, 'x'));
  folder.write("empty", "");
  const std::set<std::string> before = files();
  for (const auto& [name, cause] :
       std::map<std::string, std::string>{{"newer", "it has format version 1000"},
                                          {"cut", "it is damaged or cut short"},
                                          {"foreign", "it is an SQLite file, but not"},
                                          {"text", "it is not a saved world"},
                                          {"empty", "it is empty"}}) {
    const std::string bytes = folder.read(name);
    for (const support::Words& command : std::vector<support::Words>{{"list", name},
                                                                     {"verify", name},
                                                                     {"export", name},
                                                                     {"diff", name, name},
                                                                     {"copy", name, "copy"}})
      EXPECT_THAT(tool(command), Refused(fmt::format("{}: {}", name, cause)));
    EXPECT_EQ(folder.read(name), bytes);
  }
  EXPECT_THAT(tool({"list", "absent"}), Refused("absent: there is no such file"));
  EXPECT_EQ(files(), before);
}

TEST_F(Tool, NamesFromFilesArePrintedAsText) {
  save("world");
  ASSERT_THAT(import(R"({"format": "shardless world", "version": 1, "tick": 0, "seed": 1, "dimensions": 2,
      "types": {"globals": {"a\u001b[2J\n\u009b": {"struct": {}}}}, "globals": {"a\u001b[2J\n\u009b": {}}})"),
              Succeeded());
  for (const support::Words& command : std::vector<support::Words>{{"list", "new"},
                                                                   {"list", "new", "--json"},
                                                                   {"export", "new"},
                                                                   {"diff", "world", "new", "--limit=0"}})
    EXPECT_THAT(tool(command).output,
                testing::AnyOf(HasSubstr(R"(a\u001b[2J\n\u009b)"), HasSubstr(R"(a\u001B[2J\n\u009b)")));
  EXPECT_THAT(tool({"list", "a\x1b\n\xff"}), Refused(R"(a\u001b\n\xff)"));
}

TEST_F(Tool, AWrongCommandLineGetsOneLine) {
  EXPECT_THAT(tool({}), Refused("name a command"));
  EXPECT_THAT(tool({"lsit", "world"}), Refused("there is no command 'lsit'"));
  EXPECT_THAT(tool({"copy", "world"}), Refused("TO is required"));
  EXPECT_THAT(tool({"verify", "world", "more"}), Refused("more"));
  EXPECT_THAT(tool({"diff", "a", "b", "--limit=-1"}), Refused("--limit takes a whole number"));
  EXPECT_THAT(tool({"diff", "--help"}), testing::FieldsAre(0, HasSubstr("WORLD@TICK"), ""));
}

}  // namespace
}  // namespace shardless::test
