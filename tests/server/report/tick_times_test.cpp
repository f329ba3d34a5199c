#include "server/report/tick_times.hpp"

#include <gtest/gtest.h>

namespace shardless::server {
namespace {

TEST(TickTimes, TheMeanIsExactAndQuantilesAreWithinHalfAPercent) {
  TickTimes times;
  for (int ms = 1000; ms >= 1; --ms) times.add(Milliseconds{ms});
  EXPECT_EQ(times.mean_ms(), 500.5);
  EXPECT_NEAR(times.quantile_ms(0.5), 500, 2.5);
  EXPECT_NEAR(times.quantile_ms(0.99), 990, 4.95);
}

}  // namespace
}  // namespace shardless::server
