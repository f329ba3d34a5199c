// Lennard-Jones particles in a wrapping box, from a LAMMPS data file.

#include <shardless/shardless.hpp>

#include <fmt/format.h>

#include "data_file.hpp"

using namespace shardless;
using melt::Sample;

namespace {

/// The velocity is half a step behind the position, so that one pass over the neighbours serves both halves
/// of a velocity Verlet step.
struct Particle {
  DVec3 velocity{};
  double mass = 1;

  static void describe(auto& field) {
    field("velocity", &Particle::velocity);
    field("mass", &Particle::mass);
  }
};

using Neighbourhood = Neighbours<3>;

struct LennardJones {
  double epsilon;
  float sigma_squared;
  double cutoff;

  DVec3 force(const Neighbourhood& others) const {
    const Vec3 pull = others.sum([scale = sigma_squared](Vec3 offset) {
      const float square = scale / dot(offset, offset);
      const float sixth = square * square * square;
      return offset * (square * sixth * (0.5F - sixth));
    });
    return DVec3{pull} * (48 * epsilon / sigma_squared);
  }

  /// One atom's half of each pair's energy.
  double energy(const Neighbourhood& others) const {
    return 2 * epsilon * others.sum([scale = sigma_squared](Vec3 offset) {
      const double square = scale / dot(DVec3{offset}, DVec3{offset});
      const double sixth = square * square * square;
      return sixth * (sixth - 1);
    });
  }
};

Game make_box(const Box& box, double cutoff, std::vector<std::pair<Position, Particle>> atoms) {
  Game game{{.dimensions = 3, .edges = Edges::wrap, .bounds = box, .reach = cutoff}};
  game.on_start([atoms = std::move(atoms)](Start start) {
    for (const auto& [position, particle] : atoms) start.spawn(position, particle);
  });
  return game;
}

Game make_melt(const Sample& sample, const LennardJones& pairs, double step) {
  std::vector<std::pair<Position, Particle>> atoms;
  atoms.reserve(sample.atoms.size());
  for (const auto& [position, velocity, mass] : sample.atoms) atoms.push_back({position, {velocity, mass}});
  Game game = make_box(sample.box, pairs.cutoff, std::move(atoms));
  game.system("kick", [=](Query<Particle> particles, Near3<> near, const Time& time) {
    const double duration = time.tick == 1 ? step / 2 : step;
    particles.parallel_each([&](Entity atom, Particle& particle) {
      particle.velocity += pairs.force(near.within(atom, pairs.cutoff)) * (duration / particle.mass);
    });
  });
  return game.system("drift", [=](Query<Position, const Particle> particles) {
    for (auto [atom, position, particle] : particles) position += particle.velocity * step;
  });
}

enum class Energy : std::uint8_t { potential, kinetic };

/// A system sees its neighbours as they were at the start of a tick, so the energy at the end of the last one
/// takes a further tick, in a copy of the world where nothing moves.
Totals<Energy> measure(const World& world, const Box& box, const LennardJones& pairs, double step) {
  std::vector<std::pair<Position, Particle>> atoms;
  for (const EntityId id : world.entities())
    atoms.emplace_back(*world.get<Position>(id), *world.get<Particle>(id));
  Game game = make_box(box, pairs.cutoff, std::move(atoms));
  const double lag = world.tick() == 0 ? 0 : step / 2;
  game.system("measure", [=](Query<const Particle> particles, Near3<> near, Tally<Energy> energies) {
    for (auto [atom, particle] : particles) {
      const Neighbourhood others = near.within(atom, pairs.cutoff);
      const DVec3 velocity = particle.velocity + (pairs.force(others) * (lag / particle.mass));
      energies.add_to(Energy::potential, pairs.energy(others));
      energies.add_to(Energy::kinetic, particle.mass * dot(velocity, velocity) / 2);
    }
  });
  World still{game, world.options()};
  still.step();
  return still.totals<Energy>();
}

void check_room(const Box& box, double cutoff) {
  for (int axis = 0; axis < 3; ++axis) {
    const double side = box.max[axis] - box.min[axis];
    if (side > 2 * cutoff) continue;
    throw InputError(fmt::format("the box is {} long in {}, which must be more than twice the cutoff of {}",
                                 side, "xyz"[axis], cutoff));
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::string file;
  double cutoff = 2.5;
  double step = 0.005;
  Box box;
  LennardJones pairs{};

  Program program{"melt", "Lennard-Jones particles in a wrapping box, from a LAMMPS data file."};
  program.argument("FILE", file, "A LAMMPS data file of atom style atomic");
  program.option("--cutoff", cutoff, "How far the force reaches, unless the file says",
                 {.min = min_reach, .max = melt::max_length});
  program.option("--step", step, "The time that one tick stands for", {.min = 0, .max = 1e6});
  program.on_finish([&](const World& world, Result& result) {
    const Totals<Energy> energies = measure(world, box, pairs, step);
    result.set("potential_energy", energies[Energy::potential].mean());
    result.set("kinetic_energy", energies[Energy::kinetic].mean());
  });

  return program.run(argc, argv, [&] {
    const Sample sample = melt::read_data_file(file);
    const auto& [epsilon, sigma, own_cutoff] = sample.pairs;
    box = sample.box;
    pairs = {epsilon, static_cast<float>(sigma * sigma), own_cutoff.value_or(cutoff)};
    check_room(box, pairs.cutoff);
    return make_melt(sample, pairs, step);
  });
}
