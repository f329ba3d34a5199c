#include "persistence/services/call_queue.hpp"

#include "cell/plan/plan.hpp"
#include "persistence/support.hpp"

namespace shardless::test {
namespace {

using namespace std::chrono_literals;

/// Runs a queue on a clock of its own. Calls are known by their numbers, from 0.
class CallOrder : public testing::Test {
 protected:
  void add(std::uint64_t sender) {
    const Envelope envelope{.sender = sender, .request = added++};
    const Count content;
    MessageBuffer call{plan.channels, plan.channels.for_sending("Count").value()};
    call.add_copy({&envelope, &content, nullptr});
    queue.add(0, std::move(call));
  }

  /// Each attempt takes a millisecond.
  void run_for(Duration duration, detail::FunctionRef<bool(std::uint64_t number)> succeeds) {
    for (const Instant end = now + duration; now < end;) {
      const auto job = queue.next(now);
      now = job ? now + 1ms : std::min(queue.next_due(), end);
      if (!job) continue;
      ++attempts;
      const std::uint64_t number = (*job)->call[0].envelope->request;
      if (succeeds(number)) {
        done.push_back(number);
        queue.finish(*job);
      } else {
        queue.fail(*job, now);
      }
    }
  }

  const Plan plan{Game{}.message<Count>().definition()};
  persistence::CallQueue queue;
  Instant now{};
  std::uint64_t added = 0;
  int attempts = 0;
  std::vector<std::uint64_t> done;
};

TEST_F(CallOrder, AnOutageOfAnHourLosesNoneKeepsTheirOrderAndIsNotHammered) {
  for (std::uint64_t call = 0; call < 5; ++call) add(call % 2);
  run_for(1h, [](std::uint64_t) { return false; });
  EXPECT_EQ(queue.failing(), 5U);
  EXPECT_LT(attempts, 750);
  run_for(11s, [](std::uint64_t) { return true; });
  EXPECT_THAT(done, ElementsAre(0, 1, 2, 3, 4));
  EXPECT_EQ(queue.failing(), 0U);
}

TEST_F(CallOrder, OneThatNeverSucceedsHoldsUpTheRestForSecondsAndIsStillRetried) {
  for (int call = 0; call < 4; ++call) add(7);
  run_for(1s, [](std::uint64_t number) { return number != 1; });
  EXPECT_THAT(done, ElementsAre(0));
  run_for(3s, [](std::uint64_t number) { return number != 1; });
  EXPECT_THAT(done, ElementsAre(0, 2, 3));
  add(7);
  run_for(5ms, [](std::uint64_t number) { return number != 1; });
  run_for(11s, [](std::uint64_t) { return true; });
  EXPECT_THAT(done, ElementsAre(0, 2, 3, 4, 1));
}

TEST_F(CallOrder, ManyThatNeverSucceedDoNotEachCostAWait) {
  for (std::uint64_t call = 0; call < 1000; ++call) add(call);
  run_for(6s, [](std::uint64_t number) { return number % 2 == 1; });
  EXPECT_EQ(done.size(), 500U);
  EXPECT_EQ(queue.failing(), 500U);
}

TEST_F(CallOrder, ARunOfFailingOnesIsPassed) {
  for (std::uint64_t call = 0; call < 11; ++call) add(call);
  run_for(15s, [](std::uint64_t number) { return number == 10; });
  EXPECT_THAT(done, ElementsAre(10));
}

TEST_F(CallOrder, AnOutageThatEndsBetweenTwoAttemptsLetsOnlyAnotherSendersCallAhead) {
  for (const std::uint64_t sender : {1, 1, 2, 2}) add(sender);
  run_for(1min, [&](std::uint64_t) { return attempts > 6; });
  EXPECT_THAT(done, ElementsAre(2, 0, 1, 3));
}

}  // namespace
}  // namespace shardless::test
