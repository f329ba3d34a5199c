// Clusters that `--workers` starts.

#include "cluster/processes/herd.hpp"
#include "support/nats_servers.hpp"

namespace support {
namespace {

namespace fs = std::filesystem;

std::string first_line(const fs::path& file) {
  std::ifstream in{file};
  std::string line;
  std::getline(in, line);
  return line;
}

/// By name.
std::multimap<std::string, int> children_of(const Process& parent) {
  std::multimap<std::string, int> children;
  for (const auto& thread : fs::directory_iterator{"/proc/" + std::to_string(parent.id()) + "/task"}) {
    std::istringstream ids{first_line(thread.path() / "children")};
    for (int id = 0; ids >> id;) children.emplace(first_line("/proc/" + std::to_string(id) + "/comm"), id);
  }
  return children;
}

/// One that has died and is not yet reaped has no command line.
bool is_alive(int id) { return !first_line("/proc/" + std::to_string(id) + "/cmdline").empty(); }

class Workers : public HerdTest {
 protected:
  Process& serve(int workers, const Words& flags = {}, const Start& how = {}) {
    Process& launcher = start(joined({"--workers", std::to_string(workers), "--lease", "1"}, flags), how);
    wait_for_progress_on(workers);
    children = children_of(launcher);
    EXPECT_EQ(children.count("herd"), workers);
    EXPECT_EQ(children.count("nats-server"), 1);
    EXPECT_FALSE(has_left_nothing());
    return launcher;
  }

  bool has_left_nothing() const {
    for (const auto& entry : fs::directory_iterator{folder.path()}) {
      if (entry.is_directory()) return false;
    }
    return std::ranges::none_of(children, [](const auto& child) { return is_alive(child.second); });
  }

  void expect_clean_stop(Process& launcher) const {
    const Report report = report_at_end(launcher);
    EXPECT_EQ(report.text("stopped_by"), "signal");
    expect_unbroken(report);
    EXPECT_TRUE(has_left_nothing());
  }

  /// Signals the coordinator, and waits until the world goes on without it.
  void signal_coordinator(int signal) const {
    const int victim = coordinator_id();
    ASSERT_GT(victim, 0);
    kill(victim, signal);
    wait_until("another coordinator", [&] { return coordinator_id() != victim; });
  }

