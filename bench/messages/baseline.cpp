// Area messages filtered with Boost's R-tree, which is packed anew in each tick since everything moves. A hit
// is applied at once, so unlike the engine this builds no inboxes and keeps no order.

#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <boost/geometry/algorithms/covered_by.hpp>
#include <boost/geometry/algorithms/disjoint.hpp>
#include <boost/geometry/geometries/box.hpp>
#include <boost/geometry/geometries/point.hpp>
#include <boost/geometry/index/rtree.hpp>
#include <boost/geometry/strategies/strategies.hpp>
#include <boost/iterator/function_output_iterator.hpp>

#include <chrono>

#include "workload.hpp"

using namespace workload;
using shardless::Position;

namespace {

namespace geometry = boost::geometry;
using Point = geometry::model::point<double, 2, geometry::cs::cartesian>;
/// An entity, or the centre of a message, and the entity's number.
using Item = std::pair<Point, std::uint32_t>;

/// Calls `hit(searcher, indexed)` for each pair within the radius. All areas have one size, so a tree of
/// their centres serves as the tree of messages.
void join(const std::vector<Item>& indexed, const std::vector<Item>& searchers, const auto& hit) {
  const geometry::index::rtree<Item, geometry::index::linear<32>> tree{indexed};
  for (const Item& searcher : searchers) {
    const double x = searcher.first.get<0>();
    const double y = searcher.first.get<1>();
    const geometry::model::box<Point> around{{x - radius, y - radius}, {x + radius, y + radius}};
    tree.query(geometry::index::intersects(around),
               boost::make_function_output_iterator([&](const Item& found) {
                 const shardless::DVec2 offset{found.first.get<0>() - x, found.first.get<1>() - y};
                 if (dot(offset, offset) <= radius * radius) hit(searcher.second, found.second);
               }));
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view tree_of = argc == 4 ? argv[1] : "";
  std::uint32_t count = 0;
  std::uint32_t ticks = 0;
  const bool parsed = (tree_of == "entities" || tree_of == "messages") && absl::SimpleAtoi(argv[2], &count) &&
                      absl::SimpleAtoi(argv[3], &ticks);
  if (!(parsed && count >= 1 && count <= 10'000'000 && ticks >= 1)) {
    fmt::print(stderr,
               "usage: messages_baseline entities|messages ENTITIES TICKS (1 to 10000000 entities)\n");
    return 2;
  }

  std::vector<std::pair<Position, Walker>> walkers;
  populate(count, [&](Position position, Walker walker) { walkers.emplace_back(position, walker); });
  std::vector<Received> received(count);
  std::vector<Item> entities;
  std::vector<Item> messages;

  const auto started = std::chrono::steady_clock::now();
  for (std::uint64_t tick = 1; tick <= ticks; ++tick) {
    if (tree_of == "entities") {
      join(entities, messages,
           [&](std::uint32_t sender, std::uint32_t entity) { received[entity].add(sender); });
    } else {
      join(messages, entities,
           [&](std::uint32_t entity, std::uint32_t sender) { received[entity].add(sender); });
    }
    entities.clear();
    messages.clear();
    for (auto& [position, walker] : walkers) {
      position += walker.step;
      entities.emplace_back(Point{position.x, position.y}, walker.number);
      if (walker.sends_in(tick)) messages.push_back(entities.back());
    }
  }
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - started;

  Summary summary;
  for (const auto& [position, walker] : walkers) summary.add(walker, received[walker.number]);
  fmt::print("{{\"ms_per_tick\": {}, \"result\": {{\"deliveries\": {}, \"checksum\": {}}}}}\n",
             took.count() / ticks, summary.deliveries, summary.checksum);
}
