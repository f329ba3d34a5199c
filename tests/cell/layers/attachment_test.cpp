#include <numbers>

#include "cell/phases/attachment.hpp"
#include "world/support.hpp"

namespace shardless::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

struct Vehicle {};

constexpr Position far_west{100, 100};
constexpr Position far_east{900, 900};
constexpr double quarter_turn = std::numbers::pi / 2;

Game attaching_game(Edges edges = Edges::clamp) {
  WorldOptions world = square;
  world.edges = edges;
  world.attachment_reach = 4;
  Game game{world};
  game.component<Vehicle>().component<Red>().component<Count>();
  return game;
}

template <class... Components>
EntityId spawn(World& world, const Components&... components) {
  return world.submit({.bytes = edit::spawn(components...)});
}

void attach(World& world, EntityId child, const Attached& link) {
  world.submit({.bytes = edit::set(child, link)});
}

Position position_of(const World& world, EntityId id) { return world.get<Position>(id).value(); }

std::vector<CellInfo> occupied_cells(const World& world) {
  std::vector<CellInfo> cells = world.cells();
  std::erase_if(cells, [](const CellInfo& cell) { return cell.entities == 0; });
  return cells;
}

void drive(Query<Position, Vehicle> vehicles, const Time& time) {
  for (auto [vehicle, position] : vehicles) {
    position.x += 30.0 * time.step;
    if (time.tick % 100 == 61) position.y = 1024 - position.y;
  }
}

void expect_rider_keeps_its_offset(const Game& game, const RunOptions& options) {
  World world{game, options};
  // Something that never moves in each quarter keeps the workers apart.
  for (const Position& post : {far_west, far_east, Position{100, 900}, Position{900, 100}})
    spawn(world, post);
  const EntityId vehicle = spawn(world, Position{480, 100}, Vehicle{});
  const Vec3 offset{2, -1, 0.5};
  const EntityId rider = spawn(world, Attached{vehicle, offset});
  std::set<int> workers;
  std::set<std::pair<bool, bool>> quarters;
  for (int tick = 1; tick <= 400; ++tick) {
    world.step();
    const Position at = position_of(world, vehicle);
    ASSERT_EQ(position_of(world, rider), at + offset) << "tick " << tick;
    quarters.emplace(at.x < 512, at.y < 512);
    const std::vector<CellInfo> cells = world.cells();
    const CellInfo& fullest = *std::ranges::max_element(cells, {}, &CellInfo::entities);
    ASSERT_EQ(fullest.entities, options.cells == 1 ? 6U : 3U) << "tick " << tick;
    workers.insert(fullest.worker);
  }
  EXPECT_GE(quarters.size(), 3U);
  EXPECT_EQ(workers.size(), std::size_t(options.workers));
}

TEST(Attachment,
     ARiderAt30MetresASecondKeepsItsOffsetAndItsParentsCellAcrossBordersWorkersTeleportsAndTheEdge) {
  Game game = attaching_game(Edges::wrap);
  game.system<drive>();
  on_each_layout([&](RunOptions options) { expect_rider_keeps_its_offset(game, options); });
}

TEST(Attachment, ARiderFollowsAVehicleThatALayerMoves) {
  Game game = attaching_game(Edges::wrap);
  game.layer("traffic", {.every = 4}).system<drive>();
  on_each_layout([&](RunOptions options) { expect_rider_keeps_its_offset(game, options); });
}

TEST(Attachment, AWholeChainJoinsOverAnyDistanceInOneTickAndFollowsANewParent) {
  on_each_layout([&](RunOptions options) {
    World world{attaching_game(), options};
    const EntityId ship = spawn(world, far_west);
    const EntityId turret = spawn(world, far_east);
    const EntityId gunner = spawn(world, Position{100, 900});
    world.step();
    attach(world, gunner, {turret, {0, 1, 0}});
    attach(world, turret, {ship, {2, 0, 0}});
    world.step();
    EXPECT_EQ(position_of(world, gunner), (Position{102, 101}));
    EXPECT_EQ(occupied_cells(world).size(), 1U);

    attach(world, turret, {spawn(world, far_east), {-3, 0, 0}});
    world.step();
    EXPECT_EQ(position_of(world, gunner), (Position{897, 901}));

    world.submit({.bytes = edit::remove<Attached>(turret)});
    world.submit({.bytes = edit::set(turret, Position{600, 50})});
    world.step();
    EXPECT_EQ(position_of(world, gunner), (Position{600, 51}));
  });
}

