#include "shooter/range.hpp"

namespace shardless::range {
namespace {

using LagCompensation = Range;

/// It fires once, in the tick after it is spawned.
struct Turret {
  Shot shot{};
  bool is_spent_by_it = false;

  static void describe(auto& field) {
    field("shot", &Turret::shot);
    field("is_spent_by_it", &Turret::is_spent_by_it);
  }
};

void fire_turrets(Query<const Turret> turrets, const Hitscan& hitscan) {
  for (auto [entity, turret] : turrets) {
    hitscan.shoot(entity, turret.shot);
    turret.is_spent_by_it ? entity.despawn() : entity.remove<Turret>();
  }
}

class Shots : public Range {
 protected:
  void open_with_turrets(const WorldOptions& options = usual_world, std::uint64_t shuffle = 0) {
    open({.run = {.cells = shuffle == 0 ? 64 : 0, .workers = 3, .shuffle = shuffle},
          .world = options,
          .extend = [](Game& more) { more.system<fire_turrets>(); }});
  }

  /// It is fired two ticks from now.
  std::optional<Hit> outcome_of(const Shot& shot, bool is_spent = false) {
    hits.clear();
    submit(edit::spawn(shot.from, Turret{shot, is_spent}));
    play(7);
    EXPECT_LE(hits.size(), 1U);
    return hits.empty() ? std::nullopt : std::optional{hits.front()};
  }

