// Processes that are started one by one, and meet at NATS servers.

#include "cluster/processes/certificates.hpp"
#include "cluster/processes/herd.hpp"
#include "cluster/processes/hosts.hpp"
#include "support/nats_servers.hpp"

namespace support {
namespace {

class Cluster : public HerdTest {
 protected:
  Words joining(const Words& flags = {}) {
    if (!servers) servers.emplace();
    return joined({"--cluster", servers->address(), "--lease", "1"}, flags);
  }

  void start_serving(int workers, const Words& flags = {}) {
    for (int worker = 0; worker < workers; ++worker)
      start(joining(joined({"--expect-workers", std::to_string(workers)}, flags)));
    wait_for_progress_on(workers);
  }

  /// Returns the process's id.
  static std::string kill(Process& process) {
    process.send_signal(SIGKILL);
    process.wait();
    return std::to_string(process.id());
  }

  std::optional<NatsServers> servers;
};

using ClusterSlowly = Cluster;

TEST_F(Cluster, EveryProcessReportsTheRunAndALaterOneResumesIt) {
  const Words flags = joining({"--ticks", "40", "--expect-workers", "2", "--diary", "diary"});
  Process& first = start(flags);
  first.wait_for_errors("which starts once it has 2 workers");
  Process& second = start(flags);
  const Report report = report_at_end(first);
  EXPECT_EQ(report.number("workers"), 2);
  expect_unbroken(report);
  EXPECT_EQ(report_at_end(second).text("state_hash"), report.text("state_hash"));
  EXPECT_EQ(folder.read("diary"), "240 animals\n");

  Process& later = start(joining({"--ticks", "60"}));
  expect_unbroken(report_at_end(later));
  EXPECT_THAT(later.errors(), HasSubstr("the snapshot of tick 40, then 0 ticks"));
}

TEST_F(Cluster, AWorkerJoinsAndIsGivenCellsAndTheCoordinatorDrains) {
  start_serving(1);
  Process& first = coordinator();
  Process& second = start(joining());
  wait_for_progress_on(2);
  second.wait_for_output("grazes");
  first.send_signal(SIGTERM);
  EXPECT_EQ(report_at_end(first).text("stopped_by"), "drain");
  const Report report = stop_one_by_one();
  EXPECT_EQ(report.text("stopped_by"), "signal");
  expect_unbroken(report);
  EXPECT_THAT(second.errors(), HasSubstr("then 0 ticks of the journal"));
}

TEST_F(Cluster, TheSeedThatTheFirstCoordinatorDrawsHoldsForItsSuccessorAndALaterRun) {
  start_serving(2);
  kill(coordinator());
  const Report report = stop_one_by_one();
  EXPECT_NE(report.json("seed"), "1");
  EXPECT_THAT(log(), HasSubstr("with seed " + report.json("seed")));
  expect_unbroken(report);
  start_serving(1);
  EXPECT_EQ(stop_one_by_one().json("seed"), report.json("seed"));
}

TEST_F(ClusterSlowly, AWorldThatHasFilledTheStoreGoesOnWithLessRetention) {
  servers.emplace(NatsServersOptions{.config = "jetstream { max_file_store: 400KB }"});
  const auto keeping = [&](const char* snapshots) {
    return joining({"--ticks", "200", "--recovery-seconds", "0.001", "--keep-snapshots", snapshots});
  };
  EXPECT_THAT(start(keeping("1000")).wait(),
              testing::FieldsAre(1, testing::_, HasSubstr("its store is full")));
  expect_unbroken(report_at_end(start(keeping("2"))));
}

TEST_F(Cluster, TheWorldOutlivesAWorkerThatIsKilled) {
  start_serving(3);
  const std::string id = kill(follower());
  wait_for_progress_on(2);
  EXPECT_THAT(log(), testing::ContainsRegex("lost worker [^ ]*:" + id));
  expect_unbroken(stop_one_by_one());
}

TEST_F(Cluster, TheWorldOutlivesOneCoordinatorAfterAnother) {
  start_serving(3, {"--recovery-seconds", "0.05"});
  for (const int left : {2, 1}) {
    const std::string id = kill(coordinator());
    wait_for_progress_on(left);
    EXPECT_THAT(log(), testing::ContainsRegex("lost the coordinator [^ ]*:" + id));
  }
  expect_unbroken(stop_one_by_one());
}

TEST_F(ClusterSlowly, AWorldWhoseProcessesAreAllKilledResumesFromItsJournal) {
  start_serving(2);
  wait_until("a journal", [&] { return output().find(" tick 75\n") != std::string::npos; });
  kill(follower());
  kill(coordinator());
  start(joining({"--expect-workers", "2"}));
  expect_unbroken(stop_one_by_one());
  EXPECT_THAT(log(), testing::ContainsRegex("then [1-9][0-9]* ticks of the journal"));
}

TEST_F(Cluster, ACoordinatorThatIsPausedPastItsLeaseIsFencedAndJoinsAgain) {
  start_serving(3, {"--recovery-seconds", "0.05"});
  Process& paused = coordinator();
  paused.send_signal(SIGSTOP);
  wait_for_progress_on(2);
  paused.send_signal(SIGCONT);
  wait_for_progress_on(3);
  expect_unbroken(stop_one_by_one());
}

TEST_F(Cluster, TheWorldWaitsForItsOnlyServerToComeBack) {
  start_serving(2, {"--recovery-seconds", "0.05"});
  servers->kill();
  wait_for_log("/world is lost");
  servers->restart();
  wait_for_log("/world is back");
  wait_for_progress_on(2);
  expect_unbroken(stop_one_by_one());
}

TEST_F(ClusterSlowly, TheWorldOutlivesOneOfThreeServers) {
  servers.emplace(NatsServersOptions{.count = 3});
  // Each worker begins at another server, and learns of the rest from it.
  for (std::size_t server = 0; server < 3; ++server)
    start(joining({"--cluster", servers->address_of(server), "--expect-workers", "3"}));
  wait_for_progress_on(3);
  servers->kill(0);
  wait_for_progress_on(3);
  expect_unbroken(stop_one_by_one());
}

TEST_F(ClusterSlowly, WorkersGiveUpOnAServerThatStaysAway) {
  start_serving(2, {"--nats-patience", "1"});
  const std::array workers{&coordinator(), &follower()};
  servers->kill();
  for (Process* worker : workers) {
    EXPECT_EQ(worker->wait().exit_code, 1);
    EXPECT_THAT(worker->errors(), HasSubstr("herd: gave up after 1 s without NATS"));
  }
}

TEST_F(Cluster, AWorkerWaitsForAServerThatIsNotUpYet) {
  const Words flags = joining({"--ticks", "10"});
  servers->kill();
  Process& worker = start(flags);
  worker.wait_for_errors("trying for 300 s (--nats-patience)");
  servers->restart();
  expect_unbroken(report_at_end(worker));
}

TEST_F(Cluster, OneThatStillWaitsForItsServerLeavesCleanlyOnSigterm) {
  const Words flags = joining();
  servers->kill();
  for (Process* waiting : {&start(flags), &start(joined(flags, {"--workers", "2"}))}) {
    waiting->wait_for_errors("trying for 300 s");
    waiting->send_signal(SIGTERM);
    EXPECT_EQ(report_at_end(*waiting).text("stopped_by"), "drain");
  }
}

TEST_F(ClusterSlowly, AServerWithoutJetStreamIsNamedAsTheCause) {
  // This drops the flags after the config file.
  servers.emplace(NatsServersOptions{.launcher = {"/bin/sh", "-c", R"(exec "$0" "$1" "$2")"}});
  for (Process* waiting : {&start(joining()), &start(joining({"--workers", "2"}))}) {
    waiting->wait_for_errors("has no JetStream");
    EXPECT_THAT(waiting->errors(), HasSubstr("trying for 300 s"));
    waiting->send_signal(SIGTERM);
    EXPECT_EQ(report_at_end(*waiting).text("stopped_by"), "drain");
  }
}

TEST_F(ClusterSlowly, AHostThatIsCutOffJoinsAgainWhenThePartitionHeals) {
  if (const auto reason = Hosts::reason_to_skip()) GTEST_SKIP() << *reason;
  Hosts hosts{3};
  servers.emplace(NatsServersOptions{.host = Hosts::hub_address, .launcher = hosts.on_hub()});
  std::vector<Process*> workers;
  for (std::size_t host = 0; host < 3; ++host)
    workers.push_back(&start(joining({"--expect-workers", "3"}), {.wrapper = hosts.on(host)}));
  wait_for_progress_on(3);
  for (const bool coordinates : {true, false}) {
    const auto host = static_cast<std::size_t>(
        std::ranges::find(workers, coordinates ? &coordinator() : &follower()) - workers.begin());
    hosts.cut_off(host);
    wait_for_progress_on(2);
    // The first is away for so long that it drops its connection, whereas the second's delivers late.
    if (coordinates) workers[host]->wait_for_errors("/world is lost");
    hosts.reconnect(host);
    wait_for_progress_on(3);
  }
  expect_unbroken(stop_one_by_one());
}

TEST_F(Cluster, AWorkerThatDiesInASnapshotLeavesTheOneBefore) {
  const auto run_to = [&](const char* tick, const std::vector<std::string>& quirks) {
    const Words flags = joining(
        {"--ticks", tick, "--expect-workers", std::to_string(quirks.size()), "--recovery-seconds", "3600"});
    std::vector<Process*> workers;
    for (const std::string& quirk : quirks) workers.push_back(&start(flags, {.quirk = quirk}));
    for (Process* worker : workers) worker->wait();
    return workers;
  };
  run_to("20", {"", "", ""});

  const auto workers = run_to("40", {"", "", "dies-saving-40"});
  EXPECT_EQ(workers[2]->wait().exit_code, -SIGKILL);
  EXPECT_THAT(log(), testing::ContainsRegex("lost [^\n]*:" + std::to_string(workers[2]->id())));
  EXPECT_THAT(log(), testing::ContainsRegex("the snapshot of tick 20,.*the snapshot of tick 20,"));
  EXPECT_THAT(log(), Not(HasSubstr("the snapshot of tick 40")));
  EXPECT_EQ(report_at_end(*workers[0]).number("workers"), 2);

  expect_unbroken(report_at_end(*run_to("60", {"", ""}).front()));
}

TEST_F(ClusterSlowly, ATickThatKillsAgainStopsTheWorldAndAMendedBuildResumesIt) {
  // By that tick the journal has begun.
  const Words flags = joining({"--crash-tick", "80", "--expect-workers", "4", "--recovery-seconds", "3600"});
  std::vector<int> exit_codes;
  for (Process* worker : {&start(flags), &start(flags), &start(flags), &start(flags)})
    exit_codes.push_back(worker->wait().exit_code);
  EXPECT_THAT(exit_codes, testing::UnorderedElementsAre(-SIGKILL, -SIGKILL, 1, 1));
  EXPECT_THAT(log(), HasSubstr("herd: a worker died in tick 80, and again when that tick was replayed"));

  const Start mended{.program = other_build()};
  const Words again = joining({"--ticks", "100", "--expect-workers", "4", "--recovery-seconds", "3600"});
  EXPECT_THAT(start(again, mended).wait(), testing::FieldsAre(2, "", HasSubstr("pass --discard-journal")));
  Process& discarding = start(joined(again, {"--discard-journal"}), mended);
  expect_unbroken(report_at_end(discarding));
  EXPECT_THAT(discarding.errors(), HasSubstr("world.backup-1 still has it"));

  Process& going_back = start(joining({"--ticks", "120", "--workers", "2", "--resume-before", "50"}), mended);
  const Report report = report_at_end(going_back);
  expect_unbroken(report);
  EXPECT_EQ(report.number("workers"), 2);
  EXPECT_THAT(going_back.errors(), HasSubstr("dropped what came after tick 49; world.backup-2 still has it"));
  for (const char* backup : {"world.backup-1", "world.backup-2"})
    EXPECT_THAT(folder.read(backup), testing::StartsWith("SQLite format 3"));
}

TEST_F(Cluster, AWorkerThatDiffersIsRefusedWithTheReason) {
  start_serving(1);
  const std::vector<std::pair<Process*, std::string>> mismatched{
      {&start(joining(), {.program = other_build()}), "this is build "},
      {&start(joining(), {.quirk = "other-schema"}), "the cluster's game lacks the component Horn"},
      {&start(joining(), {.quirk = "other-asset"}), "the asset Pasture has other content in the cluster"},
      {&start(joining({"--seed", "2"})), R"(--seed is "2" here and "random" in the cluster)"},
      {&start(joining({"--lease", "30"})), R"(--lease is "30" here and "1" in the cluster)"},
      {&start(joining({"--record", "r.csv", "--record-fields", "Animal"})), "--record-fields is "},
      {&start(joining({"--effort", "1", "--workers", "1"})),
       R"(--effort is "1" here and "0" in the cluster)"}};
  for (const auto& [process, reason] : mismatched) {
    EXPECT_EQ(process->wait().exit_code, 2);
    EXPECT_THAT(process->errors(), HasSubstr("herd: the cluster refuses this worker: " + reason));
  }
  expect_unbroken(stop_one_by_one());
}

TEST_F(Cluster, APinnedLayerRunsOnItsOwnWorkerAndElsewhereOnceThatDies) {
  Process& thinker = start(joining({"--role", "layer:mind"}));
  Process& walker = start(joining({"--expect-workers", "2"}));
  wait_for_progress_on(2);
  EXPECT_THAT(thinker.output(), testing::AllOf(HasSubstr("ponders"), Not(HasSubstr("grazes"))));
  EXPECT_THAT(walker.output(), testing::AllOf(HasSubstr("grazes"), Not(HasSubstr("ponders"))));
  kill(thinker);
  walker.wait_for_output("ponders");
  expect_unbroken(stop_one_by_one());
}

TEST_F(ClusterSlowly, ALauncherTakesOnlyItsOwnWorkersOutOfASharedCluster) {
  start_serving(1);
  Process& launcher = start(joining({"--workers", "2"}));
  wait_for_progress_on(3);
  launcher.send_signal(SIGTERM);
  EXPECT_EQ(report_at_end(launcher).text("stopped_by"), "drain");
  expect_unbroken(stop_one_by_one());
}

TEST_F(ClusterSlowly, TwoLaunchersThatFollowTheLoadSettle) {
  // A tick takes 34 ms of its 20, which wants three workers.
  const Words flags = joining({"--workers", "auto", "--max-workers", "4", "--effort", "140"});
  start(flags);
  start(flags);
  wait_to_settle_on(3, 100);
}

TEST_F(ClusterSlowly, ALauncherMakesUpForOneThatIsAtItsMaximum) {
  // A tick takes 60 ms, which wants five.
  const Words flags = joining({"--workers", "auto", "--effort", "250"});
  const Process& small = start(joined(flags, {"--max-workers", "2"}));
  start(joined(flags, {"--max-workers", "6"}));
  wait_to_settle_on(5, 100);
  EXPECT_THAT(small.errors(), testing::AllOf(HasSubstr("this machine runs 2"), Not(HasSubstr("runs 3"))));
}

TEST_F(Cluster, ALauncherThatHasAllTheWorkersEndsTheRun) {
  Process& launcher = start(joining({"--workers", "3"}));
  wait_for_progress_on(3);
  launcher.send_signal(SIGTERM);
  expect_unbroken(report_at_end(launcher));
}

TEST_F(Cluster, RunsOverTlsWithAClientCertificateAndAPassword) {
  servers.emplace(NatsServersOptions{.config = make_certificates(folder) +
                                               "authorization { user: ann, password: \"hush/hush\" }"});
  const auto run_with = [&](const std::string& secret, const Words& flags) -> Process& {
    return start(joined({"--cluster", servers->address("world", secret), "--lease", "1"}, flags));
  };
  const auto expect_refusal = [&](const std::string& secret, const Words& flags, const std::string& cause) {
    EXPECT_THAT(run_with(secret, flags).wait(), Refused(cause));
  };
  const Words trust{"--nats-ca", "authority.pem"};
  const Words proof{"--nats-cert", "client.pem", "--nats-key", "client.key"};
  expect_refusal("ann:hush", joined(trust, proof), "the server refuses these credentials");
  expect_refusal("ann:hush%2Fhush", proof, "TLS failed");

  Process& launcher = run_with("ann:hush%2Fhush", joined({"--workers", "2"}, joined(trust, proof)));
  wait_for_progress_on(2);
  servers->restart();
  wait_for_progress_on(2);
  launcher.send_signal(SIGTERM);
  expect_unbroken(report_at_end(launcher));
  EXPECT_THAT(log(), Not(HasSubstr("hush")));
}

}  // namespace
}  // namespace support
