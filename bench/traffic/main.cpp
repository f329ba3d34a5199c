// Runs a cluster's own code on one thread for each worker, and counts what the workers send in a tick.

#include <shardless/shardless.hpp>

#include <fmt/format.h>

#include <cmath>
#include <thread>

#include "cluster/coordinator/cluster_backend.hpp"
#include "cluster/follower.hpp"
#include "traffic/counting_wire.hpp"

using namespace shardless;

namespace {

/// Loads are told in every 8th tick and cells are moved in every 16th, so these are whole cycles.
constexpr int settling_ticks = 16;
constexpr int counted_ticks = 16;
constexpr double sight = 5;

struct Velocity {
  Vec2 value{};
  static void describe(auto& field) { field("value", &Velocity::value); }
};

struct Sightings {
  double total = 0;
  static void describe(auto& field) { field("total", &Sightings::total); }
};

struct Call {
  Vec2 heading{};
  static void describe(auto& field) { field("heading", &Call::heading); }
};

/// It reads what a bird of the flock reads, but keeps its course, so that the density stays even.
void look(Query<const Velocity> birds, Near<const Velocity> near, Tally<Sightings> sightings) {
  for (auto [bird, velocity] : birds) sightings.add(static_cast<double>(near.within(bird, sight).size()));
}

void fly(Query<Position, const Velocity> birds) {
  for (auto [bird, position, velocity] : birds) position += velocity.value;
}

void add_up(Totals<Sightings> last_tick, Sightings& sightings) { sightings.total += last_tick.all().sum; }

void listen(Inbox<Call, Velocity> calls) {
  for (auto [call, bird, velocity] : calls) velocity.value = call->heading;
}

Game make_game(long birds, bool hears_messages) {
  const double side = std::sqrt(2.0 * static_cast<double>(birds));
  Game game{{.edges = Edges::wrap, .bounds = {.max = {side, side}}, .reach = sight}};
  game.on_start([=](Start start) {
    Random random = start.random();
    for (long bird = 0; bird < birds; ++bird) {
      const Position place{random.uniform(0, side), random.uniform(0, side)};
      start.spawn(place, Velocity{random.direction2()});
    }
  });
  game.system<look>().system<fly>().global<Sightings>().background<add_up>();
  if (hears_messages) game.system<listen>();
  return game;
}

/// With it, cells are placed by their entities and not by time, so every run counts the same.
class StoppedClock final : public Clock {
 public:
  Instant now() const override { return {}; }
  std::unique_ptr<Signal> make_signal() override { return system_clock().make_signal(); }
  std::unique_ptr<Thread> start(std::function<void()> body) override {
    return system_clock().start(std::move(body));
  }
};

void count_ticks(World& world, bench::CountingNetwork& network) {
  world.step(settling_ticks);
  network.take_counts();
  TickStatistics sum;
  for (int tick = 0; tick < counted_ticks; ++tick) {
    world.step();
    for (const auto field :
         {&TickStatistics::batches, &TickStatistics::batch_bytes, &TickStatistics::note_bytes})
      sum.*field += world.statistics().*field;
  }
  bench::Counts counts = network.take_counts();
  bench::Count all;
  for (const auto& [lane, count] : counts.by_lane)
    all = {all.messages + count.messages, all.bytes + count.bytes};

  const auto each = [&](auto total) {
    return static_cast<double>(total) / counted_ticks / world.options().workers;
  };
  fmt::print(R"({{"batches": {}, "batch_bytes": {}, "note_bytes": {}, "report_bytes": {}, "messages": {}, )"
             R"("bytes": {}, "other_bytes": {}, "coordinator_messages": {}, "cells": {}}})"
             "\n",
             each(sum.batches), each(sum.batch_bytes), each(sum.note_bytes),
             each(counts.by_lane[cluster::replies_lane].bytes), each(all.messages), each(all.bytes),
             each(all.bytes) - each(sum.batch_bytes), counts.to_coordinator.messages / counted_ticks,
             world.statistics().cells);
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments{argv + 1, argv + argc};
  const auto number = [&](std::size_t index) {
    return arguments.size() == 3 ? std::strtol(arguments[index].c_str(), nullptr, 10) : 0;
  };
  if (number(0) < 1 || number(0) > max_workers || number(1) < 100 || number(1) > 1'000'000 ||
      (arguments[2] != "deaf" && arguments[2] != "hearing")) {
    fmt::print(stderr,
               "usage: bench_traffic WORKERS BIRDS_EACH deaf|hearing, with 1 to 1024 and 100 to 1000000\n");
    return 2;
  }
  const auto workers = static_cast<WorkerIndex>(number(0));
  const Game game = make_game(number(0) * number(1), arguments[2] == "hearing");
  constexpr RunOptions options{.threads = 1};

  StoppedClock clock;
  bench::CountingNetwork network{workers};
  std::vector<std::jthread> others;
  for (WorkerIndex worker = 1; worker < workers; ++worker) {
    others.emplace_back([&, worker] {
      cluster::WireLink link{network.wire(worker)};
      std::uint64_t begun_tick = 0;
      cluster::follow(game, link, {&clock, &link}, options, nullptr, nullptr, begun_tick);
    });
  }
  cluster::WireLink link{network.wire(0)};
  World world = cluster::ClusterBackend{link, {&clock, &link}}.start(game, options);
  count_ticks(world, network);
  for (WorkerIndex worker = 1; worker < workers; ++worker) network.wire(worker).hang_up();
}
