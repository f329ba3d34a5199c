// What the inspector reads of a world, against plain loops over all entities.

#include "world/query/scan.hpp"
#include "world/query/lookup.hpp"
#include "world/query/world_query.hpp"
#include "world/support.hpp"

namespace shardless::test {
namespace {

constexpr double cloud_side = 400;

World cloud(int dimensions, Edges edges, const RunOptions& options) {
  const Box bounds{.max = {cloud_side, cloud_side, dimensions == 3 ? cloud_side : 0}};
  Game game{{.dimensions = dimensions, .edges = edges, .bounds = edges == Edges::open ? Box{} : bounds}};
  game.component<Red>().on_start([](Start start) {
    Random random = start.random();
    for (int number = 0; number < 600; ++number) {
      const Position at{random.uniform(0, cloud_side), random.uniform(0, cloud_side),
                        random.uniform(0, cloud_side)};
      number % 3 == 0 ? start.spawn(at, Count{number}, Red{}) : start.spawn(at, Count{number});
    }
    start.spawn(Count{-1});
  });
  game.system("drift", [](Query<Position, const Count> all) {
    all.each([](Entity, Position& at, const Count&) { at.x += 3; });
  });
  World world{game, options};
  world.step(4);
  return world;
}

TypeIndex red_of(const World& world) { return plan_of(world).components.find("Red").value(); }

Scan random_scan(Random& random, const World& world) {
  const auto plane = std::array<std::array<int, 2>, 3>{{{0, 1}, {0, 2}, {1, 2}}}.at(
      static_cast<std::size_t>(random.uniform(0, 3)));
  Scan scan{
      .across = plane[0], .up = plane[1], .columns = 7, .rows = 5, .limit = random.chance(0.5) ? 1000U : 20U};
  for (int axis = 0; axis < 3; ++axis) {
    scan.view.min[axis] = random.uniform(-100, cloud_side - 100);
    scan.view.max[axis] = scan.view.min[axis] + random.uniform(50, 500);
  }
  if (random.chance(0.3)) scan.component = red_of(world);
  return scan;
}

void expect_scan_is_exact(const World& world, const Scan& scan, int& binned) {
  std::vector<EntityId> ids;
  std::vector<std::uint32_t> bins(scan.columns * scan.rows);
  world.each<const Position>([&](EntityId id, const Position& at) {
    for (int axis = 0; axis < 3; ++axis) {
      if (at[axis] < scan.view.min[axis] || at[axis] > scan.view.max[axis]) return;
    }
    if (scan.component && !world.get<Red>(id)) return;
    const auto bin = [&](int axis, std::uint32_t count) {
      return static_cast<std::size_t>((at[axis] - scan.view.min[axis]) /
                                      (scan.view.max[axis] - scan.view.min[axis]) * count);
    };
    ids.push_back(id);
    ++bins.at((bin(scan.up, scan.rows) * scan.columns) + bin(scan.across, scan.columns));
  });

  const ScanResult found = scan_world(world, scan);
  ASSERT_EQ(found.count, ids.size());
  ASSERT_EQ(found.bins.has_value(), ids.size() > scan.limit);
  binned += found.bins ? 1 : 0;
  std::vector<EntityId> listed;
  for (const MapPoints& dots : found.entities) listed.insert(listed.end(), dots.ids.begin(), dots.ids.end());
  std::ranges::sort(listed);
  std::ranges::sort(ids);
  EXPECT_EQ(listed, found.bins ? std::vector<EntityId>{} : ids);
  EXPECT_EQ(found.bins ? found.bins->counts : bins, bins);
}

TEST(Scans, ListOrCountExactlyWhatIsInView) {
  Random random{5};
  int binned = 0;
  for (const int dimensions : {2, 3}) {
    for (const Edges edges : {Edges::open, Edges::wrap}) {
      for (const RunOptions& options :
           {one_cell, four_workers, RunOptions{.threads = 2, .split_above = 30}}) {
        const World world = cloud(dimensions, edges, options);
        for (int round = 0; round < 15; ++round)
          expect_scan_is_exact(world, random_scan(random, world), binned);
      }
    }
  }
  EXPECT_GT(binned, 20);
}

TEST(Lookups, PageThroughAllIdsOfAComponentAndFindEachEntity) {
  on_each_layout([](RunOptions options) {
    const World world = cloud(2, Edges::clamp, options);
    std::vector<EntityId> paged;
    for (IdSearch search{red_of(world), {}, 70}; paged.size() < 200; search.after = paged.back()) {
      const FoundIds found = search_ids(world, search);
      ASSERT_EQ(found.count, 200);
      ASSERT_FALSE(found.ids.empty());
      paged.insert(paged.end(), found.ids.begin(), found.ids.end());
    }
    EXPECT_EQ(paged, ids_of<const Red>(world));
    for (const EntityId id : world.entities()) {
      const FoundEntity found = look_up(world, id).value();
      const auto position = world.get<Position>(id);
      ASSERT_EQ(found.cell.key.has_value(), position.has_value());
      EXPECT_EQ(found.components.begin()->second, position ? encode(*position) : encode(Count{-1}));
    }
    EXPECT_FALSE(look_up(world, EntityId{1}));
  });
}

}  // namespace
}  // namespace shardless::test