  std::multimap<std::string, int> children;
};

using WorkersSlowly = Workers;

TEST_F(Workers, CtrlCStopsThemAllCleanlyAndTheGameFinishesOnce) {
  // The terminal then stops a process that prints from outside its foreground.
  const Words strict_terminal{"/bin/sh", "-c", R"(stty tostop && exec "$0" "$@")"};
  Process& launcher = serve(3, {"--diary", "diary"}, {.wrapper = strict_terminal, .terminal_columns = 200});
  launcher.type("\x03");
  expect_clean_stop(launcher);
  EXPECT_EQ(folder.read("diary"), "240 animals\n");
}

TEST_F(Workers, SigtermToEveryProcessAtOnceStopsThemCleanly) {
  Process& launcher = serve(3);
  launcher.send_signal(SIGTERM);
  for (const auto& [name, id] : children) kill(id, SIGTERM);
  expect_clean_stop(launcher);
}

TEST_F(Workers, ThoseThatAreDrainedAreReplacedEvenAllAtOnce) {
  Process& launcher = serve(2);
  for (int round = 0; round < 2; ++round) {
    const int former = coordinator_id();
    std::vector<int> drained;
    for (const auto& [name, id] : children_of(launcher)) {
      if (name == "herd") kill(drained.emplace_back(id), SIGTERM);
    }
    wait_until("others",
               [&] { return coordinator_id() != former && std::ranges::none_of(drained, is_alive); });
    wait_for_progress_on(2);
  }
  EXPECT_THAT(log(), Not(testing::AnyOf(HasSubstr("has died"), HasSubstr("has exited"))));
  launcher.send_signal(SIGTERM);
  expect_clean_stop(launcher);
}

TEST_F(Workers, TheirCommandLinesHoldNoSecret) {
  const NatsServers servers{{.config = "authorization { token: hush }"}};
  const std::string address = servers.address("world", "hush");
  Process& launcher = start({"--workers", "1", "--cluster=" + address, "--cluster", address});
  wait_for_progress_on(1);
  EXPECT_THAT(first_line("/proc/" + std::to_string(coordinator_id()) + "/cmdline"),
              testing::AllOf(HasSubstr("--cluster"), Not(HasSubstr("hush"))));
  launcher.send_signal(SIGTERM);
  expect_unbroken(report_at_end(launcher));
}

TEST_F(Workers, ALauncherThatIsKilledLeavesNoProcessAndNoFolderAndItsFileResumes) {
  serve(2, {"--world", "w.db"}).send_signal(SIGKILL);
  wait_until("all to be gone", [&] { return has_left_nothing(); });
  expect_unbroken(report_at_end(start({"--workers", "3", "--world", "w.db", "--ticks", "80"})));
  EXPECT_THAT(log(), HasSubstr("resumed w.db"));
}

TEST_F(Workers, ADeadServerAndADeadCoordinatorAreReplacedAndTheRecordingIsWhole) {
  const Words fields{"--record-fields", "Animal.heard,Census", "--record-every", "7", "--seed", "1"};
  Process& launcher = serve(2, joined(fields, {"--record", "broken.csv", "--recovery-seconds", "0.05"}));
  kill(children.find("nats-server")->second, SIGKILL);
  wait_for_log("the NATS server has died, and is started again");
  wait_for_progress_on(2);
  signal_coordinator(SIGKILL);
  wait_for_progress_on(2);
  launcher.send_signal(SIGTERM);
  expect_clean_stop(launcher);
  const std::string ticks = report_at_end(launcher).json("ticks");
  report_at_end(start(joined(fields, {"--record", "unbroken.csv", "--ticks", ticks})));
  EXPECT_TRUE(folder.read("broken.csv") == folder.read("unbroken.csv"));
}

TEST_F(WorkersSlowly, ACoordinatorThatIsPausedWithTheWorldsFileIsKilled) {
  Process& launcher = serve(2, {"--world", "w.db"});
  signal_coordinator(SIGSTOP);
  wait_for_progress_on(2);
  EXPECT_THAT(log(), HasSubstr("has long been silent, so it is killed"));
  launcher.send_signal(SIGTERM);
  expect_clean_stop(launcher);
}

TEST_F(WorkersSlowly, AutoStartsMoreForAWorldThatIsBehind) {
  // A tick takes 48 ms of its 20.
  Process& launcher = start({"--workers", "auto", "--max-workers", "3", "--effort", "200"});
  wait_for_progress_on(3);
  EXPECT_THAT(log(), HasSubstr("with 1 worker"));
  launcher.send_signal(SIGTERM);
  expect_clean_stop(launcher);
  EXPECT_GT(report_at_end(launcher).number("workers_wanted"), 3);
}

TEST_F(WorkersSlowly, AutoDrainsWorkersOnceTheLoadIsGone) {
  Process& launcher =
      start({"--workers", "auto", "--max-workers", "3", "--effort", "200", "--rest-tick", "100"});
  wait_for_progress_on(3);
  wait_for_log("is leaving");
  wait_until("fewer workers", [&] { return worker_count() < 3; });
  launcher.send_signal(SIGTERM);
  expect_clean_stop(launcher);
}

TEST_F(WorkersSlowly, ATickThatKillsTheOnlyWorkerAgainStopsTheWorld) {
  const Finished finished = start({"--workers", "1", "--lease", "0.5", "--crash-tick", "30"}).wait();
  EXPECT_EQ(finished.exit_code, 1);
  EXPECT_THAT(finished.errors, HasSubstr("herd: a worker died in tick 30, and again"));
}

TEST_F(WorkersSlowly, AStartThatKillsIsNotTriedForEver) {
  const Finished finished = start({"--workers", "1", "--lease", "0.3"}, {.quirk = "dies-starting"}).wait();
  EXPECT_EQ(finished.exit_code, 1);
  EXPECT_THAT(finished.errors, HasSubstr("without the world getting past tick 0, so it stops"));
}

TEST_F(Workers, ASystemThatThrowsInOneEndsAllWithTheErrorOfOneProcess) {
  const Words flags{"--ticks", "50", "--throw-tick", "20"};
  const std::string error = start(flags).wait().errors;
  EXPECT_THAT(error, HasSubstr("tick 20, system 'misbehave'"));
  const Finished finished = start(joined(flags, {"--workers", "3"})).wait();
  EXPECT_EQ(finished.exit_code, 1);
  EXPECT_THAT(finished.errors, testing::EndsWith(error));
  EXPECT_TRUE(has_left_nothing());
}

TEST_F(Workers, BadInputThatOnlyTheCoordinatorMeetsExitsWithTwo) {
  const Finished finished = start({"--workers", "2", "--world", folder.write("w.db", "not a world")}).wait();
  EXPECT_EQ(finished.exit_code, 2);
  EXPECT_THAT(finished.errors, HasSubstr("herd: " + folder.path("w.db")));
}

TEST_F(Workers, AServiceTakesEachCallOnceFromAllOfThem) {
  const Report report = report_at_end(
      start({"--workers", "3", "--lease", "30", "--accounts", "accounts.db"}, {.program = SHOP_PROGRAM}));
  EXPECT_EQ(report.text("stopped_by"), "game");
  EXPECT_EQ(report.number("result/calls"), 12);
  EXPECT_EQ(report.number("result/distinct_swords"), 6);
}

}  // namespace
}  // namespace support