TEST(Attachment, OffsetsAndOrientationsTurnWithEachParent) {
  World world{attaching_game(), four_cells};
  const EntityId ship = spawn(world, far_west, Orientation::heading(quarter_turn));
  // It passes its turn on without having an Orientation.
  const EntityId mast = spawn(world, Attached{ship, {2, 0, 0}, Orientation::around({1, 0, 0}, quarter_turn)});
  const EntityId flag = spawn(world, Attached{mast, {0, 1, 0}}, Orientation{});
  world.step();
  EXPECT_LT(distance(position_of(world, mast).xyz(), DVec3{100, 102, 0}), 1e-6);
  EXPECT_LT(distance(position_of(world, flag).xyz(), DVec3{100, 102, 1}), 1e-6);
  EXPECT_FALSE(world.get<Orientation>(mast));
  const Orientation turned = world.get<Orientation>(flag).value();
  EXPECT_LT(distance(turned.rotate({1, 0, 0}), Vec3{0, 1, 0}), 1e-6);
  EXPECT_LT(distance(turned.rotate({0, 0, 1}), Vec3{1, 0, 0}), 1e-6);
}

TEST(Attachment, AnOffsetOfExactlyTheReachSurvivesRounding) {
  Game game = attaching_game();
  game.system("turn", [](Query<Position, Orientation> ships, const Time& time) {
    for (auto [ship, position, orientation] : ships) {
      position.x = ship.random().uniform(5, 16);
      orientation = Orientation::heading(quarter_turn * double(time.tick));
    }
  });
  World world{game, one_cell};
  const EntityId ship = spawn(world, Position{0.1, 7}, Orientation{});
  const EntityId rider = spawn(world, Attached{ship, {4, 4, 0}});
  world.step(200);
  EXPECT_NEAR(position_of(world, rider).x, position_of(world, ship).x + 4, 1e-5);
}

TEST(Attachment, ARiderOutsideItsCellSeesIsSeenAndHearsWhereItIs) {
  Game game = attaching_game(Edges::wrap);
  game.system("look", [](Query<Count> watchers, Near<With<Count>> near) {
    for (auto [watcher, seen] : watchers) seen.value = static_cast<int>(near.seen_by(watcher).size());
  });
  game.system("listen", [](Inbox<Score> calls) {
    for (auto [call, listener] : calls) listener.add<Red>();
  });
  on_each_layout([&](RunOptions options) {
    for (const double border : {512.0, 0.0}) {
      World world{game, options};
      const double before = border == 0 ? 1023 : border - 1;
      const EntityId rider = spawn(world, Attached{spawn(world, Position{before, 100}), {4, 0, 0}}, Count{});
      spawn(world, Position{border + 19, 100}, Count{});
      spawn(world, Position{border + 19.5, 100}, Count{});
      world.submit({.tick = 2, .bytes = edit::send(Sphere{{border + 3, 100}, 0.5}, Score{})});
      world.step(2);
      EXPECT_THAT(values_of<Count>(world), ElementsAre(1, 1, 2));
      EXPECT_THAT(ids_of<Red>(world), ElementsAre(rider));
    }
  });
}

