#include "shooter/range.hpp"

namespace shardless::range {
namespace {

using ExactState = Range;

/// `number` is a speed along y, in mm/s.
void creep(Query<Position, const Controls<Stick>> bodies, const Time& time) {
  for (auto [body, position, controls] : bodies)
    position.y += static_cast<float>(controls.input.number) / 1000 * time.step;
}

TEST_F(ExactState, APredictedBodyMovesAtTheSpeedThatItsSystemSaysAndIsNeverCorrected) {
  open({.ping_ms = 100, .extend = [](Game& more) { more.system<creep>(Runs::shared); }});
  Player& player = join();
  const auto on_server = [&] { return world().get<Position>(player.client.avatar())->y; };
  for (const std::uint32_t speed : {1000U, 800U, 200U, 1U}) {
    player.held.number = speed;
    play(20);
    const double start = on_server();
    play(60);
    EXPECT_NEAR(1000 * (on_server() - start), speed, 0.002 * speed);
  }
  EXPECT_THAT(player.corrections, IsEmpty());
}

TEST_F(ExactState, OnlyTheClientThatPredictsAnEntityGetsItExactly) {
  const Interest by_component = Interest{}.watch<Position, Motion, Frozen, Predicted>(where::sphere(60));
  for (const GatewayOptions& gateway : {GatewayOptions{}, GatewayOptions{.interest = by_component}}) {
    open({.gateway = gateway});
    const Player& player = join(1);
    const Player& watcher = join(2);
    const Position place{-25.12345, -30.98765};
    const EntityId id = submit(edit::spawn(place, Motion{{0.01F, 0.04F}, 7}, Owner{{1}}, Predicted{}));
    play(10);
    EXPECT_EQ(player.client.find(id)->get<Position>(), place);
    EXPECT_EQ(player.client.find(id)->get<Motion>()->heading, 7);
    EXPECT_EQ(watcher.client.find(id)->get<Position>()->x, -2512 * 0.01);
    EXPECT_EQ(watcher.client.find(id)->get<Motion>()->velocity, Vec2(0, 0.03F));

    submit(edit::remove<Predicted>(id));
    play(10);
    EXPECT_EQ(player.client.find(id)->get<Position>()->x, -2512 * 0.01);
  }
}

TEST_F(ExactState, ANeighbourKeepsItsExactValuesAndOnlySharedSystemsReadARoundedCopy) {
  std::map<Runs, float> pulls;
  const auto note_pull = [&](Runs where) {
    return [&pulls, where](Query<const Frozen> readers, Near<const Magnet> magnets) {
      for (auto [reader, frozen] : readers) {
        for (auto [id, offset, magnet] : magnets.within(reader, 3)) pulls[where] = magnet.pull;
      }
    };
  };
  open({.extend = [&](Game& more) {
    more.system("shared", note_pull(Runs::shared), Runs::shared).system("own", note_pull(Runs::on_server));
  }});
  const EntityId magnet = submit(edit::spawn(Position{1.2345, 0}, Magnet{0.04F}));
  submit(edit::spawn(Position{}, Frozen{}));
  play(3);
  EXPECT_EQ(pulls, (std::map<Runs, float>{{Runs::on_server, 0.04F}, {Runs::shared, 0.03F}}));
  EXPECT_EQ(world().get<Position>(magnet)->x, 1.2345);
}

TEST_F(ExactState, ANeighbourThatOnlyRoundingBringsIntoReachIsSeenOnEveryLayout) {
  const auto count_magnets = [](Query<Frozen> readers, Near<const Magnet> magnets) {
    for (auto [reader, frozen] : readers) frozen.until = magnets.seen_by(reader).size();
  };
  Game coarse = shooter::game<Stick>(usual_world);
  coarse.system("count magnets", count_magnets, Runs::shared);
  serve(coarse, shooter::protocol<Stick>({.position_step = 1.3}).replicate<Frozen, Magnet>());
  EntityId reader;
  coarse.on_start([&](Start start) {
    reader = start.spawn(Position{-0.05, 13}, Frozen{});
    start.spawn(Position{4.4, 13}, Magnet{});
  });
  for (const int cells : {1, 4}) {
    World divided{coarse, {.threads = 1, .cells = cells}};
    divided.step();
    EXPECT_EQ(divided.get<Frozen>(reader)->until, 1U) << cells;
  }
}

}  // namespace
}  // namespace shardless::range
