#include "shooter/range.hpp"

namespace shardless::range {
namespace {

using Inputs = Range;

TEST_F(Inputs, WithNoLatencyEachIsAppliedOnceInItsOwnTickAndNothingIsCorrected) {
  for (const double tick_hz : {60.0, 15.0}) {
    WorldOptions slow_or_not = usual_world;
    slow_or_not.tick_hz = tick_hz;
    open({.world = slow_or_not});
    Player& player = join();
    std::map<std::uint64_t, std::uint32_t> intended;
    Random random{7};
    player.script = [&] {
      if (intended.size() == 1000) return Stick{};
      const auto number = static_cast<std::uint32_t>(intended.size() + 1);
      intended[player.prediction.tick() + 1] = number;
      return Stick{.move = random.direction2(), .number = number};
    };
    play(1050);

    std::map<std::uint64_t, std::uint32_t> numbered;
    for (const auto& [tick, controls] : applied) {
      if (controls.input.number != 0) numbered[tick] = controls.input.number;
    }
    EXPECT_EQ(intended.size(), 1000U);
    EXPECT_EQ(numbered, intended) << tick_hz;
    EXPECT_EQ(timing_of(player).late, 0U);
    EXPECT_EQ(timing_of(player).guessed, 0U);
    EXPECT_EQ(player.prediction.statistics().corrections, 0U);
    EXPECT_EQ(player.client.tick_hz(), tick_hz);
  }
}

TEST(InputBuffer, AClientThatIsALittleLateFromItsFirstInputIsObeyedAndToldToHurry) {
  constexpr std::uint64_t lateness = 3;
  detail::InputBuffer<Stick> buffer{UserId{1}, 100};
  InputTiming timing;
  Controls<Stick> applied;
  for (std::uint64_t tick = 101; tick < 200; ++tick) {
    const std::uint64_t newest = buffer.take({tick - lateness, {{Stick{.number = 7}}}}, tick, timing);
    applied = buffer.next({.tick = tick, .step = 1.0F / 60}, timing);
    buffer.arrival.steer_clock(tick, static_cast<std::int64_t>(buffer.taken - tick), newest, timing);
  }
  EXPECT_EQ(applied.input.number, 7U);
  EXPECT_EQ(timing.jump, 0);
  EXPECT_FLOAT_EQ(60 * timing.speed, 65);
}

TEST_F(Inputs, ARunnerOnABadNetworkCrossesWorkersAndIsCorrectedOnlyAfterTheFewGuesses) {
  constexpr std::uint64_t ticks = 10'000;
  open({100, 20, 0.05, {.cells = 16, .workers = 2}});
  Player& player = join();
  Random random{3};
  // Round the middle of the world, and never twice alike, so that each guess is wrong.
  player.script = [&] {
    const Vec2 at{player.position().xy()};
    return Stick{
        normalize((Vec2{-at.y, at.x} - (at * ((length(at) - 40) / 10))) + (20.0F * random.direction2()))};
  };
  const InputTiming before = timing_of(player);
  std::set<std::uint64_t> guessed_ticks;
  double buffered = 0;
  int worker_changes = 0;
  for (std::uint64_t tick = 0; tick < ticks; ++tick) {
    const std::uint32_t guessed = timing_of(player).guessed;
    const int worker = worker_at(*world().get<Position>(player.client.avatar()));
    play(1);
    if (timing_of(player).guessed != guessed) guessed_ticks.insert(world().tick());
    // With the one that the tick has taken.
    buffered += timing_of(player).buffered + (timing_of(player).guessed == guessed ? 1 : 0);
    worker_changes += worker != worker_at(*world().get<Position>(player.client.avatar())) ? 1 : 0;
  }

  EXPECT_GE(worker_changes, 6);
  EXPECT_LT(timing_of(player).guessed - before.guessed, ticks / 200);
  EXPECT_LE(buffered / ticks, 3);
  EXPECT_THAT(player.corrections, testing::Not(IsEmpty()));
  std::uint64_t agreed_at = 0;
  for (const Correction& correction : player.corrections) {
    const auto guess = guessed_ticks.upper_bound(std::exchange(agreed_at, correction.tick));
    EXPECT_TRUE(guess != guessed_ticks.end() && *guess <= correction.tick)
        << "tick " << correction.tick << ": " << correction.difference;
  }
  RecordProperty("guessed", static_cast<int>(guessed_ticks.size()));
  RecordProperty("buffered", std::to_string(buffered / ticks));
  RecordProperty("corrections", static_cast<int>(player.corrections.size()));
}

TEST_F(Inputs, AMissingOneIsGuessedFromTheLastAndALatePressStillFiresOnce) {
  open({100});
  Player& player = join();
  player.held = {.move = {1, 0}};
  play(30);
  const std::uint64_t first = player.prediction.tick() + 1;
  player.held = {.move = {0, 1}, .presses = claps};
  mute(1);
  player.held.presses = claps;
  mute(9);
  play(60);

  EXPECT_EQ(applied.at(first).input.move, Vec2(1, 0));
  EXPECT_EQ(applied.at(first).input.presses, 0);
  EXPECT_EQ(world().get<Motion>(player.client.avatar())->claps, 2U);
  EXPECT_GE(timing_of(player).guessed, 7U);
  EXPECT_EQ(timing_of(player).late, timing_of(player).guessed);
}

TEST_F(Inputs, ALateOneImprovesTheNextGuessAndASilentPlayerComesToRest) {
  open({});
  Client& client = stage->connect({1});
  stage->step(30);
  const auto send_for = [&](std::uint64_t tick, Vec2 move) {
    client.send(TimedInputs<Stick>{tick, {{{.move = move}}}});
  };
  send_for(world().tick() + 1, {1, 0});
  stage->step(5);
  EXPECT_EQ(applied.at(world().tick()).input.move, Vec2(1, 0));
  send_for(world().tick() - 2, {0, 1});
  stage->step(1);
  EXPECT_EQ(applied.at(world().tick()).input.move, Vec2(0, 1));
  EXPECT_EQ(world().get<InputTiming>(client.avatar())->late, 1U);
  stage->step(35);
  EXPECT_EQ(applied.at(world().tick()).input.move, Vec2{});
}

TEST_F(Inputs, AStarvedClientRunsAt65HzAndThenEasesBack) {
  open({40});
  Player& player = join();
  EXPECT_NEAR(player.prediction.statistics().tick_hz, 60, 0.5);
  stage->set_network({.delay_ms = 85});
  double fastest = 0;
  for (int tick = 0; tick < 900; ++tick) {
    play(1);
    fastest = std::max(fastest, player.prediction.statistics().tick_hz);
  }
  const std::uint32_t guessed = timing_of(player).guessed;
  play(300);

  EXPECT_NEAR(fastest, 65, 0.01);
  EXPECT_NEAR(player.prediction.statistics().tick_hz, 60, 0.5);
  EXPECT_GT(guessed, 0U);
  EXPECT_EQ(timing_of(player).guessed, guessed);
  EXPECT_LE(timing_of(player).buffered, 3);
}

TEST_F(Inputs, AClockThatIsFarOutJumpsEitherWay) {
  open({20});
  Player& player = join();
  stage->set_network({.delay_ms = 350});
  play(100);
  const std::uint32_t guessed = timing_of(player).guessed;
  play(100);
  EXPECT_EQ(timing_of(player).guessed, guessed);

  stage->set_network({.delay_ms = 10});
  play(100);
  EXPECT_LE(timing_of(player).buffered, 5);
}

TEST_F(Inputs, AClientFollowsAnOverloadedServerDownToAPauseAndBack) {
  open({60});
  Player& player = join();
  const auto ticks_made_in = [&](int frames, int frames_per_tick) {
    const std::uint64_t before = player.prediction.tick();
    for (int frame = 1; frame <= frames; ++frame) {
      let_clients_run();
      frame % frames_per_tick == 0 ? stage->step() : stage->idle(1);
    }
    return static_cast<double>(player.prediction.tick() - before);
  };
  ticks_made_in(600, 3);
  EXPECT_NEAR(player.client.pace(), 1.0 / 3, 0.02);
  EXPECT_NEAR(ticks_made_in(300, 3), 100, 3);
  EXPECT_LE(timing_of(player).buffered, 4);

  ticks_made_in(30, 1000);
  EXPECT_EQ(player.client.pace(), 0);
  EXPECT_EQ(ticks_made_in(300, 1000), 0);

  ticks_made_in(240, 1);
  const std::uint32_t guessed = timing_of(player).guessed;
  EXPECT_EQ(player.client.pace(), 1);
  EXPECT_NEAR(ticks_made_in(300, 1), 300, 5);
  EXPECT_EQ(timing_of(player).guessed, guessed);
}

TEST_F(Inputs, AClientThatRunsFastGainsNoTicksAndFillsNoMoreThanTheWindow) {
  open({});
  Client& client = stage->connect({1});
  stage->step(30);
  std::uint64_t claimed = world().tick() + 1;
  for (int tick = 0; tick < 200; ++tick, claimed += 3) {
    client.send(TimedInputs<Stick>{claimed, {3, {{.presses = claps}}}});
    client.send(TimedInputs<Stick>{UINT64_MAX, {3, {{.presses = claps}}}});
    stage->step();
    ASSERT_LE(world().get<InputTiming>(client.avatar())->buffered, input_window);
  }
  EXPECT_THAT(world().get<Motion>(client.avatar())->claps,
              testing::AllOf(testing::Gt(150U), testing::Le(200U)));
  EXPECT_LT(world().get<InputTiming>(client.avatar())->jump, 0);
}

TEST_F(Inputs, AClaimedLagCanNeitherLeapNorTurnTimeBack) {
  open({});
  Client& client = stage->connect({1});
  stage->step(30);
  const auto believed = [&](float lag) {
    client.send(TimedInputs<Stick>{world().tick() + 1, {{{}, lag}}});
    stage->step();
    return applied.at(world().tick()).lag;
  };
  for (int tick = 0; tick < 20; ++tick) EXPECT_EQ(believed(6), 6);
  EXPECT_EQ(world().get<InputTiming>(client.avatar())->doubted, 0U);
  EXPECT_NEAR(believed(20), 7, 0.02);
  for (int tick = 0; tick < 5; ++tick) EXPECT_LT(believed(20), 12);
  EXPECT_GT(believed(-5), 2);
  EXPECT_EQ(world().get<InputTiming>(client.avatar())->doubted, 7U);
  const float before_gap = believed(-5);
  stage->step();
  EXPECT_NEAR(believed(20), before_gap + 2, 0.02);
}

TEST(InputBuffer, TheLongestRewindCanBeClaimedAtAHighTickRate) {
  detail::ArrivalEstimate arrival;
  InputTiming timing;
  EXPECT_EQ(arrival.clamp_lag(480, 0, 1.0F / 240, timing), 480);
}

TEST_F(Inputs, TheyFollowTheAvatarToAnotherBodyAndANewConnection) {
  open({100});
  Player& player = join();
  const EntityId first = player.client.avatar();
  const EntityId second =
      submit(edit::spawn(Position{10, 10}, Avatar{{1}}, Predicted{}, Controls<Stick>{}, Motion{}, Frozen{}));
  submit(edit::remove<Avatar>(first));
  play(30);
  player.held = {.move = {1, 0}, .presses = claps};
  play(60);
  EXPECT_FALSE(player.prediction.predicts(first));
  EXPECT_FALSE(world().get<InputTiming>(first));
  EXPECT_GT(player.position().x, 14);
  EXPECT_THAT(player.corrections, IsEmpty());

  player.client.reconnect();
  play(120);
  const std::size_t corrections = player.corrections.size();
  player.held.presses = claps;
  play(60);
  EXPECT_EQ(world().get<Motion>(second)->claps, 2U);
  EXPECT_EQ(world().get<Motion>(first)->claps, 0U);
  EXPECT_EQ(player.corrections.size(), corrections);
}

}  // namespace
}  // namespace shardless::range
