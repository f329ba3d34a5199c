#include "shooter/range.hpp"

namespace shardless::range {
namespace {

using Predicting = Range;

struct Trail {
  std::uint32_t ticks = 0;
  std::int32_t health = 0;

  static void describe(auto& field) {
    field("ticks", &Trail::ticks);
    field("health", &Trail::health);
  }
};

void leave_trails(Query<Optional<Trail>, const HitPoints, With<Avatar>> avatars) {
  for (auto [avatar, trail, points] : avatars) {
    if (trail == nullptr) avatar.add(Trail{1});
    if (trail != nullptr) *trail = {trail->ticks + 1, points.value};
  }
}

std::vector<EntityId> bolts_shown(const Player& player) {
  std::vector<EntityId> bolts = player.prediction.entities();
  std::erase_if(bolts, [&](EntityId id) { return !player.prediction.get<Bolt>(id); });
  return bolts;
}

TEST_F(Predicting, TheClientMovesAtOnceAndIsWhereTheServerLaterIsDespiteAllQuantising) {
  for (const Edges edges : {Edges::clamp, Edges::wrap}) {
    open({.ping_ms = 150,
          .run = {.cells = 4},
          .world = {.edges = edges, .bounds = {{-36.005, -36.005}, {0, 0}}, .reach = 4}});
    submit(edit::spawn(Position{-35.1234, -30.9876}, Magnet{0.0312F}));
    Player& player = join();
    const Position start = player.position();
    player.held.move = {-0.97F, -0.01F};
    play(3);
    EXPECT_LT(player.position().x, start.x);
    EXPECT_EQ(world().get<Position>(player.client.avatar()), start);

    std::map<std::uint64_t, Position> predicted;
    int compared = 0;
    for (int tick = 0; tick < 200; ++tick) {
      play(1);
      predicted[player.prediction.tick()] = player.position();
      if (!predicted.contains(world().tick())) continue;
      ASSERT_EQ(world().get<Position>(player.client.avatar()), predicted.at(world().tick()));
      ++compared;
    }
    EXPECT_GT(compared, 180);
    EXPECT_TRUE(edges == Edges::wrap ? player.position().x > -25 : player.position().x <= -36)
        << player.position().x;
    EXPECT_THAT(player.corrections, IsEmpty());
  }
}

TEST_F(Predicting, AnUnforeseenFreezeCausesOneSmoothedCorrectionAndTheTwoThenAgree) {
  open({100, 20, 0.05});
  Player& player = join();
  const EntityId avatar = player.client.avatar();
  player.held.move = {1, 0};
  play(60);
  player.corrections.clear();
  submit(edit::set(avatar, Frozen{world().tick() + 100}));
  double longest_leap = 0;
  double longest_shown = 0;
  for (int tick = 0; tick < 80; ++tick) {
    const double exact = player.position().x;
    const double shown = player.prediction.shown_at(avatar)->x;
    play(1);
    longest_leap = std::max(longest_leap, exact - player.position().x);
    longest_shown = std::max(longest_shown, std::abs(shown - player.prediction.shown_at(avatar)->x));
  }

  ASSERT_EQ(player.corrections.size(), 1U);
  EXPECT_EQ(player.corrections.front().entity, avatar);
  EXPECT_GT(longest_leap, 0.4);
  EXPECT_LT(longest_shown, 0.25);
  EXPECT_NEAR(player.prediction.shown_at(avatar)->x, player.position().x, 0.01);
  play(100);
  EXPECT_EQ(player.corrections.size(), 1U);
  const auto [tick, position] = std::pair{player.prediction.tick(), player.position()};
  play(tick - world().tick());
  EXPECT_EQ(world().get<Position>(avatar), position);
}

TEST_F(Predicting, OnlyPredictedComponentsRollBackAndAClientOnlySystemRunsOnceATickAndNeverOnTheServer) {
  open({.ping_ms = 100, .extend = [](Game& more) { more.system<leave_trails>(Runs::on_client); }});
  Player& player = join();
  const EntityId avatar = player.client.avatar();
  const std::uint64_t before = player.prediction.tick() - player.prediction.get<Trail>(avatar)->ticks;
  submit(edit::set(avatar, HitPoints{40}));
  play(20);
  EXPECT_THAT(player.corrections, IsEmpty());
  submit(edit::set(avatar, Frozen{7}));
  play(20);

  ASSERT_EQ(player.corrections.size(), 1U);
  EXPECT_EQ(player.corrections.front().difference, "Frozen.until is 7, not 0");
  EXPECT_GT(player.prediction.statistics().ticks_replayed, 5U);
  EXPECT_EQ(player.prediction.get<Trail>(avatar)->ticks, player.prediction.tick() - before);
  EXPECT_EQ(player.prediction.get<Trail>(avatar)->health, 40);
  EXPECT_EQ(player.prediction.get<HitPoints>(avatar)->value, 40);
  EXPECT_THAT(describe_schedule(game), testing::Not(HasSubstr("leave_trails")));
}

TEST_F(Predicting, OfTenSpawnsTheNineThatTheServerMakesRemainWithItsIdsAndPlacesAndNoneShowsTwice) {
  open({150});
  Player& player = join(1, {.checks_rollback = true});
  const std::uint64_t rollbacks = player.prediction.statistics().rollbacks;
  for (std::size_t thrown = 1; thrown <= 10; ++thrown) {
    const std::uint64_t tick = player.prediction.tick() + 1;
    if (thrown == 4) submit(edit::set(player.client.avatar(), Frozen{tick + 1}), tick - 1);
    player.held.presses = throws;
    for (int frame = 0; frame < 6; ++frame) {
      play(1);
      ASSERT_LE(bolts_shown(player).size(), thrown);
      if (thrown <= 4) {
        ASSERT_EQ(bolts_shown(player).size(), thrown);
      }
    }
  }
  play(30);
  EXPECT_GE(player.prediction.statistics().rollbacks - rollbacks, 90U);

  std::map<EntityId, Position> predicted;
  for (const EntityId id : bolts_shown(player)) predicted[id] = *player.prediction.get<Position>(id);
  play(player.prediction.tick() - world().tick());
  std::map<EntityId, Position> real;
  world().each<const Position, With<Bolt>>(
      [&](EntityId id, const Position& position) { real[id] = position; });
  EXPECT_EQ(real.size(), 9U);
  EXPECT_EQ(predicted, real);
}

TEST_F(Predicting, ASpawnThatALatePressHasMovedToAnotherTickGivesWayToTheServers) {
  for (const std::uint64_t silence : {3, 4, 10}) {
    open({100});
    Player& player = join();
    player.held.presses = throws;
    mute(silence);
    const EntityId foreseen = bolts_shown(player).at(0);
    for (int tick = 0; tick < 60; ++tick) {
      play(1);
      ASSERT_LE(bolts_shown(player).size(), 1U);
    }
    ASSERT_EQ(bolts_shown(player).size(), 1U);
    EXPECT_NE(bolts_shown(player).front(), foreseen);
    EXPECT_TRUE(world().alive(bolts_shown(player).front()));
  }
}

TEST_F(Predicting, WhatTheServerDespawnsOrStopsIsCorrectedThoughItSendsNoMoreOfIt) {
  const auto hold_bolts = [](Query<Position, With<Bolt>, With<Magnet>> held) {
    for (auto [bolt, position] : held) position = {1, 2};
  };
  open({.ping_ms = 100, .extend = [&](Game& more) { more.system("hold bolts", hold_bolts); }});
  Player& player = join();
  for (int thrown = 0; thrown < 2; ++thrown) {
    player.held.presses = throws;
    play(20);
  }
  const std::vector<EntityId> bolts = bolts_shown(player);
  submit(edit::despawn(bolts.at(0)));
  submit(edit::set(bolts.at(1), Magnet{}));
  play(300);
  EXPECT_THAT(bolts_shown(player), ElementsAre(bolts[1]));
  EXPECT_LT(distance(player.prediction.get<Position>(bolts[1])->xy(), DVec2{1, 2}), 2);
}

TEST_F(Predicting, AnEffectShowsAtOnceAndNeitherARollbackNorTheServersCopyNorALatePressRepeatsIt) {
  open({100});
  Player& player = join(1, {.checks_rollback = true});
  Player& watcher = join(2);
  using Seen = std::vector<std::pair<std::uint32_t, bool>>;
  Seen own;
  Seen watched;
  player.prediction.on<Clap>(
      [&](const Effect<Clap>& clap, bool is_predicted) { own.emplace_back(clap.value.count, is_predicted); });
  watcher.prediction.on<Clap>([&](const Effect<Clap>& clap, bool is_predicted) {
    watched.emplace_back(clap.value.count, is_predicted);
  });
  for (std::size_t clap = 1; clap <= 3; ++clap) {
    player.held.presses = claps;
    play(2);
    EXPECT_EQ(own.size(), clap);
  }
  play(30);
  player.held.presses = claps;
  mute(6);
  play(60);

  EXPECT_GT(timing_of(player).late, 0U);
  EXPECT_EQ(own, (Seen{{1, true}, {2, true}, {3, true}, {4, true}}));
  EXPECT_EQ(watched, (Seen{{1, false}, {2, false}, {3, false}, {4, false}}));
}

TEST_F(Predicting, CheckModeNamesTheFieldThatStateOutsideComponentsReaches) {
  const auto count_outside = [calls = std::make_shared<std::uint32_t>()](Query<Motion> runners) {
    for (auto [runner, motion] : runners) motion.claps = ++*calls;
  };
  open({.extend = [&](Game& more) { more.system("count outside", count_outside, Runs::shared); }});
  EXPECT_THAT([&] { join(1, {.checks_rollback = true}); },
              testing::ThrowsMessage<UsageError>(
                  testing::AllOf(HasSubstr("after a rollback"), HasSubstr("Motion.claps"))));
}

TEST_F(Predicting, ASystemThatAClientCannotRunIsRefusedWithTheReason) {
  open({});
  Client& client = stage->connect({1});
  const auto refusal = [&](auto system, Runs where = Runs::shared) -> std::string {
    Game faulty = rules(usual_world);
    faulty.global<Clap>()
        .singleton<Orbit>()
        .system("set orbit", [](Orbit&) {})
        .system("faulty", system, where);
    try {
      const Prediction<Stick> prediction{client, faulty};
    } catch (const UsageError& error) {
      return error.what();
    }
    return "none";
  };
  EXPECT_THAT(refusal([](Query<Trail>) {}), HasSubstr("'faulty' uses Trail, which could not be corrected"));
  EXPECT_THAT(refusal([](Query<HitPoints>) {}), HasSubstr("only the server changes health"));
  EXPECT_THAT(refusal([](Events<HealthChange>) {}), HasSubstr("only the server changes health"));
  EXPECT_THAT(refusal([](Cell&) {}), HasSubstr("runs no hooks"));
  EXPECT_THAT(refusal([](const Clap&) {}), HasSubstr("the global Clap"));
  EXPECT_THAT(refusal([](const Orbit&) {}),
              HasSubstr("takes Orbit, which a system writes that is not shared"));
  EXPECT_THAT(refusal([](Query<Motion>) {}, Runs::on_client), HasSubstr("writes Motion, which is predicted"));
  EXPECT_EQ(refusal([](Query<const HitPoints>, Events<Clap>) {}), "none");
  EXPECT_THAT([&] { Prediction<Stick>(client, Game{}); },
              testing::ThrowsMessage<UsageError>(HasSubstr("shooter::game")));
  EXPECT_THAT([&] { Prediction<Clap>(client, game); },
              testing::ThrowsMessage<UsageError>(HasSubstr("shooter::protocol")));
}

TEST_F(Predicting, AnOptionThatMakesNoSenseIsRefusedByName) {
  open({});
  Client& client = stage->connect({1});
  const std::map<std::string, PredictionOptions> mistakes{
      {"smoothing_seconds is -1", {.smoothing_seconds = -1}},
      {"max_smoothed_distance is nan", {.max_smoothed_distance = std::nan("")}},
      {"max_ping_for_hits_ms is -1", {.max_ping_for_hits_ms = -1}}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { Prediction<Stick>(client, game, mistake.second); },
                testing::ThrowsMessage<UsageError>(HasSubstr(mistake.first)));
  }
}

TEST_F(Predicting, ACallbackThatThrowsCostsNoOtherEffectAndNoInput) {
  open({100});
  Player& player = join();
  std::vector<std::uint32_t> shown;
  player.prediction.on<Clap>([&](const Effect<Clap>& clap, bool) {
    shown.push_back(clap.value.count);
    if (clap.value.count == 1) throw std::runtime_error{"no sound"};
  });
  int samples = 0;
  player.script = [&] {
    if (++samples == 2) throw std::runtime_error{"no stick"};
    return Stick{.presses = samples <= 3 ? claps : Button{}};
  };
  // Several ticks are then due in one update.
  stage->step(3);
  EXPECT_THAT([&] { play(1); }, testing::ThrowsMessage<std::runtime_error>("no stick"));
  EXPECT_THAT([&] { play(1); }, testing::ThrowsMessage<std::runtime_error>("no sound"));
  play(60);
  EXPECT_THAT(shown, ElementsAre(1, 2));
  EXPECT_EQ(world().get<Motion>(player.client.avatar())->claps, 2U);
}

TEST_F(Predicting, WhatIsDrawnIsAsOfSmoothTickHoweverLongTheDelay) {
  for (const auto& [delay, hz] : {std::pair{5.0, 0.0F}, {60.0, 0.0F}, {0.0, 0.2F}}) {
    SCOPED_TRACE(testing::Message() << delay << " s, " << hz << " Hz");
    const auto count = [](Query<Motion, With<Magnet>> counters, const Time& time) {
      for (auto [counter, motion] : counters) motion.claps = static_cast<std::uint32_t>(time.tick);
    };
    // A slow position holds back the entity's quicker components too.
    open({.extend = [&](Game& more) { more.system("count", count); },
          .gateway = {.interest = Interest{}
                                      .watch<Position>(where::has<Magnet>(), {.hz = hz})
                                      .watch<Motion>(where::has<Magnet>())}});
    const EntityId counter = submit(edit::spawn(Position{}, Magnet{}, Motion{}));
    const Client& client = stage->connect({1}, {.options = {.extra_delay_seconds = delay}});
    stage->step(static_cast<std::uint64_t>(60 * delay) + 700);
    const RemoteEntity entity = client.find(counter).value();
    EXPECT_LT(entity.smooth_tick(), static_cast<double>(world().tick()) - 299);
    EXPECT_NEAR(entity.smooth<Motion>()->claps, entity.smooth_tick(), 1);
  }
}

TEST_F(Predicting, ThePastWorldReplaysWhatWasShownSecondsAgoWhileTheLiveOneGoesOn) {
  open({100, 10, 0.05});
  const EntityId mover = submit(edit::spawn(Position{}, Orbit{{}, 20}));
  Player& player = join(1, {}, {.options = {.past_seconds = 2}});
  std::vector<Position> shown;
  for (int tick = 0; tick < 100; ++tick) {
    play(1);
    shown.push_back(*player.client.find(mover)->smooth<Position>());
  }
  submit(edit::despawn(mover));
  play(20);
  for (const Position& earlier : shown) {
    play(1);
    const PastWorld past = player.client.past();
    const auto replayed = std::ranges::find(past.entities, mover, &RemoteEntity::id);
    ASSERT_NE(replayed, past.entities.end());
    EXPECT_LT(distance(replayed->smooth<Position>()->xy(), earlier.xy()), 0.02);
    EXPECT_EQ(past.avatar, player.client.avatar());
    EXPECT_FALSE(player.client.find(mover));
  }
}

}  // namespace
}  // namespace shardless::range
