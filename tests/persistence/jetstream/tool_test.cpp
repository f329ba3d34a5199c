#include "nats/support.hpp"
#include "persistence/storage/copying.hpp"
#include "support/process_matchers.hpp"
#include "support/process_report.hpp"

#include <csignal>

namespace shardless::test {
namespace {

using support::Failed;
using support::Finished;
using support::joined;
using support::Process;
using support::Refused;
using support::Report;
using support::report_of;
using support::Succeeded;
using support::Words;

class ToolOnNats : public testing::Test {
 protected:
  static Finished tool(const Words& words) { return support::run(joined({SHARDLESS_PROGRAM}, words)); }

  static std::string printed(const Words& words) {
    const Finished finished = tool(words);
    EXPECT_THAT(finished, Succeeded());
    return finished.output;
  }

  static Words walkers(const Words& flags) { return joined({WALKERS_PROGRAM, "--threads", "1"}, flags); }
  static std::string hash_of(const Words& flags) { return report_of(walkers(flags)).text("state_hash"); }

  /// No lease runs out on a loaded machine. A longer one would slow each join and stop.
  Words worker(const Words& flags = {}) const {
    return walkers(joined({"--cluster", address, "--lease", "5"}, flags));
  }

  Report await_status(const std::string& field, const std::string& json) {
    std::optional<Report> status;
    EXPECT_TRUE(nats.eventually([&] {
      const Finished finished = tool({"status", address, "--json", "--wait", "0.7"});
      if (finished.exit_code == 0) status.emplace(finished.output);
      return status && status->has(field) && status->json(field) == json;
    })) << field;
    return status.value();
  }

