// Shots and prediction in a world with spaces.

#include "shooter/range.hpp"

namespace shardless::range {
namespace {

/// It fires in every tick.
struct Sentry {
  Shot shot{};
  static void describe(auto& field) { field("shot", &Sentry::shot); }
};

void fire_sentries(Query<const Sentry> sentries, const Hitscan& hitscan) {
  for (auto [entity, sentry] : sentries) hitscan.shoot(entity, sentry.shot);
}

class ShooterSpaces : public Range {
 protected:
  void open_room(Setup setup) {
    setup.run = {.cells = 4, .workers = 2};
    open(setup);
    room = submit(edit::spawn(Space{}));
    play(1);
  }
  void open_with_sentries() {
    open_room({.extend = [](Game& more) { more.system<fire_sentries>(); }});
  }
  /// Along y = 0.
  EntityId post_sentry(EntityId space, float lag) {
    return submit(
        edit::spawn(Position{-10, 0}, InSpace{space}, Sentry{{.from = {-10, 0}, .to = {10, 0}, .lag = lag}}));
  }

  EntityId room;
};

TEST_F(ShooterSpaces, AShotPassesThroughANearerTargetOfAnotherSpace) {
  open_with_sentries();
  const std::map<EntityId, EntityId> targets{
      {post_sentry(room, 0), submit(edit::spawn(Position{5, 0}, InSpace{room}, HitShape::sphere(1)))},
      {post_sentry({}, 0), submit(edit::spawn(Position{0, 0}, HitShape::sphere(1)))}};
  play(20);
  EXPECT_GT(hits.size(), 20U);
  for (const Hit& hit : hits) EXPECT_EQ(hit.target, targets.at(hit.shooter));
}

TEST_F(ShooterSpaces, ATargetIsNotHitWhereItStoodInAnotherSpace) {
  open_with_sentries();
  const EntityId target = submit(edit::spawn(Position{0, 0}, HitShape::sphere(1)));
  post_sentry(room, 10);
  play(30);
  submit(edit::set(target, InSpace{room}));
  const std::uint64_t arrival = world().tick() + 1;
  play(30);
  ASSERT_FALSE(hits.empty());
  EXPECT_EQ(hits.front().fired_tick, arrival + 10);
}

TEST_F(ShooterSpaces, AFastTargetIsHitWhereItWasOnlyFromItsOwnSpace) {
  open_with_sentries();
  const EntityId target = submit(edit::spawn(Position{0, 0}, InSpace{room}, HitShape::sphere(1)));
  const EntityId inside = post_sentry(room, 10);
  post_sentry({}, 10);
  play(30);
  submit(edit::set(target, Position{0, 90}));
  const std::uint64_t jump = world().tick() + 1;
  play(30);
  ASSERT_FALSE(hits.empty());
  EXPECT_EQ(hits.back().fired_tick, jump + 9);
  for (const Hit& hit : hits) EXPECT_EQ(hit.shooter, inside);
}

TEST_F(ShooterSpaces, APlayersShotsRewindNoFurtherThanToItsArrival) {
  open_room({.ping_ms = 200});
  const Player& player = join();
  const float usual = applied.rbegin()->second.lag;
  ASSERT_GT(usual, 10);
  submit(edit::set(player.client.avatar(), InSpace{room}));
  const std::uint64_t arrival = world().tick() + 1;
  play(40);
  for (const std::uint64_t ticks : {1, 5, 10}) EXPECT_EQ(applied.at(arrival + ticks).lag, ticks);
  EXPECT_NEAR(applied.rbegin()->second.lag, usual, 2);
}

TEST_F(ShooterSpaces, PredictionSnapsIntoTheNewSpaceAndIsThenExactAmongItsNeighbours) {
  open_room({.ping_ms = 150});
  submit(edit::spawn(Position{-29, -29}, InSpace{room}, Magnet{0.03F}));
  submit(edit::spawn(Position{-29, -32}, Magnet{0}));
  Player& player = join(1, {.checks_rollback = true});
  const EntityId avatar = player.client.avatar();
  const double start = player.position().x;
  submit(edit::set(avatar, InSpace{room}));
  submit(edit::set(avatar, Position{start + 2, -30}));
  while (player.client.space() != room) play(1);
  play(1);
  EXPECT_NEAR(player.prediction.shown_at(avatar)->x, player.position().x, 0.05);
  EXPECT_GT(player.position().x, start + 1.5);

  play(30);
  player.corrections.clear();
  const Position before = player.position();
  player.held.presses = throws;
  play(60);
  EXPECT_NE(player.position(), before);
  EXPECT_THAT(player.corrections, IsEmpty());
  EXPECT_EQ(player.prediction.entities().size(), 3U);
}

TEST_F(ShooterSpaces, ASharedSystemKnowsItsSpaceAndCanPredictAChangeOfIt) {
  std::map<std::uint64_t, std::set<EntityId>> spaces_by_tick;
  open_room({.ping_ms = 150, .extend = [&](Game& more) {
               more.system(
                   "doors",
                   [&](Query<const Controls<Stick>> avatars, const Time& time) {
                     for (auto [avatar, controls] : avatars) {
                       spaces_by_tick[time.tick].insert(avatar.space());
                       if (controls.input.number == 1) avatar.add(InSpace{room});
                       if (controls.input.number == 2) avatar.add(InSpace{});
                     }
                   },
                   Runs::shared);
             }});
  Player& player = join(1, {.checks_rollback = true});
  player.corrections.clear();
  for (const std::uint32_t door : {1, 2}) {
    player.held.number = door;
    play(40);
    EXPECT_EQ(player.client.space(), door == 1 ? room : EntityId{});
    EXPECT_THAT(spaces_by_tick.rbegin()->second, ElementsAre(player.client.space()));
  }
  for (const auto& [tick, spaces] : spaces_by_tick) EXPECT_EQ(spaces.size(), 1U) << tick;
  EXPECT_THAT(player.corrections, IsEmpty());
}

}  // namespace
}  // namespace shardless::range