TEST(Attachment, WhenAParentGoesEachChildDetachesOrDiesAsItChose) {
  on_each_layout([&](RunOptions options) {
    for (const bool dies : {true, false}) {
      World world{attaching_game(), options};
      const EntityId ship = spawn(world, Position{511, 100});
      const EntityId sailor = spawn(world, Attached{ship, {2, 0, 0}});
      const EntityId hat = spawn(world, Attached{sailor, {0, 0, 1}, {}, WithoutParent::despawn});
      const EntityId mast = spawn(world, Attached{ship, {1, 0, 0}, {}, WithoutParent::despawn});
      const EntityId flag = spawn(world, Attached{mast, {0, 0, 1}, {}, WithoutParent::despawn});
      const EntityId gull = spawn(world, Attached{flag, {0, 0, 1}});
      world.step();
      world.submit({.bytes = dies ? edit::despawn(ship) : edit::remove<Position>(ship)});
      world.step();
      EXPECT_THAT(ids_of<const Position>(world), testing::UnorderedElementsAre(sailor, hat, gull));
      EXPECT_THAT(ids_of<const Attached>(world), ElementsAre(hat));
      EXPECT_EQ(position_of(world, sailor), (Position{513, 100}));
      EXPECT_EQ(position_of(world, gull), (Position{512, 100, 2}));
    }
  });
}

TEST(Attachment, AParentThatNeverWasCountsAsGone) {
  on_each_layout([&](RunOptions options) {
    World world{attaching_game(), options};
    const EntityId stays = spawn(world, far_west, Attached{EntityId{1}, {1, 0, 0}});
    spawn(world, far_east, Attached{.without_parent = WithoutParent::despawn});
    world.step();
    EXPECT_THAT(world.entities(), ElementsAre(stays));
    EXPECT_EQ(position_of(world, stays), far_west);
    EXPECT_FALSE(world.get<Attached>(stays));
  });
}

Position centre_of(const Count& held) { return {double(held.value), 0}; }

TEST(Attachment, AnEntityWithItsOwnCentreIsBackThereInTheTickItDetaches) {
  Game game = attaching_game();
  game.centre(centre_of);
  World world{game, four_cells};
  const EntityId rider = spawn(world, Count{7}, Attached{spawn(world, far_east)});
  world.step(2);
  EXPECT_EQ(position_of(world, rider), far_east);
  world.submit({.bytes = edit::remove<Attached>(rider)});
  world.step();
  EXPECT_EQ(position_of(world, rider), (Position{7, 0}));
}

TEST(Attachment, OrphansAreFoundAllTheWayDownToOneThatCanDoWithoutItsParent) {
  const auto link = [](std::uint64_t child, std::uint64_t parent, bool needs_parent) {
    return UnresolvedLink{.child = {child}, .parent = {parent}, .needs_parent = needs_parent};
  };
  std::vector orphans{link(2, 1, true), link(20, 1, false)};
  add_further_orphans(orphans,
                      std::array{link(5, 4, false), link(4, 3, true), link(3, 2, true), link(6, 5, true),
                                 link(7, 3, true), link(21, 20, true), link(31, 30, true)});
  std::set<std::uint64_t> children;
  for (const UnresolvedLink& orphan : orphans) children.insert(orphan.child.value);
  EXPECT_THAT(children, ElementsAre(2, 3, 4, 5, 7, 20));
}

TEST(Attachment, ALongChainGoesInOneTickWhetherItsRootDiesOrNeverWas) {
  on_each_layout([&](RunOptions options) {
    for (const bool has_root : {true, false}) {
      World world{attaching_game(), options};
      const EntityId root = has_root ? spawn(world, far_west) : EntityId{1};
      EntityId last = root;
      for (int link = 0; link < 2000; ++link)
        last = spawn(world, Attached{.parent = last, .without_parent = WithoutParent::despawn});
      const EntityId survivor = spawn(world, far_west, Attached{last});
      const EntityId rider =
          spawn(world, Attached{.parent = survivor, .without_parent = WithoutParent::despawn});
      if (has_root) {
        world.step();
        world.submit({.bytes = edit::despawn(root)});
      }
      world.step();
      EXPECT_THAT(world.entities(), testing::UnorderedElementsAre(survivor, rider));
      EXPECT_THAT(ids_of<const Attached>(world), ElementsAre(rider));
    }
  });
}

