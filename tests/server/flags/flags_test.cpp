#include <shardless/shardless.hpp>

#include <sys/inotify.h>

#include "nats/nats_server.hpp"
#include "server/walkers.hpp"

namespace support {
namespace {

using namespace shardless;
using namespace std::string_literals;
using testing::HasSubstr;
using Flags = WalkersTest;

TEST_F(Flags, ReachTheGameAndTheEngine) {
  const Report seen = report({"--ticks", "3", "--walkers=10", "--speed", "-2.5", "--verbose", "--motto",
                              "a b", "--seed", "18446744073709551615", "--threads", "3", "--simd", "scalar"});
  EXPECT_EQ(seen.number("result/steps"), 30);
  EXPECT_EQ(seen.number("result/flags/speed"), -2.5);
  EXPECT_EQ(seen.json("result/flags/verbose"), "true");
  EXPECT_EQ(seen.text("result/flags/motto"), "a b");
  EXPECT_EQ(seen.json("seed"), "18446744073709551615");
  EXPECT_EQ(seen.number("threads"), 3);
  EXPECT_EQ(seen.text("simd"), "scalar");
}

TEST_F(Flags, DefaultToSeedOneAndTheWidestSimd) {
  const Report seen = report({"--ticks", "1"});
  EXPECT_EQ(seen.number("seed"), 1);
  EXPECT_EQ(seen.text("simd"), to_string(supported_simd().back()));
  EXPECT_EQ(seen.text("state_hash"), report({"--ticks", "1", "--seed", "1"}).text("state_hash"));
  EXPECT_NE(seen.text("state_hash"), report({"--ticks", "1", "--seed", "2"}).text("state_hash"));
}

TEST_F(Flags, TheLastOfARepeatedFlagWins) {
  const Report seen = report({"--ticks", "1", "--verbose", "--ticks", "2", "--verbose=false"});
  EXPECT_EQ(seen.number("ticks"), 2);
  EXPECT_EQ(seen.json("result/flags/verbose"), "false");
}

TEST_F(Flags, NumbersAreDecimalAndChoicesIgnoreCase) {
  const Report seen = report({"--ticks", "010", "--seed", "+7", "--cells", "Auto", "--simd", "SCALAR"});
  EXPECT_EQ(seen.number("ticks"), 10);
  EXPECT_EQ(seen.number("seed"), 7);
  EXPECT_EQ(seen.text("simd"), "scalar");
}

TEST_F(Flags, HelpListsTheGamesAndTheEnginesWithDefaults) {
  const Finished help = one_tick({"--help"});
  EXPECT_THAT(help, Succeeded());
  EXPECT_EQ(help.errors, "");
  for (const char* text : {"A row of walkers.", "--walkers N", "How many (default: 64)", "--cells N|auto"}) {
    EXPECT_THAT(help.output, HasSubstr(text));
  }
}

TEST_F(Flags, ABadValueIsRefusedWithTheValuesAllowed) {
  const std::vector<std::pair<Words, std::string>> mistakes{
      {{"--walkers", "1001"}, "walkers: --walkers takes a whole number from 0 to 1000, not '1001'"},
      {{"--walkers", "1.5"}, "not '1.5'"},
      {{"--walkers", "1,000"}, "not '1,000'"},
      {{"--ticks", "-1"}, "--ticks takes a whole number from 0 to 18446744073709551615, not '-1'"},
      {{"--seed", "18446744073709551616"}, "--seed takes a whole number"},
      {{"--speed", "nan"}, "--speed takes a number from -5 to 5, not 'nan'"},
      {{"--tick-hz", "inf"}, "--tick-hz takes a finite number, not 'inf'"},
      {{"--threads", "0"}, "--threads takes auto or a whole number from 1 to 1024, not '0'"},
      {{"--cells", "many"}, "--cells takes auto or a whole number from 1 to 1048576, not 'many'"},
      {{"--simd", "sse2"}, "--simd takes auto, scalar, avx2, avx512 or neon, not 'sse2'"},
      {{"--progress", "on"}, "--progress takes auto, lines or off, not 'on'"},
      {{"--workers", "0"}, "--workers takes auto or a whole number from 1 to 1024, not '0'"},
      {{"--cluster", "host:4222"}, "--cluster takes mpi, or an address that begins with nats:// or tls://"},
      {{"--cluster", "nats://127.0.0.1:0"}, "a port is not a number from 1 to 65535"},
      {{"--role", "layer:"}, "--role takes worker, gateway or layer:NAME, not 'layer:'"},
      {{"--lease", "0"}, "--lease takes a number from 0.1 to 3600, not '0'"},
      {{"--verbose=yes"}, "--verbose takes true or false, not 'yes'"},
      {{"--seed", "1\n\x1b[2J"}, "not '1\\n\\x1b[2J'"},
  };
  for (const auto& [flags, cause] : mistakes) EXPECT_THAT(one_tick(flags), Refused(cause));
}

TEST_F(Flags, ThoseOfAClusterAreRefusedWhereTheyMeanNothing) {
  const shardless::nats::ReservedPort unused;
  const std::string address = "nats://127.0.0.1:" + std::to_string(unused.number());
  const std::vector<std::pair<Words, std::string>> mistakes{
      {{"--cluster", "mpi", "--workers", "2"}, "under MPI, mpirun starts the workers"},
      {{"--workers", "2", "--max-workers", "3"}, "--max-workers needs --workers auto"},
      {{"--workers", "2", "--expect-workers", "3"}, "--expect-workers needs --cluster nats://"},
      {{"--workers", "2", "--role", "layer:pondering"}, "--role needs --cluster nats://"},
      {{"--nats-ca", "ca.pem"}, "--nats-ca needs --cluster nats://"},
      {{"--lease", "1"}, "--lease needs --workers or --cluster nats://"},
      {{"--workers", "2", "--config", "/dev/stdin"}, "each of the --workers opens /dev/stdin for itself"},
      {{"--workers", "2", "--check-layouts"}, "--check-layouts runs in one process"},
      {{"--workers", "2", "--world", "w.db", "--replay"}, "--replay runs in one process"},
      {{"--cluster", address, "--world", "w.db"}, "keeps its world in JetStream, so it takes no --world"},
      {{"--world", address}, "to run that world, give it to --cluster"},
      {{"--cluster", address, "--role", "layer:pondering"}, "--role: the game has no layer 'pondering'"},
      {{"--cluster", address, "--workers", "2", "--role", "layer:x"}, "--role: the game has no layer 'x'"},
  };
  for (const auto& [flags, cause] : mistakes) EXPECT_THAT(one_tick(flags), Refused(cause));
}

TEST_F(Flags, ARankThatLacksTheClusterFlagIsWarned) {
  const Finished finished = run(command({"--ticks", "1"}), {.environment = {"OMPI_COMM_WORLD_SIZE=2"}});
  EXPECT_THAT(finished, Succeeded());
  EXPECT_THAT(finished.errors, HasSubstr("without --cluster mpi, each process"));
}

TEST_F(Flags, AnUnknownWordIsRefusedWithAGuessOnlyIfOneIsClose) {
  EXPECT_THAT(one_tick({"--thraeds=2"}), Refused("there is no flag --thraeds; did you mean --threads?"));
  EXPECT_THAT(one_tick({"-seed", "2"}), Refused("there is no flag -seed; did you mean --seed?"));
  EXPECT_THAT(one_tick({"--gravity", "2"}), Refused("there is no flag --gravity; see --help"));
  EXPECT_THAT(one_tick({"nats://ann:pass word@127.0.0.1"}), Refused("argument 'nats://...@127.0.0.1'"));
  EXPECT_THAT(one_tick({"stray"}), Refused("unexpected argument 'stray'"));
}

TEST_F(Flags, AMissingValueNeverSwallowsTheNextFlag) {
  EXPECT_THAT(one_tick({"--seed"}), Refused("--seed needs a value"));
  EXPECT_THAT(one_tick({"--report", "--verbose"}), Refused("--report needs a value"));
  EXPECT_THAT(one_tick({"--report=", "--verbose"}), Refused("--report cannot be empty"));
  EXPECT_THAT(one_tick({"--seed=", "5"}), Refused("unexpected argument '5'"));
  EXPECT_THAT(one_tick({"--verbose="}), Refused("--verbose needs a value"));
  EXPECT_FALSE(folder.has("--verbose"));
  EXPECT_EQ(report({"--motto=", "--ticks", "1"}).text("result/flags/motto"), "");
  EXPECT_EQ(report({"--motto=--ticks", "--ticks", "1"}).text("result/flags/motto"), "--ticks");
}

TEST_F(Flags, ASimdWidthThatTheCpuLacksIsRefused) {
  const std::vector<Simd> supported = supported_simd();
  int refused = 0;
  for (const Simd simd : {Simd::avx2, Simd::avx512, Simd::neon}) {
    if (std::ranges::find(supported, simd) != supported.end()) continue;
    const std::string name{to_string(simd)};
    EXPECT_THAT(one_tick({"--simd", name}), Refused("this CPU cannot run simd " + name + "; it has scalar"));
    ++refused;
  }
  EXPECT_GT(refused, 0);
}

TEST_F(Flags, AFileThatCannotBeWrittenIsRefusedBeforeTheRun) {
  EXPECT_THAT(one_tick({"--verbose", "--report", "no/r.json"}),
              Refused("--report: cannot write no/r.json: No such file or directory"));
  EXPECT_THAT(one_tick({"--verbose", "--diary", "."}), Refused("--diary: cannot write .: Is a directory"));
  EXPECT_THAT(one_tick({"--diary", "-"}), Refused("only --report takes -"));
}

TEST_F(Flags, AnOutputIsNotRemovedByItsCheckSinceOtherRanksMayHaveItOpen) {
  const Descriptor watch{inotify_init1(IN_NONBLOCK | IN_CLOEXEC), "watch a folder"};
  ASSERT_GE(inotify_add_watch(watch.number(), folder.path().c_str(), IN_DELETE), 0);
  ASSERT_THAT(one_tick({"--trace", "trace.json"}), Succeeded());
  std::string removals(4096, '\0');
  removals.resize(std::max<ssize_t>(read(watch.number(), removals.data(), removals.size()), 0));
  EXPECT_THAT(removals, testing::Not(HasSubstr("trace.json")));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator{folder.path()}, {}), 1);
}

