// Agents meet, infect each other and recover. They slow down in districts with many cases.

#include <shardless/shardless.hpp>

using namespace shardless;

namespace {

constexpr double district_side = 100;

struct Susceptible {};
struct Sick {};
struct Cough {};
struct Recovery {};

struct Bulletin {
  std::map<std::int64_t, std::uint64_t> sick_by_district;
  std::uint64_t peak = 0;
  static void describe(auto& field) {
    field("sick_by_district", &Bulletin::sick_by_district);
    field("peak", &Bulletin::peak);
  }
};

/// 302 is row 3, column 2.
std::int64_t district_of(const Position& position) {
  return (100 * static_cast<std::int64_t>(position.y / district_side)) +
         static_cast<std::int64_t>(position.x / district_side);
}

void settle(Start start, int agents, double side) {
  Random random = start.random();
  for (int agent = 0; agent < agents; ++agent) {
    const Position home{random.uniform(0, side), random.uniform(0, side)};
    if (agent % 1000 == 0) {
      start.send_after(40, start.spawn(home, Sick{}), Recovery{});
    } else {
      start.spawn(home, Susceptible{});
    }
  }
}

void wander(Query<Position> agents, const Bulletin& bulletin) {
  for (auto [agent, position] : agents) {
    const auto district = bulletin.sick_by_district.find(district_of(position));
    const bool wary = district != bulletin.sick_by_district.end() && district->second > 100;
    position += agent.random().direction2() * (wary ? 0.2F : 1.0F);
  }
}

void cough(Query<const Position, Sick> patients, Inbox<Recovery, Sick> recoveries, Tally<Sick> cases) {
  for (auto [patient, position] : patients) {
    cases.add_to(district_of(position));
    if (recoveries.of(patient).empty()) {
      patient.send(Sphere{position, 2}, Cough{});
    } else {
      patient.remove<Sick>();
    }
  }
}

void fall_ill(Query<Susceptible> agents, Inbox<Cough, Susceptible> coughs) {
  for (auto [agent] : agents) {
    const auto exposure = static_cast<double>(coughs.of(agent).size());
    if (exposure == 0 || agent.random().exponential() > 0.05 * exposure) continue;
    agent.remove<Susceptible>();
    agent.add<Sick>();
    agent.send_after(agent.random().between(20, 60), agent.id(), Recovery{});
  }
}

void publish(Background worker, Totals<Sick> cases, Bulletin& bulletin, const Time& time) {
  bulletin.sick_by_district.clear();
  for (const auto& [district, total] : cases) bulletin.sick_by_district[district] = total.count;
  bulletin.peak = std::max(bulletin.peak, cases.all().count);
  if (time.tick > 1 && cases.size() == 0) worker.end_run();
}

void report(const World& world, Result& result) {
  const auto bulletin = world.global<Bulletin>();
  Result districts;
  for (const auto& [district, sick] : bulletin.sick_by_district)
    districts.set(std::to_string(district), sick);
  std::size_t spared = 0;
  world.each<Susceptible>([&](EntityId) { ++spared; });
  result.set("ever_sick", world.size() - spared)
      .set("peak", bulletin.peak)
      .set("sick_by_district", districts);
}

}  // namespace

int main(int argc, char** argv) {
  int agents = 20'000;
  double side = 400;

  Program program{"epidemic", "Agents meet, infect each other and recover."};
  program.option("--agents", agents, "How many agents", {.min = 0, .max = 50'000'000});
  program.option("--side", side, "The side of the town", {.min = 10, .max = 100 * district_side});
  program.on_finish(report);

  return program.run(argc, argv, [&] {
    Game game{{.edges = Edges::wrap, .bounds = {.max = {side, side}}, .reach = 2}};
    game.global<Bulletin>().on_start([&](Start start) { settle(start, agents, side); });
    game.message<Cough>({.needs_reader = false});
    game.system<cough>().system<fall_ill>().system<wander>().background<publish>();
    return game;
  });
}
