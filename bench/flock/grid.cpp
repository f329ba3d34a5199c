#include "baseline.hpp"

namespace baseline {
namespace {

/// Buckets as wide as a bird sees, with a rim of them around the square for the mirror images.
class Grid {
 public:
  explicit Grid(float side)
      : side_(side), width_(static_cast<int>(side / sight) + 3), buckets_(width_ * width_) {}

  std::uint64_t operator()(entt::registry& registry) {
    const auto birds = registry.view<Place, Velocity>();
    for (auto& bucket : buckets_) bucket.clear();
    birds.each([&](entt::entity bird, const Place& place, const Velocity& velocity) {
      insert({place.value, velocity.value, bird});
      each_mirror(place.value, side_, [&](Vec2 mirror) { insert({mirror, velocity.value, entt::null}); });
    });

    // Bucket by bucket, which keeps the neighbours in the cache.
    std::uint64_t neighbours = 0;
    for (const auto& bucket : buckets_) {
      for (const Entry& entry : bucket) {
        if (entry.bird == entt::null) continue;
        const Steering steering = look_around(entry, &bucket);
        steering.apply(birds.get<Place>(entry.bird), birds.get<Velocity>(entry.bird), side_);
        neighbours += steering.neighbours;
      }
    }
    return neighbours;
  }

 private:
  struct Entry {
    Vec2 place;
    Vec2 velocity;
    /// Null for a mirror image.
    entt::entity bird;
  };

  void insert(const Entry& entry) {
    const glm::ivec2 at{entry.place / sight + 1.0F};
    buckets_[at.y * width_ + at.x].push_back(entry);
  }

  Steering look_around(const Entry& self, const std::vector<Entry>* home) const {
    Steering steering;
    for (int row = -1; row <= 1; ++row) {
      for (int column = -1; column <= 1; ++column) {
        for (const Entry& other : home[row * width_ + column]) {
          const Vec2 offset = other.place - self.place;
          if (dot(offset, offset) <= sight * sight && &other != &self) steering.add(offset, other.velocity);
        }
      }
    }
    return steering;
  }

  float side_;
  int width_;
  std::vector<std::vector<Entry>> buckets_;
};

}  // namespace

Tick grid_tick(float side) { return Grid{side}; }

}  // namespace baseline