TEST_F(Flags, AnOutputMayNotOverwriteAnotherFileOfTheRun) {
  folder.write("game.toml", "seed = 3\n");
  EXPECT_THAT(one_tick({"--config", "game.toml", "--report", "./game.toml"}), Refused("would overwrite"));
  EXPECT_THAT(one_tick({"--diary", "out", "--report", "./out"}), Refused("would overwrite"));
  EXPECT_THAT(one_tick({"--world", "w.db", "--report", "w.db-wal"}), Refused("which is a part of --world"));
  EXPECT_EQ(folder.read("game.toml"), "seed = 3\n");
  EXPECT_FALSE(folder.has("out"));
}

TEST_F(Flags, AnOutputWhoseNamePromisesAnotherFormatIsRefused) {
  for (const std::string name : {"r.parquet", "r.csv.xz", "R.JSON.ZST", "r.csv.gz.zst", "r.tsv", "r.json"}) {
    EXPECT_THAT(one_tick({"--record", name, "--record-fields", "Position"}),
                Refused("the name " + name + " promises a"));
  }
  EXPECT_THAT(one_tick({"--trace", "t.json.gz"}), Refused("--trace: the name t.json.gz promises a .gz file"));
  EXPECT_THAT(one_tick({"--report", "r.csv"}), Refused("only plain JSON can be written; end it in .json"));
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
  EXPECT_THAT(one_tick({"--record", "run.1.txt", "--record-fields", "Position", "--report", "R.JSON"}),
              Succeeded());
}

