#include "support/simulated/clock.hpp"

#include <gmock/gmock.h>

#include <set>
#include <utility>

namespace shardless::simulation {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

TEST(SimulatedClock, JumpsAheadWhenAllThreadsWait) {
  SimulatedClock clock{1};
  const Instant start = clock.now();
  std::vector<Duration> woken;
  {
    const auto sleeper = [&](Duration duration) {
      return clock.start([&, duration] {
        clock.sleep_for(duration);
        woken.push_back(clock.now() - start);
      });
    };
    const std::array threads{sleeper(50min), sleeper(1ns), sleeper(2s)};
  }
  EXPECT_THAT(woken, ElementsAre(1ns, 2s, 50min));
}

TEST(SimulatedClock, TheSeedPicksAmongThreadsThatCanRun) {
  std::set<std::string> orders;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    SimulatedClock clock{seed};
    std::string order;
    {
      const auto writer = [&](char letter) { return clock.start([&, letter] { order += letter; }); };
      const std::array threads{writer('a'), writer('b'), writer('c')};
    }
    orders.insert(order);
  }
  EXPECT_THAT(orders, ElementsAre("abc", "acb", "bac", "bca", "cab", "cba"));
}

TEST(SimulatedClock, APausedProcessMissesNeitherASignalNorADeadline) {
  SimulatedClock clock{1};
  SimulatedProcess& process = clock.add_process("worker");
  std::mutex mutex;
  Condition changed{process};
  bool ready = false;
  int ended = 0;
  const auto waiter = process.start([&] {
    std::unique_lock lock{mutex};
    changed.wait(lock, [&] { return ready; });
    ++ended;
  });
  const auto sleeper = process.start([&] {
    process.sleep_for(2s);
    ++ended;
  });
  clock.sleep_for(1s);
  process.pause();
  ready = true;
  changed.notify_all();
  clock.sleep_for(10s);
  EXPECT_EQ(ended, 0);
  process.resume();
  clock.sleep_for(1ns);
  EXPECT_EQ(ended, 2);
}

TEST(SimulatedClock, AbortsWithTheSeedAndTheReasonWhenARunCannotEnd) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto join_paused = [] {
    SimulatedClock clock{7};
    SimulatedProcess& process = clock.add_process("worker 2");
    process.pause();
    process.start([] {});
  };
  EXPECT_DEATH(join_paused(), "seed 7.*deadlock.*worker 2, paused");
  EXPECT_DEATH(SimulatedClock(7, 1s).sleep_for(2s), "does not end within the clock's limit");
  const auto wait_in_task = [] {
    SimulatedClock clock{7};
    clock.run_at(clock.now(), [&] { clock.sleep_for(1s); });
    clock.sleep_for(1s);
  };
  EXPECT_DEATH(wait_in_task(), "a handler or a task waits");
  const auto wait_on_foreign_thread = [] {
    SimulatedClock clock{7};
    std::thread{[&] { clock.sleep_for(1s); }}.join();
  };
  EXPECT_DEATH(wait_on_foreign_thread(), "a thread that the clock did not start");
}

}  // namespace
}  // namespace shardless::simulation
