#pragma once

#include "cluster/node_options.hpp"
#include "cluster/simulation/invariant_checker.hpp"

#include <deque>

namespace shardless::simulation {

struct ClusterSetup {
  std::uint64_t seed = 1;
  NatsFaults faults{};
  std::size_t max_payload = std::size_t{1} << 20U;
  int walkers = 40;
  LiveOptions live{.run = {.split_above = 8}, .keep = {.snapshots = 2, .hours = 0}};
  /// From the start of one tick to that of the next, at least.
  Duration pace = std::chrono::milliseconds{100};
  std::size_t expected_workers = 0;
  /// Whether to print what happens.
  bool prints_trace = false;
};

struct ProcessSetup {
  bool is_pinned = false;
  Variant variant{};
  std::string code = "code";
  std::map<std::string, std::string> flags{{"--walkers", "some"}};
  /// What its systems take.
  Duration per_entity{};
  Duration lease = cluster::NodeOptions{}.lease;
  Duration max_outage = cluster::NodeOptions{}.max_outage;
};

/// The moments at which a fault does the most harm.
enum class Activity : std::uint8_t { log_line, cell, term, journal, snapshot };
inline constexpr std::size_t activities = 5;

/// One run of `run_node`.
struct Process {
  bool is_running() const { return !has_crashed && !has_exited; }
  bool stays() const { return is_running() && !is_leaving; }

  ProcessSetup setup;
  SimulatedProcess* clock;
  cluster::NodeOptions options{};
  bool is_leaving = false;
  bool has_crashed = false;
  bool has_exited = false;
  /// The last that it worked in.
  std::uint64_t epoch = 0;
  std::optional<cluster::Outcome> outcome{};
  /// What it failed with.
  std::string error{};
  std::unique_ptr<Clock::Thread> thread{};
};

/// The real cluster code on a simulated clock and NATS server, with a checker of its invariants.
class SimulatedCluster {
 public:
  /// The last tick that a coordinator has finished.
  struct Progress {
    std::uint64_t epoch = 0;
    std::uint64_t tick = 0;
    int workers = 0;
    int workers_wanted = 0;
  };

  explicit SimulatedCluster(ClusterSetup setup);
  SimulatedCluster(const SimulatedCluster&) = delete;
  SimulatedCluster& operator=(const SimulatedCluster&) = delete;
  ~SimulatedCluster();

  Process& start(const ProcessSetup& setup = {});
  /// As by `kill -9`. A thread of the process may call it, and then stops there.
  void crash(Process& process);
  /// As by SIGTERM.
  void drain(Process& process);
  /// The one that holds the log's term, if it is running.
  Process* coordinator();

  /// Returns false if the time runs out first, or an invariant is violated.
  bool await(Duration limit, const std::function<bool()>& holds);
  void await_activity(Activity activity, Duration limit);
  /// Until a tick has run on all processes that stay.
  bool await_all_at_work(Duration limit);
  /// Coordinators end the run so many ticks after the furthest that any has begun.
  void end_after(std::uint64_t ticks) { last_tick_ = furthest_tick_ + ticks; }
  bool has_finished() const;
  bool is_shutting_down() const { return is_shutting_down_; }
  /// Compares with an unbroken run too. Returns the first violation, if any.
  std::optional<std::string> final_violation();

  void note(std::string_view text);
  /// All that was noted, with the times.
  const std::string& trace() const { return trace_; }
  std::uint64_t trace_hash() const { return content_hash(trace_); }
  const Progress& progress() const { return progress_; }

  const ClusterSetup setup;
  SimulatedClock clock;
  SimulatedNats nats;
  InvariantChecker checker;
  std::deque<Process> processes;
  /// Is called on the thread that runs the cell.
  std::function<void(Process&, const Visit&)> on_visit;
  /// Is called on the coordinator's thread, for ticks that are not replayed.
  std::function<void(std::uint64_t tick)> before_tick;

 private:
  void run(Process& process);
  void visit(Process& process, const Visit& visited);
  void signal_activity(Activity activity);
  void log(Process& process, std::string_view text);
  std::optional<cluster::Outcome> coordinate(Process& process, const Game& game,
                                             cluster::Coordinator& coordinator);
  void step(Process& process, LiveWorld& live);

  Random random_;
  Instant began_ = clock.now();
  std::string trace_;
  Progress progress_;
  bool is_shutting_down_ = false;
  std::uint64_t furthest_tick_ = 0;
  std::uint64_t last_tick_ = UINT64_MAX;
  Activity awaited_ = Activity::log_line;
  std::unique_ptr<Clock::Signal> activity_ = clock.make_signal();
};

}  // namespace shardless::simulation
