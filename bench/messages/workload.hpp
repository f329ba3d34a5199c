#pragma once

#include <shardless/core/position.hpp>
#include <shardless/core/random.hpp>

#include <cmath>

/// What the engine and the baselines both run, so that they deliver exactly the same.
namespace workload {

/// One entity in this many sends an area message in each tick.
inline constexpr std::uint32_t entities_per_sender = 10;
/// Holds about 39 entities.
inline constexpr double radius = 5;

struct Walker {
  std::uint32_t number = 0;
  shardless::Vec2 step{};

  bool sends_in(std::uint64_t tick) const { return (number + tick) % entities_per_sender == 0; }

  static void describe(auto& field) {
    field("number", &Walker::number);
    field("step", &Walker::step);
  }
};

struct Received {
  std::uint32_t count = 0;
  /// The sum of the senders' numbers.
  std::uint32_t senders = 0;

  void add(std::uint32_t sender) {
    ++count;
    senders += sender;
  }

  static void describe(auto& field) {
    field("count", &Received::count);
    field("senders", &Received::senders);
  }
};

struct Summary {
  std::uint64_t deliveries = 0;
  /// Depends on who got what from whom.
  std::uint32_t checksum = 0;

  void add(const Walker& walker, const Received& received) {
    deliveries += received.count;
    checksum += static_cast<std::uint32_t>(shardless::combine(walker.number, received.senders));
  }
};

/// Calls `place(position, walker)` for each entity, with one for every two square units.
void populate(std::uint32_t entities, const auto& place) {
  const double side = std::sqrt(2.0 * entities);
  shardless::Random random{1};
  for (std::uint32_t number = 0; number < entities; ++number) {
    const shardless::Position position{random.uniform(0, side), random.uniform(0, side)};
    place(position, Walker{number, random.direction2() * 0.1F});
  }
}

}  // namespace workload
