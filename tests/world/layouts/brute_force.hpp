#pragma once

#include "random_game.hpp"

namespace shardless::random_game {

struct Sighting {
  EntityId id{};
  Vec3 offset{};
  std::uint64_t memory = 0;

  static void describe(auto& field) {
    field("id", &Sighting::id);
    field("offset", &Sighting::offset);
    field("memory", &Sighting::memory);
  }
};

/// Makes every mind write down what its neighbour queries return.
void add_witnesses(Game& game, const Recipe& recipe);

/// Checks one tick's neighbour queries by comparing every pair of entities.
class BruteForce {
 public:
  /// Takes the state at the start of the tick.
  BruteForce(const Recipe& recipe, const World& world);

  /// Call after the tick. Returns the first mistake, or an empty string.
  std::string check(const World& world);

  std::size_t sightings_checked() const { return sightings_checked_; }

 private:
  struct Body {
    Position position;
    Reach box;
    std::uint64_t memory;
    EntityId space;
  };

  DVec3 offset_between(const Body& from, const Body& to) const;
  std::string check_list(EntityId witness, const std::vector<Sighting>& found, std::optional<double> radius);

  const Recipe* recipe_;
  std::map<EntityId, Body> bodies_;
  std::size_t sightings_checked_ = 0;
};

}  // namespace shardless::random_game
