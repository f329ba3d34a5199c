#include "transport/rig.hpp"

#include <set>

namespace shardless::transport {
namespace {

TEST(MemoryNetwork, ASeedFixesWhatIsLostDoubledAndDelayed) {
  const auto arrivals = [](std::uint64_t seed) {
    MemoryNetwork network{seed, {.delay = 50ms, .jitter = 20ms, .loss = 0.25, .duplication = 0.1}};
    const auto from = network.open();
    const auto to = network.open();
    Datagrams batch;
    for (int number = 0; number < 2000; ++number) batch.add(to->address(), view(std::to_string(number)));
    from->send(batch, {});
    to->receive(Instant{29ms}, [](const Address&, ByteView) { ADD_FAILURE() << "one came early"; });
    std::vector<std::string> arrived;
    to->receive(Instant{70ms}, [&](const Address&, ByteView bytes) { arrived.push_back(text_of(bytes)); });
    return arrived;
  };
  const std::vector<std::string> arrived = arrivals(1);
  EXPECT_TRUE(arrived == arrivals(1));
  EXPECT_FALSE(arrived == arrivals(2));
  const std::size_t distinct = std::set<std::string>{arrived.begin(), arrived.end()}.size();
  EXPECT_NEAR(distinct, 1500, 60);
  EXPECT_NEAR(arrived.size() - distinct, 150, 40);
}

}  // namespace
}  // namespace shardless::transport