TEST_F(Flags, TheEndsOfEachRangeWork) {
  const std::string most = "18446744073709551615";
  const std::string hash = report({"--ticks", "3"}).text("state_hash");
  for (const Words& flags : {Words{"--cells", "1048576"},
                             {"--world", "a.db", "--recovery-seconds", "0.001", "--keep-snapshots", "1",
                              "--keep-hours", "0", "--hash-every", "1"},
                             {"--world", "b.db", "--recovery-seconds", "86400", "--keep-snapshots", "1000000",
                              "--keep-hours", "1000000", "--hash-every", most},
                             {"--record", "r.csv", "--record-fields", "Position", "--record-every", most}})
    EXPECT_EQ(report(joined({"--ticks", "3"}, flags)).text("state_hash"), hash) << flags.front();
}

TEST(ProgramFlags, AFloatTakesTheEndsOfItsRangeAsTheyAreWritten) {
  for (const auto& [text, expected] : {std::pair{"0.1", 0.1F}, {"0.7", 0.7F}}) {
    float value = 0.5F;
    const std::array arguments{"game", "--ticks", "0", "--share", text};
    EXPECT_EQ(Program{"game"}
                  .option("--share", value, "", {0.1F, 0.7F})
                  .run(5, arguments.data(), [] { return Game{}; }),
              0);
    EXPECT_EQ(value, expected);
  }
}

TEST_F(Flags, ScheduleIsPrintedAndNothingRuns) {
  const Finished printed = one_tick({"--schedule"});
  EXPECT_THAT(printed, Succeeded());
  EXPECT_EQ(printed.errors, "");
  EXPECT_THAT(printed.output, testing::StartsWith("step 1\n  walk\n    writes Position, Walker\n"));
  EXPECT_THAT(printed.output, HasSubstr("step 2\n  count\n"));
  EXPECT_THAT(printed.output, HasSubstr("after  walk (Walker)"));
}

TEST(ProgramFlags, AMalformedOrTakenNameIsTheGamesMistake) {
  for (const auto& [flag, cause] : {std::pair{"--seed", "--seed is defined twice, or is one of the engine's"},
                                    {"speed", "'speed' is no name for a flag"},
                                    {"--top speed", "'--top speed' is no name for a flag"}}) {
    int value = 0;
    const std::array arguments{"game", "--ticks", "0"};
    testing::internal::CaptureStderr();
    EXPECT_EQ(Program{"game"}.option(flag, value, "").run(3, arguments.data(), [] { return Game{}; }), 1);
    EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr(cause));
  }
}

TEST(ProgramFlags, AGameWithNoneOfItsOwnRunsWithTheEngines) {
  const TemporaryFolder folder;
  const std::string path = folder.path("report.json");
  const std::array arguments{"game", "--ticks", "4", "--report", path.c_str()};
  Game game;
  game.on_start([](Start start) { start.spawn(Position{}); });
  EXPECT_EQ(shardless::run(game, 5, arguments.data()), 0);
  const Report seen{folder.read("report.json")};
  EXPECT_EQ(seen.number("ticks"), 4);
  EXPECT_EQ(seen.number("entities"), 1);
}

}  // namespace
}  // namespace support