TEST(Attachment, ADetachedEntityStaysAParentOnlyIfItHasOrGetsAPosition) {
  Game game = attaching_game();
  game.centre(centre_of);
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    const EntityId root = spawn(world, far_west);
    const EntityId placeless = spawn(world, Attached{root});
    const EntityId centred = spawn(world, Count{7}, Attached{placeless});
    const EntityId rider = spawn(world, Attached{centred});
    world.step();
    world.submit({.bytes = edit::despawn(root)});
    for (const EntityId id : {placeless, centred}) world.submit({.bytes = edit::remove<Position>(id)});
    world.step();
    EXPECT_THAT(ids_of<const Attached>(world), ElementsAre(rider));
    EXPECT_EQ(position_of(world, rider), (Position{7, 0}));
  });
}

TEST(AttachmentFaults, OfACycleOnlyTheNewLinksAreRefused) {
  on_each_layout([&](RunOptions options) {
    options.on_fault = OnFault::set_aside;
    World world{attaching_game(), options};
    std::set<EntityId> refused;
    world.subscribe({}, [&](const auto& frame) {
      for (const Fault& fault : frame->faults) refused.insert(fault.entity);
    });
    const EntityId horse = spawn(world, far_west);
    const EntityId rider = spawn(world, Attached{horse, {1, 0, 0}});
    const EntityId one = spawn(world, far_west);
    const EntityId other = spawn(world, far_east);
    const EntityId vain = spawn(world, far_east);
    const EntityId bystander = spawn(world, far_west);
    world.step();
    attach(world, horse, {rider});
    attach(world, one, {other});
    attach(world, other, {one});
    attach(world, vain, {vain});
    attach(world, bystander, {other, {1, 0, 0}});
    world.step();
    EXPECT_EQ(refused, (std::set{horse, one, other, vain}));
    EXPECT_THAT(ids_of<const Attached>(world), testing::UnorderedElementsAre(rider, bystander));
    EXPECT_EQ(position_of(world, one), far_west);
    EXPECT_EQ(position_of(world, rider), (Position{101, 100}));
    EXPECT_EQ(position_of(world, bystander), (Position{901, 900}));
  });
}

TEST(AttachmentFaults, ACycleStopsAWorldThatStopsOnFaults) {
  World world{attaching_game(), four_workers};
  const EntityId horse = spawn(world, far_west);
  const EntityId rider = spawn(world, Attached{horse});
  world.step();
  attach(world, horse, {rider});
  EXPECT_THAT(error_from<Error>([&] { world.step(); }),
              AllOf(HasSubstr(to_string(horse)), HasSubstr(to_string(rider)), HasSubstr("makes a cycle")));
}

TEST(AttachmentFaults, AnOffsetBeyondTheReachIsReportedAndHeldAtIt) {
  World world{attaching_game(), {.on_fault = OnFault::set_aside, .threads = 1}};
  std::vector<Fault> faults;
  world.subscribe({}, [&](const auto& frame) { faults = frame->faults; });
  const EntityId inner = spawn(world, Attached{spawn(world, far_west), {3, 0, 0}});
  const EntityId outer = spawn(world, Attached{inner, {3, 1, 0}});
  world.step();
  EXPECT_THAT(faults,
              ElementsAre(AllOf(Field(&Fault::entity, outer),
                                Field(&Fault::problem, HasSubstr("WorldOptions::attachment_reach")))));
  EXPECT_EQ(position_of(world, outer), (Position{104, 101}));
}

TEST(AttachmentFaults, AWorldNeedsAnAttachmentReachThatFits) {
  Game without{square};
  without.on_start([](Start start) { start.spawn(Attached{start.spawn(far_west)}); });
  EXPECT_THAT(error_from<Error>([&] { World{without, one_cell}; }), HasSubstr("attachment_reach above 0"));

  Game too_wide = attaching_game(Edges::wrap);
  too_wide.definition().world.attachment_reach = 256;
  EXPECT_THAT(error_from<UsageError>([&] { World{too_wide, one_cell}; }), HasSubstr("less than 256"));
}

}  // namespace
}  // namespace shardless::test
