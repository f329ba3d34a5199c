#include "brute_force.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace shardless::random_game {
namespace {

struct Witness {
  std::uint64_t tick = 0;
  double radius = 0;
  std::vector<Sighting> within;
  std::vector<Sighting> seen;
  /// Whether `sum`, `size`, `find` and `nearest` agreed with the loops.
  bool consistent = true;

  static void describe(auto& field) {
    field("tick", &Witness::tick);
    field("radius", &Witness::radius);
    field("within", &Witness::within);
    field("seen", &Witness::seen);
    field("consistent", &Witness::consistent);
  }
};

std::vector<Sighting> list(const auto& neighbours) {
  std::vector<Sighting> sightings;
  for (auto [id, offset, mind] : neighbours) {
    Sighting& sighting = sightings.emplace_back(Sighting{id, {}, mind.memory});
    for (int axis = 0; axis < offset.length(); ++axis) sighting.offset[axis] = offset[axis];
  }
  return sightings;
}

/// It tries some neighbours, and their companions, which are often just out of sight.
bool finds_what_it_sees(const auto& near, const Entity& entity) {
  const auto seen = near.seen_by(entity);
  const auto agrees = [&](EntityId id) { return near.find(entity, id) == seen.find(id); };
  const std::size_t step = 1 + (seen.size() / 4);
  std::size_t index = 0;
  for (auto [id, offset, mind] : seen) {
    if (index++ % step == 0 && !(near.find(entity, id) && agrees(id) && agrees(mind.companion))) return false;
  }
  return true;
}

bool finds_the_nearest(const auto& near, const Entity& entity, double radius,
                       const std::vector<Sighting>& within) {
  const auto squared = [](const Sighting& sighting) { return dot(sighting.offset, sighting.offset); };
  const std::vector<Sighting> nearest = list(near.nearest(entity, radius, 4));
  std::vector<Sighting> sorted = within;
  std::ranges::sort(sorted, {}, squared);
  sorted.resize(std::min<std::size_t>(sorted.size(), 4));
  const auto first = near.nearest(entity, radius);
  return std::ranges::equal(nearest, sorted, {}, squared, squared) &&
         (first ? std::get<EntityId>(*first) : EntityId{}) ==
             (nearest.empty() ? EntityId{} : nearest.front().id);
}

template <int Dimensions>
void witness(Query<With<Mind>> minds, NearIn<Dimensions, const Mind> near, const Time& time, double reach) {
  for (auto [entity] : minds) {
    // A radius that all share is searched for many at once.
    const std::int64_t quarters =
        time.tick % 2 == 0 ? entity.random().between(0, 4) : 4 - static_cast<int>(time.tick / 2);
    const double radius = reach * static_cast<double>(quarters) / 4;
    const auto within = near.within(entity, radius);
    std::uint64_t rest = within.sum([](auto /*offset*/, const Mind& other) { return other.memory; });
    Witness witness{time.tick, radius, list(within), list(near.seen_by(entity))};
    for (const Sighting& sighting : witness.within) rest -= sighting.memory;
    witness.consistent = rest == 0 && within.size() == witness.within.size() &&
                         !near.find(entity, entity.id()) && finds_what_it_sees(near, entity) &&
                         finds_the_nearest(near, entity, radius, witness.within);
    entity.add(std::move(witness));
  }
}

template <int Dimensions>
void add_system(Game& game, double reach) {
  game.system("witness", [reach](Query<With<Mind>> minds, NearIn<Dimensions, const Mind> near,
                                 const Time& time) { witness(minds, near, time, reach); });
}

}  // namespace

void add_witnesses(Game& game, const Recipe& recipe) {
  game.component<Witness>();
  (recipe.world.dimensions == 2 ? add_system<2> : add_system<3>)(game, recipe.world.reach);
}

BruteForce::BruteForce(const Recipe& recipe, const World& world) : recipe_(&recipe) {
  world.each<const Position, const Mind, Optional<const Reach>, Optional<Beacon>, Optional<const InSpace>>(
      [&](EntityId id, const Position& position, const Mind& mind, const Reach* box, const Beacon* beacon,
          const InSpace* in_space) {
        const double reach = std::max(recipe.world.reach, beacon != nullptr ? recipe.beacon_reach() : 0);
        bodies_[id] = {position, box != nullptr ? *box : Reach::of(static_cast<float>(reach)), mind.memory,
                       in_space != nullptr ? in_space->space : EntityId{}};
      });
}

DVec3 BruteForce::offset_between(const Body& from, const Body& to) const {
  const WorldOptions& world = recipe_->world;
  DVec3 offset{0};
  for (int axis = 0; axis < world.dimensions; ++axis) {
    offset[axis] = to.position[axis] - from.position[axis];
    const double side = world.bounds.max[axis] - world.bounds.min[axis];
    if (world.edges == Edges::wrap && side > 0) offset[axis] -= side * std::round(offset[axis] / side);
  }
  return offset;
}

std::string BruteForce::check_list(EntityId witness, const std::vector<Sighting>& found,
                                   std::optional<double> radius) {
  const auto self = bodies_.find(witness);
  if (self == bodies_.end()) return found.empty() ? "" : "it has no position, but has neighbours";
  // Offsets are floats. On the lattice they are exact, and so is the result on an edge.
  const double tolerance = recipe_->on_lattice ? 0 : 1e-5 * recipe_->widest_box();
  std::size_t matched = 0;
  for (const auto& [id, body] : bodies_) {
    if (id == witness || body.space != self->second.space) continue;
    const DVec3 offset = offset_between(self->second, body);
    double outside = radius ? length(offset) - *radius : -HUGE_VAL;
    for (int axis = 0; axis < recipe_->world.dimensions; ++axis) {
      outside = std::max({outside, body.box.min[axis] + offset[axis], -offset[axis] - body.box.max[axis]});
    }
    if (outside > tolerance) continue;
    const auto sighting = std::ranges::find(found, id, &Sighting::id);
    if (sighting == found.end()) {
      if (outside <= -tolerance) return fmt::format("{} is missing, {} inside", to_string(id), -outside);
      continue;
    }
    ++matched;
    if (distance(DVec3{sighting->offset}, offset) > tolerance) return to_string(id) + " has a wrong offset";
    if (sighting->memory != body.memory) return to_string(id) + " is not as at the start of the tick";
  }
  sightings_checked_ += matched;
  return matched == found.size() ? ""
                                 : fmt::format("{} found, but only {} are in sight", found.size(), matched);
}

std::string BruteForce::check(const World& world) {
  std::string mistake;
  world.each<const Witness>([&](EntityId id, const Witness& witness) {
    if (witness.tick != world.tick() || !mistake.empty()) return;
    const auto note = [&](std::string_view query, const std::string& problem) {
      if (!problem.empty())
        mistake = fmt::format("tick {}, {} {}: {}", witness.tick, query, to_string(id), problem);
    };
    note("within", check_list(id, witness.within, witness.radius));
    note("seen_by", check_list(id, witness.seen, std::nullopt));
    note("sum, size, find or nearest of", witness.consistent ? "" : "it disagrees with the loop");
  });
  return mistake;
}

}  // namespace shardless::random_game
