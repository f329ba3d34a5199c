#pragma once

#include "support/polling.hpp"
#include "transport/rig.hpp"

#include <thread>

/// For tests on the machine's own sockets.
namespace shardless::transport {

using namespace protocol;

inline const Address loopback = Address::parse("127.0.0.1:0");

[[nodiscard]] inline bool eventually(FunctionRef<bool()> holds) {
  return support::eventually(holds, {.interval = 200us});
}

/// The rig's time passes no faster than the machine's, so a slow thread is not taken for a dead peer.
[[nodiscard]] inline bool step_until(Rig& rig, FunctionRef<bool()> holds) {
  return eventually([&] {
    rig.step(200us);
    return holds();
  });
}

/// Connects, exchanges large messages both ways, and is dismissed.
inline void expect_whole_session(Rig& rig, std::unique_ptr<Socket> socket, const Address& server) {
  const std::uint64_t user = rig.players.size();
  const Rig::Player& player =
      rig.join(rig.token({Rig::protocol_id, server, user, {}, 600s, 600s}), std::move(socket));
  const std::vector<std::string> messages{noise(20'000, 1), "small"};
  for (const std::string& message : messages)
    player.client->link().send(LinkChannel::reliable, view(message));
  ASSERT_TRUE(step_until(
      rig, [&] { return rig.events.received[user].reliable.size() == 2 || player.client->close_status(); }));
  ASSERT_EQ(player.client->close_status(), nullptr) << player.client->close_status()->reason;
  for (const std::string& message : messages) rig.link_to(user).send(LinkChannel::reliable, view(message));
  ASSERT_TRUE(step_until(rig, [&] { return player.received.reliable.size() == 2; }));
  rig.link_to(user).close("goodbye");
  ASSERT_TRUE(step_until(rig, [&] { return player.client->is_finished(); }));
  EXPECT_TRUE(rig.events.received[user].reliable == messages);
  EXPECT_TRUE(player.received.reliable == messages);
  EXPECT_THAT(*player.client->close_status(), testing::FieldsAre(CloseCause::closed, true, "goodbye"));
}

}  // namespace shardless::transport
