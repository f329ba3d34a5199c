#include "cluster/processes/herd.hpp"

#include <filesystem>
#include <fstream>

namespace support {
namespace {

struct Epoch {
  int number = 0;
  int workers = 0;
  int coordinator = 0;
};

Epoch latest_epoch(const std::string& log) {
  Epoch latest;
  std::istringstream lines{log};
  for (std::string line; std::getline(lines, line);) {
    Epoch epoch;
    const int found = std::sscanf(line.c_str(), "[%*[^]]] [%*[^:]:%d] %*s coordinating epoch %d with %d",
                                  &epoch.coordinator, &epoch.number, &epoch.workers);
    if (found == 3 && epoch.number > latest.number) latest = epoch;
  }
  return latest;
}

/// Without `speaker`, of any process.
int furthest_tick(const std::string& output, int speaker = 0) {
  int furthest = 0;
  std::istringstream lines{output};
  for (std::string line; std::getline(lines, line);) {
    int id = 0;
    int tick = 0;
    if (std::sscanf(line.c_str(), "%d tick %d", &id, &tick) == 2 && (speaker == 0 || id == speaker))
      furthest = std::max(furthest, tick);
  }
  return furthest;
}

std::string report_name(std::size_t process) { return "report-" + std::to_string(process) + ".json"; }

}  // namespace

void HerdTest::TearDown() {
  if (HasFailure()) std::cout << "All processes logged:\n" << log();
  // A sanitizer's report may come from a process whose exit code nobody sees.
  EXPECT_THAT(log(), Not(testing::AnyOf(HasSubstr("Sanitizer"), HasSubstr("runtime error"))));
}

Process& HerdTest::start(const Words& flags, const Start& how) {
  const Words own{how.program, "--threads", "1", "--report", report_name(processes_.size())};
  return processes_.emplace_back(
      joined(how.wrapper, joined(own, flags)),
      ProcessOptions{folder.path(), {"QUIRK=" + how.quirk, "TMPDIR=" + folder.path()}, how.terminal_columns});
}

void HerdTest::wait_for_log(const std::string& text) const {
  wait_until("'" + text + "'", [&] { return log().find(text) != std::string::npos; });
}

void HerdTest::wait_for_progress_on(int workers) const {
  // The margin is for what has been printed, but not yet read.
  constexpr int margin = 10;
  int epoch_seen = -1;
  int goal = 0;
  wait_until("progress on " + std::to_string(workers) + " workers", [&] {
    const Epoch epoch = latest_epoch(log());
    if (std::exchange(epoch_seen, epoch.number) != epoch.number) goal = furthest_tick(output()) + margin;
    return epoch.workers == workers && furthest_tick(output(), epoch.coordinator) > goal;
  });
}

void HerdTest::wait_to_settle_on(int workers, int ticks) const {
  int epoch_seen = -1;
  int goal = 0;
  wait_until("the number of workers to settle", [&] {
    const Epoch epoch = latest_epoch(log());
    const int tick = furthest_tick(output());
    if (std::exchange(epoch_seen, epoch.number) != epoch.number) goal = tick + ticks;
    return epoch.workers >= workers && tick > goal;
  });
}

int HerdTest::worker_count() const { return latest_epoch(log()).workers; }

std::string HerdTest::other_build() const {
  // What follows a program's last section changes only its hash.
  std::filesystem::copy_file(HERD_PROGRAM, folder.path("other"));
  std::ofstream{folder.path("other"), std::ios::app} << "more";
  return folder.path("other");
}

std::string HerdTest::log() const {
  std::string text;
  for (const Process& process : processes_) text += process.errors();
  return text;
}

std::string HerdTest::output() const {
  std::string text;
  for (const Process& process : processes_) text += process.output();
  return text;
}

int HerdTest::coordinator_id() const { return latest_epoch(log()).coordinator; }

Process& HerdTest::coordinator() {
  for (Process& process : processes_) {
    if (process.running() && process.id() == coordinator_id()) return process;
  }
  throw std::runtime_error{"no process coordinates"};
}

Process& HerdTest::follower() {
  for (Process& process : processes_) {
    if (process.running() && process.id() != coordinator_id()) return process;
  }
  throw std::runtime_error{"no process follows"};
}

Report HerdTest::stop_one_by_one() {
  while (std::ranges::count_if(processes_, &Process::running) > 1) {
    Process& leaving = follower();
    leaving.send_signal(SIGTERM);
    EXPECT_EQ(report_at_end(leaving).text("stopped_by"), "drain");
  }
  wait_for_progress_on(1);
  Process& last = coordinator();
  last.send_signal(SIGTERM);
  return report_at_end(last);
}

Report HerdTest::report_at_end(Process& process) const {
  EXPECT_THAT(process.wait(), Succeeded());
  const auto found = std::ranges::find(processes_, process.id(), &Process::id);
  return Report{folder.read(report_name(static_cast<std::size_t>(found - processes_.begin())))};
}

void HerdTest::expect_unbroken(const Report& report) {
  EXPECT_GT(report.number("ticks"), 0);
  EXPECT_EQ(report.text("state_hash"), report_of({HERD_PROGRAM, "--threads", "1", "--ticks",
                                                  report.json("ticks"), "--seed", report.json("seed")})
                                           .text("state_hash"));
}

}  // namespace support
