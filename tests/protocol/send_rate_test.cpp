#include "protocol/link_path.hpp"

namespace shardless::transport {
namespace {

TEST(SendRate, SteadyStateIsNeverHeldBackByChanceLoss) {
  for (const double loss : {0.01, 0.03, 0.05}) {
    for (const std::size_t bytes : {400, 1190, 3000}) {
      Path path{{.delay = 50ms, .jitter = 10ms, .loss = loss}, bytes};
      path.near.state_bytes = bytes;
      path.far.state_bytes = 10;
      std::size_t least_allowance = SIZE_MAX;
      path.run_until(
          [&] { return (least_allowance = std::min(least_allowance, path.near.link.allowance())) == 0; },
          3min);
      EXPECT_GE(least_allowance, bytes) << loss;
      EXPECT_EQ(path.near.state_bytes_refused, 0) << loss << ' ' << bytes;
    }
  }
}

TEST(SendRate, ALongerRouteIsNotTakenForAQueue) {
  Path path{{.delay = 20ms}};
  path.near.state_bytes = 1100;
  path.run_for(6s);
  path.conditions.delay = 100ms;
  path.run_for(20s);
  EXPECT_EQ(path.near.state_bytes_refused, 0);
}

TEST(SendRate, APathThatAlwaysLosesAQuarterKeepsAUsefulRate) {
  Path path{{.delay = 50ms, .loss = 0.25}};
  path.near.state_bytes = 3000;
  path.run_for(20s);
  path.near.state_bytes_refused = 0;
  path.run_for(60s);
  EXPECT_LT(path.near.state_bytes_refused, 0.1 * 3000 * 1800);
}

TEST(SendRate, ItBacksOffToWhatACongestedPathCarriesAndRecovers) {
  // The first router shows congestion by loss alone, and the second by delay.
  for (const Duration longest_queue : {Duration{40ms}, Duration{5s}}) {
    SCOPED_TRACE(in_seconds(longest_queue));
    Path path{{.delay = 50ms}};
    path.near.state_bytes = 10'000;
    path.run_for(3s);
    EXPECT_GT(path.near.link.statistics().send_rate, 300'000);

    path.capacity = 60'000;
    path.longest_queue = longest_queue;
    path.run_for(20s);
    const std::uint64_t sent_before = path.near.link.statistics().bytes_sent;
    path.bytes_routed = 0;
    Duration worst_queue{};
    for (int ticks = 0; ticks < 60 * 30; ++ticks, path.step())
      worst_queue = std::max(worst_queue, path.router_free - path.now);
    EXPECT_GT(path.bytes_routed, 0.75 * 60 * path.capacity);
    EXPECT_LT(path.near.link.statistics().bytes_sent - sent_before, 1.3 * path.bytes_routed);
    EXPECT_LT(in_seconds(worst_queue), 0.75);

    path.capacity = 0;
    path.run_for(8s);
    path.near.state_bytes_refused = 0;
    path.run_for(2s);
    EXPECT_EQ(path.near.state_bytes_refused, 0);
  }
}

}  // namespace
}  // namespace shardless::transport
