#include <sys/resource.h>

#include <csignal>

#include "persistence/sqlite/database.hpp"
#include "persistence/storage/history.hpp"
#include "persistence/support.hpp"

namespace shardless::test {
namespace {

using WorldFiles = WithWorldFile;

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

TEST_F(WorldFiles, AFullDiskStopsTheWorldAndLosesNoTickThatWasCalledDurable) {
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

TEST_F(WorldFiles, AFullDiskLeavesNoHalfMadeWorldAndCutsNothingWithoutACopy) {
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

TEST_F(WorldFiles, AFullDiskUnderTheRecordingStopsTheWorldWhichStillCloses) {
  options.record = {.file = folder.path("record.csv"), .fields = {"Position"}};
  LiveWorld live{town(), options};
  std::string error;
  {
    const FullDisk full{600 * 1024};
    error = error_from<Error>([&] { live.step(100'000); });
  }
  EXPECT_THAT(error, HasSubstr("cannot write " + options.record.file));
  live.close();
  EXPECT_EQ(LiveWorld(town(), options).world().tick(), live.world().tick() - 1);
}

TEST_F(WorldFiles, ATruncatedFileIsRefused) {
  stop_at(5);
  const std::string whole = folder.read("world.db");
  for (const std::size_t size : {std::size_t{20}, std::size_t{100}, std::size_t{16'384}, whole.size() / 2,
                                 whole.size() - 16'384, whole.size() - 100, whole.size() - 1}) {
    folder.write("world.db", whole.substr(0, size));
    EXPECT_THAT(refusal(), AllOf(HasSubstr(file), HasSubstr("cut short"))) << size;
  }
}

TEST_F(WorldFiles, AFileThatWasEmptiedBesideItsLogIsNotTakenForANewWorld) {
  leave_a_log_at(3);
  folder.write("world.db", "");
  EXPECT_THAT(refusal(), HasSubstr("cut short"));
}

TEST_F(WorldFiles, ADamagedByteIsRefusedPassedOverOrDoesNotMatter) {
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

TEST_F(WorldFiles, ADamagedDefinitionThatWouldHideTheJournalIsRefused) {
  crash_at(2);
  std::string damaged = folder.read("world.db");
  damaged.at(damaged.find("last_tick INTEGER PRIMARY") + std::string_view{"last_tick INTEGER P"}.size()) =
      'X';
  folder.write("world.db", damaged);
  EXPECT_THAT(refusal(), HasSubstr("it is damaged"));
}

TEST_F(WorldFiles, APageThatHasLostTheEndOfTheJournalIsRefused) {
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

TEST_F(WorldFiles, EachDamagedStretchOfTheJournalIsNamedWithTheWayToGoOnWithoutIt) {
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

TEST_F(WorldFiles, SomeoneElsesFileIsRefused) {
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

TEST_F(WorldFiles, AFileOfANewerVersionIsRefused) {
  stop_at(1);
  tamper("PRAGMA user_version = 1000");
  EXPECT_THAT(refusal(), AllOf(HasSubstr("format version 1000"), HasSubstr("use a newer build")));
}

TEST_F(WorldFiles, AnyNameThatAFileCanHaveIsTakenAsItIs) {
  const std::string name = "wörld 100%?mode=memory#.db";
  options.keep.file = folder.path(name);
  stop_at(2);
  EXPECT_TRUE(folder.has(name));
  EXPECT_EQ(LiveWorld(town(), options).world().tick(), 2U);
}

TEST_F(WorldFiles, APathThroughALinkedFolderLeadsWhereItDoesForAnyProgram) {
  std::filesystem::create_directories(folder.path("deep/er"));
  std::filesystem::create_directory_symlink("deep/er", folder.path("link"));
  options.keep.file = folder.path("link/../world.db");
  stop_at(2);
  EXPECT_TRUE(folder.has("deep/world.db"));
  EXPECT_EQ(LiveWorld(town(), options).world().tick(), 2U);
}

}  // namespace
}  // namespace shardless::test
