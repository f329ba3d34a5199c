#include "server/gateways/overload_controller.hpp"

#include <gmock/gmock.h>

#include <cmath>

namespace shardless::server {
namespace {

/// A gateway whose time is made up. Its loads are shares of a tick.
class Overload : public testing::Test {
 protected:
  static constexpr double period = 1.0 / 30;

  void round(double load, double world_period = period) {
    const double elapsed = std::max(load * period, world_period);
    now += from_seconds(elapsed);
    const unsigned before = controller.level();
    ticks_waiting += elapsed / world_period;
    const double ticks = std::floor(ticks_waiting);
    ticks_waiting -= ticks;
    controller.note_round(now, from_seconds(load * period), static_cast<std::size_t>(ticks));
    changes += controller.level() != before ? 1 : 0;
  }

  /// Each level halves the part of the load that is not fixed.
  void run(double seconds, double fixed, double at_full_rates) {
    for (const Instant end = now + from_seconds(seconds); now < end;)
      round(fixed + (at_full_rates / (1U << controller.level())));
  }

  Instant now;
  OverloadController controller{1 / period, 8, now};
  double ticks_waiting = 0;
  int changes = 0;
};

TEST_F(Overload, AGatewayThatKeepsUpIsLeftAloneDespiteHiccups) {
  for (int hiccup = 0; hiccup < 20; ++hiccup) {
    run(0.1 * (hiccup + 5), 0.2, 0.65);
    round(30);
  }
  EXPECT_EQ(changes, 0);
}

TEST_F(Overload, ANearlyFullGatewayKeepsItsRatesThroughShortSpellsButNotALastingOne) {
  for (int spell = 0; spell < 20; ++spell) {
    run(1, 0.7, 0.25);
    run(0.2, 0.8, 0.3);
  }
  EXPECT_EQ(changes, 0);
  run(0.8, 0.8, 0.3);
  EXPECT_EQ(controller.level(), 1);
}

TEST_F(Overload, AWorldThatRunsSlowlyLeavesItsGatewayMoreTime) {
  for (int tick = 0; tick < 100; ++tick) round(2, 4 * period);
  EXPECT_EQ(changes, 0);
}

TEST_F(Overload, RatesAreLoweredWithinHalfASecond) {
  run(1, 0.1, 0.1);
  run(0.5, 0.1, 1.2);
  EXPECT_EQ(controller.level(), 1);
}

TEST_F(Overload, ASevereOneTakesSeveralStepsAtOnce) {
  run(3.5, 0.2, 20);
  EXPECT_EQ(controller.level(), 5);
  EXPECT_EQ(changes, 2);
}

TEST_F(Overload, TheLevelStopsAtItsLimitAndReturnsInLongStepsOnceLittleIsLeftToDo) {
  run(10, 2, 0);
  EXPECT_EQ(controller.level(), 8);
  run(1.5, 0.001, 0);
  EXPECT_EQ(controller.level(), 8);
  changes = 0;
  run(3.5, 0.001, 0);
  EXPECT_EQ(controller.level(), 0);
  EXPECT_LE(changes, 2);
}

TEST_F(Overload, ALevelThatWasTooHighIsSoonLeftEvenIfMostOfTheLoadIsFixed) {
  for (const double fixed : {0.5, 0.65, 0.78}) {
    run(10, 2, 0);
    run(7, fixed, 0.1);
    EXPECT_EQ(controller.level(), 0) << fixed;
  }
}

TEST_F(Overload, NoSteadyLoadMakesTheLevelOscillateOrStickOnceItHasGone) {
  for (const double fixed : {0.0, 0.2, 0.5, 0.8}) {
    for (int step = 0; step < 25; ++step) {
      const double at_full_rates = std::pow(1.13, step);
      SCOPED_TRACE(testing::Message() << fixed << " + " << at_full_rates);
      run(30, fixed, at_full_rates);
      changes = 0;
      run(60, fixed, at_full_rates);
      EXPECT_EQ(changes, 0);
      EXPECT_LT(controller.load(), 1);
      run(30, 0.1, 0.2);
      EXPECT_EQ(controller.level(), 0);
    }
  }
}

}  // namespace
}  // namespace shardless::server