  EntityId target_of(const Shot& shot) { return outcome_of(shot).value_or(Hit{}).target; }
};

TEST_F(LagCompensation, ShotsAtAMovingTargetAsItWasSeenHitAndThoseJustBesideItMiss) {
  constexpr float radius = 0.3F;
  constexpr std::size_t shots = 200;
  for (const double ping : {50, 100, 200}) {
    // Within ghost reach, and far beyond it on another worker, where it also crosses borders.
    for (const Orbit& orbit : {Orbit{{-30, -30}, 3}, Orbit{{0, 50}, 6}}) {
      SCOPED_TRACE(testing::Message() << ping << " ms, radius " << orbit.radius);
      open({ping, 5, 0.01, {.cells = 16, .workers = 2}});
      const EntityId target = submit(edit::spawn(Position{}, Orbit{orbit}, HitShape::sphere(radius)));
      Player& player = join();
      EXPECT_EQ(worker_at(player.position()) != worker_at(*world().get<Position>(target)), orbit.radius > 3);
      for (const double aside : {0.0, 0.8 * radius, 1.2 * radius, -1.2 * radius}) {
        std::size_t fired = 0;
        hits.clear();
        player.script = [&] {
          if (fired == shots) return Stick{};
          ++fired;
          const DVec2 way = player.prediction.shown_at(target)->xy() - player.position().xy();
          return Stick{.aim = 1.1 * (way + (aside * normalize(DVec2{-way.y, way.x}))), .presses = shoots};
        };
        play(shots + 30);
        ASSERT_EQ(fired, shots);
        const std::size_t as_seen = std::abs(aside) < radius ? hits.size() : shots - hits.size();
        EXPECT_GE(as_seen, shots * 99 / 100) << aside << " aside";
      }
    }
  }
}

TEST_F(LagCompensation, ADoorThatWasOpenWhenTheShooterLookedLetsTheShotPassThoughItIsShutNow) {
  for (const double ping : {50, 100, 200}) {
    open({.ping_ms = ping, .run = {.cells = 16, .workers = 2}});
    const EntityId door = submit(edit::spawn(Position{-30, 10}, HitShape::box({2, 0.2, 0}, 0)));
    const EntityId target = submit(edit::spawn(Position{-30, 20}, HitShape::sphere(0.5)));
    Player& player = join();
    std::map<std::uint64_t, EntityId> seen;
    player.script = [&] {
      seen[player.prediction.tick() + 1] = player.prediction.get<HitShape>(door)->groups == 0 ? target : door;
      return Stick{.aim = {0, 60}, .presses = shoots};
    };
    const std::uint64_t shut = world().tick() + 30;
    submit(edit::set(door, HitShape::box({2, 0.2, 0})), shut);
    play(90);

    int through_the_shut_door = 0;
    for (const Hit& hit : hits) {
      EXPECT_EQ(hit.target, seen.at(hit.fired_tick)) << ping << " ms, tick " << hit.fired_tick;
      through_the_shut_door += hit.target == target && hit.fired_tick > shut ? 1 : 0;
    }
    EXPECT_GE(through_the_shut_door, ping * 60 / 1000);
    EXPECT_EQ(hits.back().target, door);
  }
}

TEST_F(LagCompensation, AHitShowsOnceAndAbove220MsOnlyWhenTheServersArrives) {
  for (const double ping : {200, 260}) {
    open({ping});
    const EntityId target = submit(edit::spawn(Position{-20, -30.4}, HitShape::sphere(0.5)));
    Player& player = join(1, {.checks_rollback = true});
    std::vector<bool> were_predicted;
    player.prediction.on<Hit>([&](const Effect<Hit>& hit, bool is_predicted) {
      EXPECT_EQ(hit.value.target, target);
      were_predicted.push_back(is_predicted);
    });
    for (int shot = 0; shot < 3; ++shot) {
      player.held = {.aim = {20, 0}, .presses = shoots};
      play(4);
    }
    EXPECT_EQ(were_predicted.size(), ping < 220 ? 3U : 0U);
    play(60);
    EXPECT_EQ(were_predicted, std::vector<bool>(3, ping < 220));
    EXPECT_EQ(player.prediction.predicts_hits(), ping < 220);
  }
}

TEST_F(Shots, TheNearestInTheShotsGroupsIsHitWhereverTheyAreAndEvenIfTheShooterIsGone) {
  open_with_turrets();
  const EntityId nearest = submit(edit::spawn(Position{-40, -40}, HitShape::sphere(1, 2)));
  const EntityId next = submit(edit::spawn(Position{40, 40}, HitShape::sphere(1, 1)));
  submit(edit::spawn(Position{80, 80}, HitShape::box({1, 1, 0}, 3)));
  play(2);
  const Shot shot{.from = {-90, -90}, .to = {90, 90}, .damage = 7, .weapon = 9};

  const Hit hit = outcome_of(shot).value();
  EXPECT_EQ(hit.target, nearest);
  EXPECT_NEAR(hit.distance, (50 * std::sqrt(2)) - 1, 1e-6);
  EXPECT_NEAR(hit.point.x, -40 - std::sqrt(0.5), 1e-6);
  EXPECT_EQ(std::pair(hit.damage, hit.weapon), std::pair(7, 9U));
  EXPECT_EQ(outcome_of(shot, true)->target, nearest);
  EXPECT_EQ(target_of({.from = shot.from, .to = shot.to, .groups = 1}), next);
  EXPECT_FALSE(outcome_of({.from = shot.from, .to = {-41, -41}}));
}

TEST_F(Shots, TheHistoryOfAMovingPlatformOutlastsRandomHandoversAndRewindIsCapped) {
  open_with_turrets(usual_world, 5);
  const EntityId platform = submit(edit::spawn(Position{}, Orbit{{}, 50}, HitShape::box({0.05, 0.05, 0})));
  play(40);
  const auto hits_it_as_of = [&](double ticks_ago, float lag) {
    const double angle = 8 * (static_cast<double>(world().tick() + 2) - ticks_ago) / 60 / 50;
    const Position beyond = Position::at(60.0 * DVec2{std::cos(angle), std::sin(angle)});
    return target_of({.from = {}, .to = beyond, .lag = lag}) == platform;
  };
  for (const float lag : {0.0F, 0.5F, 7.25F, 23.5F, 24.0F}) {
    EXPECT_TRUE(hits_it_as_of(lag, lag)) << lag;
    EXPECT_FALSE(hits_it_as_of(lag + 1, lag)) << lag;
  }
  EXPECT_FALSE(hits_it_as_of(40, 40));
  EXPECT_TRUE(hits_it_as_of(24, 40));
  EXPECT_TRUE(hits_it_as_of(0, -3));
  const auto is_a_remembered_tick = [](const FieldText& field) {
    return field.path.starts_with("HitHistory.") && field.path.ends_with("].tick");
  };
  EXPECT_THAT(std::ranges::count_if(world().fields(platform), is_a_remembered_tick),
              testing::AllOf(testing::Gt(24), testing::Lt(56)));
}

TEST_F(Shots, NothingIsHitBeforeItWasThereOrOnTheWayOfATeleport) {
  open_with_turrets();
  const EntityId target = submit(edit::spawn(Position{0, 0}, HitShape::sphere(0.05F), Teleports{}));
  play(3);
  EXPECT_FALSE(outcome_of({.from = {0, -5}, .to = {0, 5}, .lag = 10}));
  submit(edit::set(target, Position{0.4, 0}, Teleports{1}));
  EXPECT_FALSE(outcome_of({.from = {0.2, -5}, .to = {0.2, 5}, .lag = 1.5}));
  submit(edit::set(target, Position{0.8, 0}));
  EXPECT_TRUE(outcome_of({.from = {0.6, -5}, .to = {0.6, 5}, .lag = 1.5}));
}

TEST_F(Shots, ATargetOfAnySpeedIsHitWhereItWasAndBetweenTicks) {
  const auto fly = [](Query<Position, const Magnet> jets, const Time& time) {
    for (auto [jet, position, magnet] : jets) position.x = magnet.pull * static_cast<double>(time.tick) / 60;
  };
  for (const float speed : {19.0F, 60.0F, 200.0F}) {
    open({.run = {.cells = 16, .workers = 3},
          .world = {.edges = Edges::clamp, .bounds = {{-500, -500}, {500, 500}}, .reach = 4},
          .extend = [&](Game& more) { more.system<fire_turrets>().system("fly", fly); }});
    const EntityId jet = submit(edit::spawn(Position{}, Magnet{speed}, HitShape::sphere(0.05F)));
    play(30);
    const auto shot_at = [&](double ticks_ago, float lag) {
      const double x = speed * (static_cast<double>(world().tick() + 2) - ticks_ago) / 60;
      return Shot{.from = {x, -20}, .to = {x, 20}, .lag = lag};
    };
    for (const float lag : {0.0F, 0.5F, 18.0F, 18.5F, 24.0F}) {
      EXPECT_EQ(target_of(shot_at(lag, lag)), jet) << speed << " m/s, lag " << lag;
      EXPECT_FALSE(outcome_of(shot_at(lag + 1, lag))) << speed << " m/s, lag " << lag;
    }
  }
}

TEST_F(Shots, ATargetThatHasTeleportedIsHitWhereItWasInThreeTicksAndShieldsWhatStoodBehind) {
  std::uint64_t landed = 0;
  open({.run = {.cells = 16, .workers = 3}, .extend = [&](Game& more) {
          more.system<fire_turrets>().system("note landing", [&](Inbox<Hit> inbox, const Time& time) {
            for (auto [hit, target] : inbox) landed = time.tick - hit->fired_tick;
          });
        }});
  const EntityId target = submit(edit::spawn(Position{}, HitShape::sphere(0.5)));
  const EntityId behind = submit(edit::spawn(Position{0, 10}, HitShape::sphere(0.5)));
  for (const std::uint64_t ticks_before : {0, 1, 9, 10}) {
    submit(edit::set(target, Position{}));
    play(30);
    const std::uint64_t fired = world().tick() + 20;
    submit(edit::set(target, Position{90, -90}), fired - ticks_before);
    play(18);
    const Hit hit = outcome_of({.from = {0, -20}, .to = {0, 20}, .lag = 10}).value();
    EXPECT_EQ(hit.target, ticks_before < 10 ? target : behind) << ticks_before;
    EXPECT_EQ(landed, 3U);
  }
}

TEST_F(Shots, ARiderIsNotHitOnTheWayOfItsParentsTeleport) {
  WorldOptions with_riders = usual_world;
  with_riders.attachment_reach = 3;
  open_with_turrets(with_riders);
  const EntityId parent = submit(edit::spawn(Position{0, 0}, Teleports{}));
  // Whichever comes second finds the links above it counted already.
  const EntityId seat = submit(edit::spawn(Position{}, Attached{parent}));
  for (const float y : {1.0F, 2.0F})
    submit(edit::spawn(Position{}, Attached{seat, {0, y, 0}}, HitShape::sphere(0.05F)));
  play(5);
  submit(edit::set(parent, Position{0.4, 0}, Teleports{1}));
  EXPECT_FALSE(outcome_of({.from = {0.2, -5}, .to = {0.2, 5}, .lag = 1.5}));
  submit(edit::set(parent, Position{0.8, 0}));
  EXPECT_TRUE(outcome_of({.from = {0.6, -5}, .to = {0.6, 5}, .lag = 1.5}));
}

TEST_F(Shots, ALongOneWithMuchLagHitsInASmallWrappingWorld) {
  open_with_turrets({.edges = Edges::wrap, .bounds = {.max = {30, 30}}, .reach = 4});
  const EntityId target = submit(edit::spawn(Position{3, 5}, HitShape::sphere(0.5)));
  play(30);
  EXPECT_EQ(target_of({.from = {10, 5}, .to = {35, 5}, .lag = 24}), target);
}

TEST_F(Shots, InAServedWorldABadShapeIsOneFaultOfItsEntityAndTheLastGoodOneStandsIn) {
  open({.run = {.on_fault = OnFault::set_aside, .cells = 4},
        .extend = [](Game& more) { more.system<fire_turrets>(); }});
  const EntityId target = submit(edit::spawn(Position{5, 0}, HitShape::sphere(1), Orbit{{5, 0}, 0.01}));
  submit(edit::spawn(Position{5, 3}, HitShape::sphere(1)));
  play(2);
  std::vector<Fault> faults;
  stage->live().subscribe({}, [&](const std::shared_ptr<const Frame>& frame) {
    std::ranges::copy(frame->faults, std::back_inserter(faults));
  });
  const std::map<std::string, HitShape> bad_shapes{{"reaches 5", HitShape::sphere(5)},
                                                   {"half of -1", HitShape::sphere(-1)},
                                                   {"half of 1, nan", HitShape::box({1, std::nanf(""), 1})},
                                                   {"kind 100", {static_cast<HitShape::Kind>(100)}}};
  for (const auto& [problem, shape] : bad_shapes) {
    submit(edit::set(target, shape));
    faults.clear();
    play(10);
    ASSERT_EQ(faults.size(), 1U) << problem;
    EXPECT_EQ(faults.front().entity, target);
    EXPECT_THAT(faults.front().problem, HasSubstr(problem));
    EXPECT_NEAR(outcome_of({.to = {9, 0}}).value().distance, 4, 0.02);
  }
}

TEST_F(Shots, TheyHitTurnedBoxesAndCapsulesIn3DAndAcrossAWrappingEdge) {
  game = shooter::game<Stick>(
      {.dimensions = 3, .edges = Edges::wrap, .bounds = {.max = {100, 100, 100}}, .reach = 4});
  game.system<fire_turrets>().system("note hits", [this](Inbox<Hit> landed) {
    for (auto [hit, target] : landed) hits.push_back(*hit);
  });
  serve(game, protocol());
  stage = std::make_unique<Rehearsal>(game, RehearsalOptions{.run = {.threads = 1, .cells = 8}});
  submit(edit::spawn(Position{2, 50, 50}, HitShape::capsule(0.5, 3)));
  submit(edit::spawn(Position{50, 50, 50}, HitShape::box({3, 0.1, 1}),
                     Orientation::heading(std::numbers::pi / 2)));
  play(2);
  const auto distance_to = [&](Position from, DVec3 way) {
    return outcome_of({.from = from, .to = from + way}).value_or(Hit{.distance = -1}).distance;
  };
  EXPECT_NEAR(distance_to({95, 50, 50.9}, {20, 0, 0}), 6.5, 1e-6);
  EXPECT_NEAR(distance_to({95, 50, 51.3}, {20, 0, 0}), 6.6, 1e-6);
  EXPECT_EQ(distance_to({95, 50, 51.6}, {20, 0, 0}), -1);
  EXPECT_NEAR(distance_to({2, 50, 60}, {0, 0, -20}), 8.5, 1e-6);
  EXPECT_NEAR(distance_to({40, 52.5, 50}, {20, 0, 0}), 9.9, 1e-4);
  EXPECT_EQ(distance_to({40, 52.5, 51.1}, {20, 0, 0}), -1);
  EXPECT_EQ(distance_to({52, 40, 50}, {0, 20, 0}), -1);
}

TEST_F(Shots, AShapeOrOptionThatCouldMakeThemMissIsRefused) {
  open_with_turrets();
  submit(edit::spawn(Position{}, HitShape::box({4, 3, 0})));
  EXPECT_THAT([&] { play(2); }, testing::ThrowsMessage<UsageError>(HasSubstr("reaches 5 from its position")));
  EXPECT_THAT([] { shooter::game<Stick>({}, {.hitscan = {.max_rewind_seconds = 3}}); },
              testing::ThrowsMessage<UsageError>(HasSubstr("max_rewind_seconds is 3")));
  for (const auto& [given, meant] : {std::pair{0.0, 60.0}, {30.0, 30.0}})
    EXPECT_EQ(shooter::game<Stick>({.tick_hz = given}).definition().world.tick_hz, meant);
}

TEST_F(Shots, DamageAndHealingShareOneQueueInWhichTheDeadStayDead) {
  std::vector<EntityId> killers;
  open({.extend = [&](Game& more) {
    more.system<fire_turrets>().system(
        "regenerate", [](Query<const HitPoints, With<Magnet>> hurt, Events<HealthChange> queue) {
          for (auto [entity, points] : hurt) queue.push(entity, {1});
        });
    more.system("mourn", [&](Inbox<Died> deaths) {
      for (auto [death, entity] : deaths) killers.push_back(death->killer);
    });
  }});
  const EntityId target = submit(edit::spawn(Position{5, 0}, HitShape::sphere(1), HitPoints{}));
  const auto health = [&] { return world().get<HitPoints>(target)->value; };
  outcome_of({.to = {9, 0}, .damage = 30});
  EXPECT_EQ(health(), 70);
  submit(edit::send(target, HealthChange{INT32_MAX}));
  play(1);
  EXPECT_EQ(health(), 100);
  submit(edit::set(target, Magnet{}));
  const Hit fatal = outcome_of({.to = {9, 0}, .damage = 100}).value();
  outcome_of({.to = {9, 0}, .damage = 100});
  EXPECT_EQ(health(), 0);
  EXPECT_THAT(killers, ElementsAre(fatal.shooter));
}

}  // namespace
}  // namespace shardless::range
