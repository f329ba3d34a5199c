#include "tool/cluster_world.hpp"
#include "tool/commands.hpp"
#include "tool/json_writing.hpp"
#include "tool/text.hpp"

#include <fmt/format.h>

namespace shardless::tool {
namespace {

using cluster::Observer;

struct ProcessStatus {
  std::string label;
  std::string role;
  std::string state;
};

struct ClusterStatus {
  std::string state;
  std::uint64_t epoch = 0;
  /// Only while the world runs.
  std::optional<cluster::Announcement> running{};
  /// Why the last run failed, if it did.
  std::string problem{};
  std::vector<ProcessStatus> processes{};
};

bool is_assigned(const cluster::Presence& presence, const cluster::Announcement& announcement) {
  return presence.id == announcement.coordinator || presence.assigned_epoch == announcement.epoch;
}

bool has_all_workers(const Observer::View& view) {
  const auto& latest = view.announcement;
  return latest && std::ranges::count_if(view.members, [&](const auto& member) {
                     return is_assigned(member.second.first, *latest);
                   }) >= latest->workers;
}

/// Listens until every process has had time to report, which is so once one has reported three times.
Observer::View listen_to(const Observer& observer, double wait_seconds) {
  Clock& clock = system_clock();
  std::map<std::string, std::set<Instant>> times;
  bool all_have_reported = false;
  for (const Instant deadline = clock.now() + from_seconds(wait_seconds);;
       clock.sleep_for(std::chrono::milliseconds{10})) {
    Observer::View view = observer.view();
    for (const auto& [label, member] : view.members) {
      if (all_have_reported) break;
      times[label].insert(member.second);
      all_have_reported = times[label].size() == 3;
    }
    if ((all_have_reported && has_all_workers(view)) || clock.now() >= deadline) return view;
  }
}

ProcessStatus status_of(const cluster::Presence& presence, const cluster::Term& term,
                        const std::optional<cluster::Announcement>& latest) {
  ProcessStatus process{printable(presence.label), "worker", "waiting"};
  if (presence.layer != 0) process.role = fmt::format("layer {}", presence.layer);
  if (latest && presence.id == latest->coordinator) process.role = "coordinator";
  if (latest && latest->workers != 0 && is_assigned(presence, *latest)) process.state = "working";
  if (presence.is_gateway) process.role = "gateway";
  if (presence.is_gateway && latest && presence.heard_epoch == latest->epoch) process.state = "working";
  if (latest && presence.fingerprint != term.fingerprint.hash()) process.state = "refused";
  if (presence.leaving) process.state = "leaving";
  return process;
}

ClusterStatus read_status(ClusterWorld& world, double wait_seconds) {
  // A world that is not there is refused without a wait.
  world.read();
  const Observer::View view = listen_to(world.observer(), wait_seconds);
  const cluster::Term term = world.read().term;
  const auto latest = term.open ? view.announcement : std::nullopt;

  ClusterStatus status{.state = term.open ? "silent" : "stopped",
                       .epoch = latest ? latest->epoch : term.epoch};
  if (latest) status.state = latest->started ? "running" : "starting";
  if (latest && latest->started) status.running = latest;
  if (term.outcome) status.problem = printable(term.outcome->problem);
  for (const auto& [label, member] : view.members)
    status.processes.push_back(status_of(member.first, term, latest));
  return status;
}

void print_status_as_text(const std::string& name, const ClusterStatus& status) {
  print_line(fmt::format("{} is {}, in epoch {}", name, status.state, status.epoch));
  if (const auto& running = status.running) {
    print_line(fmt::format("tick {}, on {}; it wants {}", running->tick,
                           counted(static_cast<std::uint64_t>(running->workers), "worker"),
                           running->workers_wanted));
  }
  if (status.state == "silent") print_line("its run has not ended, but no coordinator answers");
  if (!status.problem.empty()) print_line("its last run failed: " + status.problem);
  for (const auto& [label, role, state] : status.processes)
    print_line(fmt::format("  {}: {}, {}", label, role, state));
}

void print_status_as_json(const ClusterStatus& status) {
  const auto& running = status.running;
  JsonWriter out;
  out.begin_object(line_per_member).key("state").string(status.state);
  write_value(out.key("epoch"), status.epoch);
  write_value(out.key("tick"), running ? std::optional{running->tick} : std::nullopt);
  write_value(out.key("workers"), running ? running->workers : 0);
  write_value(out.key("workers_wanted"), running ? std::optional{running->workers_wanted} : std::nullopt);
  write_value(out.key("problem"), status.problem.empty() ? std::nullopt : std::optional{status.problem});
  out.key("processes").begin_array(line_per_member);
  for (const auto& [label, role, state] : status.processes)
    out.begin_object()
        .key("label")
        .string(label)
        .key("role")
        .string(role)
        .key("state")
        .string(state)
        .end_object();
  print(out.end_array().end_object().take() + '\n');
}

}  // namespace

void show_status(const std::string& address, double wait_seconds, bool as_json, const NatsOptions& nats) {
  ClusterWorld world{address, nats};
  const ClusterStatus status = read_status(world, wait_seconds);
  as_json ? print_status_as_json(status) : print_status_as_text(world.name(), status);
}

}  // namespace shardless::tool
