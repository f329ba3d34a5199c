#include "tool/cluster_world.hpp"
#include "tool/commands.hpp"
#include "tool/text.hpp"

#include <fmt/format.h>

namespace shardless::tool {
namespace {

/// When a process that could end the run was last heard. One that runs only a layer never coordinates.
Instant last_sign_of_life(const cluster::Observer::View& view, Instant at_least) {
  for (const auto& [label, member] : view.members) {
    if (member.first.layer == 0) at_least = std::max(at_least, member.second);
  }
  return at_least;
}

/// A process of the cluster that wakes up later reads it, and exits.
cluster::Term ended_by_force(const cluster::Term& last) {
  return {.epoch = last.epoch + 1,
          .fingerprint = last.fingerprint,
          .outcome = cluster::Outcome{cluster::Outcome::Kind::failure,
                                      "the run was ended by `shardless stop --force`"}};
}

}  // namespace

void stop_cluster(const std::string& address, double wait_seconds, bool forces, const NatsOptions& nats) {
  ClusterWorld world{address, nats};
  ClusterWorld::Reading reading = world.read();
  if (!reading.term.open) return print_line(world.name() + " is not running");

  Clock& clock = system_clock();
  for (const Instant began = clock.now(); reading.term.open; reading = world.read()) {
    if (in_seconds(clock.now() - last_sign_of_life(world.observer().view(), began)) > wait_seconds) {
      if (!forces) {
        throw Error(fmt::format(
            "{}: its cluster has not answered for {:g} s; if that is dead, start the game again to resume "
            "the world, or end the run with --force",
            world.name(), wait_seconds));
      }
      if (world.replace_term(reading, ended_by_force(reading.term)))
        return print_line(fmt::format("ended the run of {}, whose cluster did not answer", world.name()));
    }
    world.observer().request_stop();
    clock.sleep_for(std::chrono::milliseconds{100});
  }
  if (const auto& outcome = reading.term.outcome; outcome && outcome->kind != cluster::Outcome::Kind::success)
    throw Error(fmt::format("{}: the run has ended in an error: {}", world.name(), outcome->problem));
  print_line("stopped " + world.name());
}

}  // namespace shardless::tool
