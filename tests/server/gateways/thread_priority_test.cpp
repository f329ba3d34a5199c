#include "ecs/thread_priority.hpp"

#include "ecs/executor.hpp"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <latch>
#include <thread>

namespace shardless {
namespace {

TEST(ThreadPriority, TheThreadsOfAnExecutorGiveWayIfItsMakerDoes) {
  const int usual = getpriority(PRIO_PROCESS, 0);
  std::array<int, 2> niceness{};
  std::jthread{[&] {
    lower_thread_priority();
    std::latch both{2};
    Executor{2}.for_each(2, [&](std::size_t index) {
      both.arrive_and_wait();
      niceness.at(index) = getpriority(PRIO_PROCESS, 0);
    });
  }}.join();
  EXPECT_THAT(niceness, testing::Each(std::min(usual + 5, 19)));
  EXPECT_EQ(getpriority(PRIO_PROCESS, 0), usual);
}

}  // namespace
}  // namespace shardless