  RealNats nats;
  support::TemporaryFolder folder;
  std::string address = nats.servers.address();
  std::string file = folder.path("file");
};

TEST_F(ToolOnNats, AWorldGoesFromAFileToAClusterAndBackWithItsHistory) {
  hash_of({"--world", file, "--ticks", "10", "--hash-every", "1"});
  EXPECT_EQ(printed({"copy", file, address}), "copied " + file + " to " + address + "\n");
  for (const char* command : {"list", "export"})
    EXPECT_EQ(printed({command, address}), printed({command, file}));
  EXPECT_THAT(printed({"verify", address}), HasSubstr("is sound: 2 snapshots and 10 ticks"));
  EXPECT_THAT(tool({"diff", address + "@0", file + "@0"}), Succeeded());
  EXPECT_EQ(tool({"diff", address + "@0", address}).exit_code, 1);

  const std::string unbroken = hash_of({"--ticks", "20"});
  EXPECT_EQ(hash_of({"--cluster", address, "--workers", "2", "--cells", "8", "--ticks", "20"}), unbroken);
  const std::string back = folder.path("back");
  const std::string other = nats.servers.address("other");
  printed({"copy", address, back});
  printed({"copy", address, other});
  for (const std::string& place : {address, back, other}) {
    EXPECT_EQ(printed({"list", place}), printed({"list", address}));
    EXPECT_EQ(hash_of({"--replay", "--world", place, "--replay-from", "0"}), unbroken);
  }
  EXPECT_EQ(hash_of({"--world", back, "--ticks", "25"}), hash_of({"--ticks", "25"}));
}

TEST_F(ToolOnNats, AnImportedWorldRunsAndNothingIsWrittenOverIt) {
  hash_of({"--world", file, "--ticks", "5"});
  const std::string json = folder.write("json", printed({"export", file}));
  EXPECT_THAT(tool({"import", json, address, "--nats-replicas", "3"}), Refused("single server"));
  printed({"import", json, address});
  const std::string before = printed({"list", address});
  EXPECT_THAT(tool({"import", json, address}), Refused("already holds a world"));
  EXPECT_THAT(tool({"copy", file, address}), Refused("already holds a world"));
  EXPECT_THAT(tool({"copy", address, address}), Refused("already holds a world"));
  EXPECT_THAT(tool({"copy", address, file}), Refused("already exists"));
  EXPECT_EQ(printed({"list", address}), before);
  EXPECT_EQ(hash_of({"--cluster", address, "--ticks", "9"}), hash_of({"--ticks", "9"}));
}

TEST_F(ToolOnNats, ACopyThatWasCutOffIsNoWorldAndCanBeMadeAgain) {
  WorldClient copier{nats, 1};
  copier.claim("");
  const auto cut_off = [&] {
    copier.storage->append({1, 99, noise(1, 10)});
    throw WorldClient::GaveUp{};
  };
  EXPECT_THROW(persistence::write_new_world(*copier.storage, cut_off), WorldClient::GaveUp);
  EXPECT_THAT(tool({"list", address}), Refused("never finished"));
  EXPECT_THAT(tool({"copy", address, file}), Refused("never finished"));
  EXPECT_THAT(support::run(worker({"--ticks", "1", "--expect-workers", "1"})).errors,
              HasSubstr("never finished"));

  hash_of({"--world", file, "--ticks", "5"});
  printed({"copy", file, address});
  EXPECT_EQ(printed({"list", address}), printed({"list", file}));
}

TEST_F(ToolOnNats, ARunningClusterIsShownCopiedAndStopped) {
  const Words flags{"--mishap", "late-layer", "--expect-workers", "3"};
  Process first{worker(flags)};
  EXPECT_EQ(await_status("state", R"("starting")").json("workers_wanted"), "null");
  Process second{worker(flags)};
  Process third{worker(joined(flags, {"--role", "layer:pondering"}))};
  await_status("workers", "3");
  const Report status{printed({"status", address, "--json", "--wait", "60"})};
  EXPECT_EQ(status.text("state"), "running");
  EXPECT_EQ(status.number("epoch"), 1);
  EXPECT_GT(status.number("tick"), 0);
  EXPECT_GE(status.number("workers_wanted"), 1);
  EXPECT_THAT(printed({"status", address, "--wait", "60"}),
              AllOf(HasSubstr("on 3 workers"), HasSubstr(": coordinator, working\n"),
                    HasSubstr(": worker, working\n"), HasSubstr(": layer 1, working\n")));

  printed({"copy", address, file});
  printed({"verify", file});
  EXPECT_THAT(tool({"copy", file, address}), Refused("a cluster is running there"));

  EXPECT_EQ(printed({"stop", address, "--force", "--wait", "60"}), "stopped " + address + "\n");
  // It has ended on a snapshot, or this would remark on the journal.
  EXPECT_THAT(tool({"export", address}), testing::FieldsAre(0, testing::_, ""));
  for (Process* process : {&first, &second, &third}) EXPECT_THAT(process->wait(), Succeeded());
  EXPECT_THAT(printed({"status", address, "--wait", "0.01"}), HasSubstr("is stopped"));
  EXPECT_THAT(printed({"stop", address}), HasSubstr("is not running"));
}

TEST_F(ToolOnNats, ASilentClusterIsEndedOnlyByForceAndThenStaysOut) {
  hash_of({"--world", file, "--ticks", "5"});
  Process paused{worker({"--expect-workers", "2"})};
  await_status("state", R"("starting")");
  paused.send_signal(SIGSTOP);
  await_status("state", R"("silent")");
  EXPECT_THAT(tool({"copy", file, address}), Refused("shardless stop --force"));
  EXPECT_THAT(tool({"stop", address, "--wait", "0.1"}), Failed("--force"));
  EXPECT_THAT(printed({"stop", address, "--wait", "0.1", "--force"}), HasSubstr("ended the run"));
  EXPECT_THAT(await_status("state", R"("stopped")").text("problem"), HasSubstr("--force"));
  printed({"copy", file, address});

  paused.send_signal(SIGCONT);
  EXPECT_THAT(paused.wait(), testing::FieldsAre(1, "", HasSubstr("ended by `shardless stop --force`")));
  EXPECT_EQ(printed({"list", address}), printed({"list", file}));
  EXPECT_EQ(hash_of({"--cluster", address, "--ticks", "9"}), hash_of({"--ticks", "9"}));
}

TEST_F(ToolOnNats, AWorldThatIsNotThereAndABadRequestGetOneLine) {
  for (const char* command : {"list", "verify", "export", "status", "stop"})
    EXPECT_THAT(tool({command, address}), Refused("there is no world 'world'"));
  EXPECT_THAT(tool({"copy", address, file}), Refused("there is no world 'world'"));
  EXPECT_FALSE(folder.has("file"));
  EXPECT_THAT(tool({"status", file}), Refused("bad NATS address"));
  for (const char* seconds : {"0", "nan", "1e99", "soon"})
    EXPECT_THAT(tool({"stop", address, "--wait", seconds}), Refused("--wait takes seconds"));
  nats.servers.kill();
  EXPECT_THAT(tool({"status", address}), Failed("cannot connect"));
}

}  // namespace
}  // namespace shardless::test
