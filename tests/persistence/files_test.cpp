#include <dlfcn.h>
#include <link.h>
#include <sys/resource.h>

#include <csignal>

#include "persistence/sqlite/database.hpp"
#include "persistence/storage/files.hpp"
#include "persistence/storage/history.hpp"
#include "persistence/support.hpp"

namespace shardless::test {
namespace {

using Files = WithWorldFile;

/// While it lives, any write past this size fails.
class FullDisk {
 public:
  explicit FullDisk(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &usual_);
    const rlimit low{bytes, usual_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &low);
  }
  FullDisk(const FullDisk&) = delete;
  FullDisk& operator=(const FullDisk&) = delete;
  ~FullDisk() {
    setrlimit(RLIMIT_FSIZE, &usual_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit usual_{};
};

TEST_F(Files, AFullDiskStopsTheWorldAndLosesNoTickThatWasCalledDurable) {
  stop_at(2);
  for (rlim_t kilobytes = 40; kilobytes < 500; kilobytes += 45) {
    std::string error;
    std::uint64_t durable = 0;
    {
      const FullDisk full{kilobytes * 1024};
      LiveWorld live{town(), options};
      error = error_from<Error>([&] {
        for (int round = 0; round < 100; ++round) {
          play_to(live.world().tick() + 1, live);
          live.snapshot();
          live.flush();
        }
      });
      durable = live.durable_tick();
    }
    EXPECT_THAT(error,
                AllOf(HasSubstr("disk"), HasSubstr("holds the world up to tick " + std::to_string(durable))));
    EXPECT_EQ(LiveWorld(town(), options).world().state_hash(), unbroken_hash(durable));
  }
}

TEST_F(Files, AFullDiskLeavesNoHalfMadeWorldAndCutsNothingWithoutACopy) {
  const auto failure = [&] {
    const FullDisk full{40 * 1024};
    return error_from<Error>([&] { const LiveWorld live{town(), options}; });
  };
  EXPECT_THAT(failure(), AllOf(HasSubstr(file), HasSubstr("disk")));
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
  stop_at(5);
  options.keep.resume_before = 3;
  EXPECT_THAT(failure(), HasSubstr("disk"));
  EXPECT_FALSE(folder.has("world.db.backup-1"));
  EXPECT_THAT(snapshot_ticks(), ElementsAre(0, 5));
}

TEST_F(Files, AFullDiskUnderTheRecordingStopsTheWorldWhichStillCloses) {
  options.record = {.file = folder.path("record.csv"), .fields = {"Position"}};
  LiveWorld live{town(), options};
  std::string error;
  {
    const FullDisk full{600 * 1024};
    error = error_from<Error>([&] { live.step(1000); });
  }
  EXPECT_THAT(error, HasSubstr("cannot write " + options.record.file));
  live.close();
  EXPECT_EQ(LiveWorld(town(), options).world().tick(), live.world().tick() - 1);
}

TEST_F(Files, ATruncatedFileIsRefused) {
  stop_at(5);
  const std::string whole = folder.read("world.db");
  for (const std::size_t size : {std::size_t{20}, std::size_t{100}, std::size_t{16'384}, whole.size() / 2,
                                 whole.size() - 16'384, whole.size() - 100, whole.size() - 1}) {
    folder.write("world.db", whole.substr(0, size));
    EXPECT_THAT(refusal(), AllOf(HasSubstr(file), HasSubstr("cut short"))) << size;
  }
}

TEST_F(Files, AFileThatWasEmptiedBesideItsLogIsNotTakenForANewWorld) {
  leave_a_log_at(3);
  folder.write("world.db", "");
  EXPECT_THAT(refusal(), HasSubstr("cut short"));
}

TEST_F(Files, ADamagedByteIsRefusedPassedOverOrDoesNotMatter) {
  stop_at(3);
  crash_at(6);
  const std::string whole = folder.read("world.db");
  const std::string hash = unbroken_hash(6);
  int refused = 0;
  int passed_over = 0;
  options.warn = [&](std::string_view) { ++passed_over; };
  Random random{1};
  for (int trial = 0; trial < 100;) {
    std::string damaged = whole;
    char& byte = damaged[random.below(whole.size())];
    // Most of so small a file is unused.
    if (byte == 0) continue;
    ++trial;
    byte = static_cast<char>(byte ^ 0x40);
    folder.write("world.db", damaged);
    try {
      EXPECT_EQ(LiveWorld(town(), options).world().state_hash(), hash) << &byte - damaged.data();
    } catch (const InputError&) {
      ++refused;
      EXPECT_TRUE(folder.read("world.db") == damaged);
    }
  }
  EXPECT_GT(refused, 5);
  EXPECT_GT(passed_over, 5);
}

TEST_F(Files, ADamagedDefinitionThatWouldHideTheJournalIsRefused) {
  crash_at(2);
  std::string damaged = folder.read("world.db");
  damaged.at(damaged.find("last_tick INTEGER PRIMARY") + std::string_view{"last_tick INTEGER P"}.size()) =
      'X';
  folder.write("world.db", damaged);
  EXPECT_THAT(refusal(), HasSubstr("it is damaged"));
}

TEST_F(Files, APageThatHasLostTheEndOfTheJournalIsRefused) {
  crash_at(1);
  crash_at(2);
  std::string damaged = folder.read("world.db");
  // The journal has the last page, and this byte of a page counts its rows.
  char& rows = damaged[damaged.size() - 16'384 + 4];
  ASSERT_EQ(rows, 2);
  rows = 1;
  folder.write("world.db", damaged);
  EXPECT_THAT(refusal(), HasSubstr("it is damaged"));
}

TEST_F(Files, EachDamagedStretchOfTheJournalIsNamedWithTheWayToGoOnWithoutIt) {
  stop_at(3);
  stop_at(6);
  crash_at(7);
  crash_at(8);
  crash_at(9);
  const std::string whole = folder.read("world.db");
  const auto check = [&](const std::string& sql, const std::string& named, std::uint64_t before) {
    SCOPED_TRACE(sql);
    folder.write("world.db", whole);
    tamper(sql);
    options.keep.resume_before.reset();
    EXPECT_THAT(refusal(), AllOf(HasSubstr(named), HasSubstr("--resume-before")));
    options.keep.resume_before = before;
    stop_at(10);
    options.keep.resume_before.reset();
    EXPECT_EQ(LiveWorld(town(), options).world().state_hash(), unbroken_hash(10));
  };
  check("UPDATE journal SET data = zeroblob(40) WHERE last_tick = 8", "ticks 8 to 8", 8);
  check("DELETE FROM journal WHERE last_tick = 8", "lacks ticks 8 to 8", 8);
}

TEST_F(Files, SomeoneElsesFileIsRefused) {
  tamper("CREATE TABLE recipes (name TEXT)");
  EXPECT_THAT(refusal(), HasSubstr("an SQLite file, but not a saved world"));
  tamper("PRAGMA journal_mode = WAL");
  EXPECT_THAT(refusal(), HasSubstr("an SQLite file, but not a saved world"));
  for (const std::string& text : {std::string{"x"}, std::string{"Dear diary\n"}, std::string(16'384, 'x')}) {
    folder.write("world.db", text);
    EXPECT_THAT(refusal(), HasSubstr("not a saved world, nor any SQLite file"));
  }
  options.keep.file = folder.path();
  EXPECT_THAT(refusal(), HasSubstr("not a file"));
}

TEST_F(Files, AFileOfANewerVersionIsRefused) {
  stop_at(1);
  tamper("PRAGMA user_version = 1000");
  EXPECT_THAT(refusal(), AllOf(HasSubstr("format version 1000"), HasSubstr("use a newer build")));
}

TEST_F(Files, AnyNameThatAFileCanHaveIsTakenAsItIs) {
  const std::string name = "wörld 100%?mode=memory#.db";
  options.keep.file = folder.path(name);
  stop_at(2);
  EXPECT_TRUE(folder.has(name));
  EXPECT_EQ(LiveWorld(town(), options).world().tick(), 2U);
}

TEST_F(Files, APathThroughALinkedFolderLeadsWhereItDoesForAnyProgram) {
  std::filesystem::create_directories(folder.path("deep/er"));
  std::filesystem::create_directory_symlink("deep/er", folder.path("link"));
  options.keep.file = folder.path("link/../world.db");
  stop_at(2);
  EXPECT_TRUE(folder.has("deep/world.db"));
  EXPECT_EQ(LiveWorld(town(), options).world().tick(), 2U);
}

TEST_F(Files, ABuildCoversTheContentOfALibraryUnlessItIsTheSystems) {
  const std::uint64_t without = persistence::own_libraries_hash();
  // The C library's package has this one, and it holds next to nothing.
  void* const usual = dlopen("libutil.so.1", RTLD_NOW);
  ASSERT_NE(usual, nullptr);
  EXPECT_EQ(persistence::own_libraries_hash(), without);
  link_map* loaded = nullptr;
  ASSERT_EQ(dlinfo(usual, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)), 0);
  std::filesystem::copy_file(loaded->l_name, folder.path("copy.so"));
  dlclose(usual);

  const auto hash_with = [&](const std::string& ending) {
    void* const own = dlopen(folder.write("rules.so", folder.read("copy.so") + ending).c_str(), RTLD_NOW);
    const std::uint64_t hash = persistence::own_libraries_hash();
    dlclose(own);
    return hash;
  };
  EXPECT_NE(hash_with(""), without);
  EXPECT_EQ(hash_with(""), hash_with(""));
  EXPECT_NE(hash_with(""), hash_with("patched"));
}

// The files in `formats` hold the game below, so neither it nor the types that it names may change.

struct Sample {
  bool flag = false;
  std::int8_t small = 0;
  std::uint64_t large = 0;
  Vec2 vector{};
  double real = 0;
  std::string text;
  std::array<std::int32_t, 2> pair{};
  std::map<std::uint16_t, std::optional<EntityId>> table;

  friend bool operator==(const Sample&, const Sample&) = default;
  static void describe(auto& field) {
    field("flag", &Sample::flag);
    field("small", &Sample::small);
    field("large", &Sample::large);
    field("vector", &Sample::vector);
    field("real", &Sample::real);
    field("text", &Sample::text);
    field("pair", &Sample::pair);
    field("table", &Sample::table);
  }
};

Sample sample() {
  return {true, -3, UINT64_MAX, {0.5, -2}, 0.1, "é\n", {7, -8}, {{1, EntityId{77}}, {300, {}}}};
}

/// At tick 2 it has a message in flight, a timer, a time-out, an open call, totals and a layer in mid-period.
/// The one entity with a `Log` writes down what arrives: its value, plus 1000 times the tick.
Game sample_game(const std::function<void(Call&, const Link&)>& serve) {
  Game game{square};
  game.component<Sample>().global<Sample>().service<Link>("sample", serve);
  game.on_start([](Start start, Sample& global) {
    global = sample();
    start.spawn(Position{3, 4}, Log{}, Score{}, sample(), Avatar{{5}}, Subscriptions{{Topic{"news", 6}}});
  });
  game.system("talk", [](Query<Log> all, Inbox<Gift> gifts, Inbox<Returned<Count>> returned, Tally<Red> reds,
                         const Time& time) {
    const int now = 1000 * static_cast<int>(time.tick);
    for (auto [entity, log] : all) {
      for (const auto gift : gifts.of(entity)) log.values.push_back(now + gift->value);
      for (const auto count : returned.of(entity)) log.values.push_back(now + count->value);
      if (time.tick != 2) continue;
      reds.add_to(3, 2.5);
      entity.send(Sphere{{3, 4}, 1}, Gift{1});
      entity.send_after(3, Topic{"news", 6}, Gift{2});
      entity.request(EntityId{77}, Count{3}, 4);
      entity.send(to_service, Link{entity.id()});
    }
  });
  game.layer("slow", {.every = 8}).system("ponder", [](Query<Score> all, Tally<Blue> blues) {
    for (auto [entity, score] : all) {
      score.value += 40;
      blues.add(0.25);
      entity.spawn(Position{8, 9}, Score{-1});
      entity.send(UserId{5}, Gift{4});
    }
  });
  return game;
}

class StoredFormat : public WithWorldFile {
 protected:
  /// Ends on a snapshot of tick 2 and an input in tick 3.
  void write_sample() {
    options.keep.build = "first";
    options.keep.hash_every = 1;
    LiveWorld live{sample_game([](Call&, const Link&) { throw Error{"down"}; }), options};
    live.step(2);
    live.snapshot();
    live.submit({.sender = 5, .bytes = edit::send(UserId{5}, Gift{5})});
    live.step();
  }

  void expect_sample() {
    const persistence::Segment segment = persistence::open_segment(
        persistence::open_sqlite(file, persistence::OpenMode::read)->journal_after(2).at(0));
    EXPECT_EQ(segment.hashes.at(3).size(), 32U);
    options.keep.build = "later";
    options.keep.discard_journal = true;
    LiveWorld live{sample_game([](Call& call, const Link&) { call.reply(Gift{6}); }), options};
    const World& world = live.world();
    const EntityId id = world.entities().at(0);
    EXPECT_EQ(world.tick(), 2U);
    EXPECT_TRUE(world.get<Sample>(id) == sample());
    EXPECT_TRUE(world.global<Sample>() == sample());
    EXPECT_EQ(world.get<Position>(id), (Position{3, 4}));
    EXPECT_EQ(world.totals<Red>()[3].sum, 2.5);

    live.submit(segment.inputs.at(0));
    live.wait_for_services();
    live.step(6);
    EXPECT_THAT(values_of<Score>(world), ElementsAre(-1, 40));
    EXPECT_EQ(world.totals<Blue>().all().sum, 0.25);
    live.step();
    EXPECT_THAT(world.get<Log>(id).value().values, ElementsAre(3005, 3006, 3001, 5002, 6003, 9004));
  }
};

TEST_F(StoredFormat, AWorldThatThisBuildWritesHoldsAllKindsOfState) {
  write_sample();
  expect_sample();
}

TEST_F(StoredFormat, AWorldOfEachVersionSoFarStillOpens) {
  for (std::uint32_t version = 1; version <= persistence::format_version; ++version) {
    const std::string name = "version-" + std::to_string(version) + ".db";
    std::filesystem::remove(file);
    if (!std::filesystem::exists(STORED_FORMATS "/" + name)) {
      write_sample();
      std::filesystem::copy_file(file, name, std::filesystem::copy_options::overwrite_existing);
      FAIL() << "a new version needs a sample; move " << std::filesystem::absolute(name)
             << " to " STORED_FORMATS;
    }
    std::filesystem::copy_file(STORED_FORMATS "/" + name, file);
    expect_sample();
  }
}

TEST_F(StoredFormat, AWorldOfTheFirstVersionIsRaisedAndItsOpenCallsKeepTheirKeys) {
  std::filesystem::copy_file(STORED_FORMATS "/version-1.db", file);
  expect_sample();
  const auto snapshots =
      persistence::list_snapshots(*persistence::open_sqlite(file, persistence::OpenMode::read));
  EXPECT_EQ(snapshots.front().manifest.call_keys, std::nullopt);
  EXPECT_EQ(snapshots.back().manifest.call_keys.value().first_tick, 3U);
  EXPECT_EQ(snapshots.back().manifest.settings.at("WorldOptions::tick_hz"), "20");
  EXPECT_EQ(
      persistence::Database(file, persistence::Database::Mode::existing, file).number("PRAGMA user_version"),
      persistence::format_version);
}

}  // namespace
}  // namespace shardless::test
