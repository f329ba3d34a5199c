#include "cluster/processes/herd.hpp"
#include "support/nats_servers.hpp"

namespace support {
namespace {

using ClusterWithAService = HerdTest;

TEST_F(ClusterWithAService, AHungCallHoldsUpNeitherADrainNorAStopAndIsMadeAgainWithItsKey) {
  const NatsServers servers;
  const auto start_shop = [&](const Words& flags) -> Process& {
    const Words shared{"--cluster", servers.address(), "--lease", "8", "--accounts", "accounts.db"};
    return start(joined(shared, flags), {.program = SHOP_PROGRAM});
  };
  for (int worker = 0; worker < 2; ++worker)
    start_shop({"--expect-workers", "2", "--hang-at", "1", "--after-commit"});
  wait_until("a call to hang", [&] { return output().find("hanging") != std::string::npos; });
  Process& leaving = follower();
  leaving.send_signal(SIGTERM);
  EXPECT_EQ(report_at_end(leaving).text("stopped_by"), "drain");
  // Only a world that steps passes this on.
  wait_for_log("service 'accounts' waits for the call that was under way");
  EXPECT_THAT(log(), HasSubstr("service 'accounts' has not returned from Login"));
  Process& last = coordinator();
  last.send_signal(SIGTERM);
  EXPECT_EQ(report_at_end(last).text("stopped_by"), "signal");

  for (int worker = 0; worker < 2; ++worker) start_shop({"--expect-workers", "3"});
  EXPECT_EQ(report_at_end(start_shop({"--expect-workers", "3"})).number("result/distinct_accounts"), 6);
}

}  // namespace
}  // namespace support
