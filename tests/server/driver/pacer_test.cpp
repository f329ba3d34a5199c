#include "server/driver/pacer.hpp"

#include <gtest/gtest.h>

namespace shardless::server {
namespace {

using namespace std::chrono_literals;

TEST(Pacer, KeepsToTheRateAndNeverMakesUpLostTime) {
  const SteadyClock::time_point start{};
  Pacer pacer{10, start};
  pacer.finish_tick(start + 30ms);
  EXPECT_EQ(pacer.due(), start + 100ms);
  pacer.finish_tick(start + 550ms);
  EXPECT_EQ(pacer.due(), start + 550ms);
  pacer.finish_tick(start + 551ms);
  EXPECT_EQ(pacer.due(), start + 650ms);
}

}  // namespace
}  // namespace shardless::server
