#include "cluster/wire/broker_wire.hpp"
#include "cluster/wire/messages.hpp"
#include "cluster/wire/mpi_wire.hpp"
#include "nats/nats.hpp"
#include "support/mpirun.hpp"
#include "support/nats_servers.hpp"
#include "support/process_matchers.hpp"
#include "support/temporary_folder.hpp"

#include <future>

namespace shardless::cluster {
namespace {

using testing::HasSubstr;

#ifdef WITH_NATS

TEST(BrokerWire, TransfersBothWaysOutliveARealServerThatIsKilledAndRestarted) {
  support::NatsServers servers;
  const nats::NatsAddress address = nats::parse_nats_address(servers.address());
  const auto first_broker = nats::connect_nats(address, {});
  const auto second_broker = nats::connect_nats(address, {});
  BrokerWire first{*first_broker, system_clock(), "wire", 0, 2};
  BrokerWire second{*second_broker, system_clock(), "wire", 1, 2};
  const Bytes there = message_of(1, std::size_t{24} << 20U);
  const Bytes back = message_of(2, std::size_t{9} << 20U);

  // The small message passes the large one, which is thus under way when the server dies.
  first.send(1, 0, there);
  first.send(1, 1, {});
  second.receive(1);
  servers.kill();
  second.send(0, 0, back);
  servers.restart();

  EXPECT_TRUE(same(second.receive(0).bytes, there));
  EXPECT_TRUE(same(first.receive(0).bytes, back));
  EXPECT_GT(second.traffic().resent, 0U);
}

TEST(NatsSubscription, MayEndWhileItsMessagesArrive) {
  const support::NatsServers servers;
  const auto broker = nats::connect_nats(nats::parse_nats_address(servers.address()), {});
  // libnats copies a message between finding its subscription and locking that, so large ones hit the gap.
  const Bytes large(broker->max_payload());
  for (int round = 0; round < 40; ++round) {
    std::promise<void> arrival;
    bool has_arrived = false;
    const auto subscription = broker->subscribe("news", [&](std::span<const std::byte>) {
      if (!std::exchange(has_arrived, true)) arrival.set_value();
    });
    for (int message = 0; message < 4; ++message) broker->publish("news", large);
    ASSERT_EQ(arrival.get_future().wait_for(std::chrono::minutes{1}), std::future_status::ready);
  }
}

#endif

#ifdef RANKS_PROGRAM

void expect_three_ranks_to_end_well(const support::Words& arguments, const support::Words& settings = {}) {
  const auto finished =
      support::run(support::mpirun(3, support::joined({RANKS_PROGRAM}, arguments), settings));
  EXPECT_THAT(finished, support::Succeeded());
  for (const std::string rank : {"0", "1", "2"})
    EXPECT_THAT(finished.output, HasSubstr("rank " + rank + " of 3 is done"));
}

TEST(MpiWire, ThreadsExchangeOnTheirLanesAndRanksFinishWithMessagesUnderWay) {
  expect_three_ranks_to_end_well({"exchange"});
}

TEST(MpiWire, ALargeMessageArrivesWhileItsSenderMakesNoCall) {
  const support::TemporaryFolder folder;
  // Else the receiver would copy it out of the sender's memory by itself.
  expect_three_ranks_to_end_well({"look-away", folder.path("arrived")},
                                 {"--mca", "btl_vader_single_copy_mechanism", "none"});
}

TEST(MpiWire, ARankThatLeavesEarlyInterruptsTheOthers) { expect_three_ranks_to_end_well({"leave"}); }

TEST(MpiWire, AbortingEndsEveryRankWithTheCode) {
  EXPECT_EQ(support::run(support::mpirun(3, {RANKS_PROGRAM, "abort", "7"})).exit_code, 7);
}

#else

TEST(MpiWire, ABuildWithoutMpiSaysSo) {
  EXPECT_THAT(open_mpi, testing::ThrowsMessage<InputError>(HasSubstr("built without MPI")));
}

#endif

}  // namespace
}  // namespace shardless::cluster
