#include <boost/geometry/algorithms/covered_by.hpp>
#include <boost/geometry/geometries/box.hpp>
#include <boost/geometry/geometries/point.hpp>
#include <boost/geometry/index/rtree.hpp>
#include <boost/geometry/strategies/strategies.hpp>
#include <boost/iterator/function_output_iterator.hpp>

#include "baseline.hpp"

namespace baseline {
namespace {

namespace geometry = boost::geometry;
using Point = geometry::model::point<float, 2, geometry::cs::cartesian>;

struct Seen {
  entt::entity bird;
  Vec2 velocity;
};
using Entry = std::pair<Point, Seen>;

Point point(Vec2 place) { return {place.x, place.y}; }

std::uint64_t tick(entt::registry& registry, float side) {
  const auto birds = registry.view<Place, Velocity>();
  std::vector<Entry> entries;
  birds.each([&](entt::entity bird, const Place& place, const Velocity& velocity) {
    const auto enter = [&](Vec2 at) { entries.emplace_back(point(at), Seen{bird, velocity.value}); };
    enter(place.value);
    each_mirror(place.value, side, enter);
  });
  // Packing a new tree is much quicker than moving every entry of the old one.
  const geometry::index::rtree<Entry, geometry::index::linear<16>> tree{entries};

  std::uint64_t neighbours = 0;
  birds.each([&](entt::entity bird, Place& place, Velocity& velocity) {
    Steering steering;
    const auto consider = [&](const Entry& other) {
      const Vec2 offset = Vec2{other.first.get<0>(), other.first.get<1>()} - place.value;
      if (dot(offset, offset) <= sight * sight && other.second.bird != bird)
        steering.add(offset, other.second.velocity);
    };
    const geometry::model::box<Point> view{point(place.value - sight), point(place.value + sight)};
    tree.query(geometry::index::intersects(view), boost::make_function_output_iterator(std::ref(consider)));
    steering.apply(place, velocity, side);
    neighbours += steering.neighbours;
  });
  return neighbours;
}

}  // namespace

Tick rtree_tick(float side) {
  return [side](entt::registry& birds) { return tick(birds, side); };
}

}  // namespace baseline
