// Inputs on their way from gateways to a world that crashes or loses touch with them.

#include "gateway/raw_session.hpp"
#include "persistence/world_backend.hpp"
#include "support/temporary_folder.hpp"

#include <gmock/gmock.h>

namespace shardless::echo_game {
namespace {

TEST(InputSequencer, AGatewayThatWasTakenForLostIsToldToHaveItsClientsConnectAgain) {
  using namespace gateway;
  const Game played = game();
  const ReplicationSchema schema{played};
  World world{played, {.threads = 1}};
  std::map<GatewayId, replication::TickDelta> last;
  replication::WorldEndpoint endpoint{schema, world};
  const auto step = [&] {
    const replication::TickRecord record{.gateways = endpoint.sequencer.take_inputs(world, world.tick())};
    endpoint.issue_orders();
    for (const replication::GatewayRecord& given : record.gateways) {
      for (const WorldInput& input : given.inputs) world.submit(input);
    }
    world.step();
    last = endpoint.make_deltas(world, record);
  };
  endpoint.sequencer.receive(7, {.batches = {std::make_shared<InputBatch>(
                                     InputBatch{1, {{ClientEvent::Kind::connect, UserId{1}, 55}}})}});
  step();
  endpoint.sequencer.remove(7);
  step();
  endpoint.sequencer.receive(7, {.resume = ResumeState{.published = 2, .durable = 1}});
  step();
  EXPECT_THAT(last.at(7).tick_ack.value().evictions, testing::ElementsAre(Eviction{UserId{1}, 55, false}));
}

/// A world and the unacknowledged inputs of three gateways, with wires between them that lag and that a crash
/// empties. Each gateway has one user, whose id is its own.
class LaggingGateways : public testing::TestWithParam<int>, private persistence::GatewayLink {
 protected:
  struct RemoteGateway {
    explicit RemoteGateway(replication::GatewayId id) : unacked(id) {}

    gateway::UnackedInputs unacked;
    std::deque<replication::Upload> uploads;
    std::deque<replication::TickDelta> deltas;
    std::vector<std::uint32_t> sent;
    std::vector<std::uint32_t> echoed;
  };

  LaggingGateways() {
    for (const replication::GatewayId id : {1, 2, 3})
      gateways.emplace(id, id).first->second.unacked.add({replication::ClientEvent::Kind::connect, {id}, id});
    open_world();
  }

  void crash() {
    keep_.resume_before = live->durable_tick() + 1;
    live.reset();
    open_world();
  }

  void step(double chance_of_delivery) {
    for (auto& [id, remote] : gateways) {
      remote.uploads.push_back({remote.unacked.take_new()});
      for (; !remote.uploads.empty() && random.chance(chance_of_delivery); remote.uploads.pop_front())
        endpoint_->sequencer.receive(id, remote.uploads.front());
    }
    live->step();
    deliver(chance_of_delivery);
  }

  void deliver(double chance) {
    for (auto& [id, remote] : gateways) {
      for (; !remote.deltas.empty() && random.chance(chance); remote.deltas.pop_front()) {
        const replication::TickDelta& delta = remote.deltas.front();
        EXPECT_THAT(delta.tick_ack.value().rejected, testing::IsEmpty());
        EXPECT_FALSE(remote.unacked.confirm(delta.tick, delta.tick_ack.value())) << "at tick " << delta.tick;
        for (const replication::OutboundMessage& message : delta.outbound_messages) {
          if (remote.unacked.is_new(message)) remote.echoed.push_back(decode<Note>(message.bytes).number);
        }
      }
    }
  }

  Random random{static_cast<std::uint64_t>(GetParam())};
  std::map<replication::GatewayId, RemoteGateway> gateways;

 private:
  void open_world() { live.emplace(LiveWorldAccess::open(game_, {{.threads = 1}, keep_}, nullptr, this)); }

  std::vector<persistence::GatewayRecord> take_inputs(const World& world,
                                                      std::uint64_t durable_tick) override {
    auto records = endpoint_->sequencer.take_inputs(world, durable_tick);
    endpoint_->issue_orders();
    return records;
  }

  void publish(const World& world, const persistence::TickRecord& record) override {
    for (const auto& [id, delta] : endpoint_->make_deltas(world, record))
      gateways.at(id).deltas.push_back(delta);
  }

  std::vector<std::uint64_t> confirmed_ticks() override {
    std::vector<std::uint64_t> ticks;
    for (auto& [id, remote] : gateways) {
      if (const auto resume = remote.unacked.rewind()) ticks.push_back(resume->confirmed);
    }
    return ticks;
  }

  void attach(const World& world) override {
    endpoint_.emplace(schema_, world);
    for (auto& [id, remote] : gateways) {
      remote.uploads.clear();
      remote.deltas.clear();
      const std::optional<replication::ResumeState> resume = remote.unacked.rewind();
      endpoint_->sequencer.receive(
          id,
          {remote.unacked.take_new(), {{{replication::SubscriptionKey::Kind::user, 0, id}, true}}, resume});
    }
    endpoint_->issue_orders();
  }

  support::TemporaryFolder folder_;
  /// The only snapshots are the test's own.
  KeepOptions keep_{.file = folder_.path("world.db"), .recovery_seconds = 1e6, .build = "echo_game"};
  Game game_ = game();
  replication::ReplicationSchema schema_{game_};
  std::optional<replication::WorldEndpoint> endpoint_;

 protected:
  std::optional<LiveWorld> live;
};

TEST_P(LaggingGateways, NeitherLoseNorDoubleAMessageWhateverEachHasHadOfTheWorldWhenItCrashes) {
  for (int tick = 0; tick < 5; ++tick) step(1);
  for (int round = 0; round < 250; ++round) {
    for (auto& [id, remote] : gateways) {
      if (random.chance(0.5)) continue;
      const Note note{remote.sent.emplace_back(round)};
      remote.unacked.add({replication::ClientEvent::Kind::message, {id}, id}, edit::send(UserId{id}, note));
    }
    step(0.55);
    if (random.chance(0.05)) live->flush();
    if (random.chance(0.04)) live->snapshot();
    while (random.chance(0.06)) {
      crash();
      deliver(0.7);
    }
  }
  for (int tick = 0; tick < 250; ++tick) step(1);

  std::map<UserId, std::size_t> notes_taken;
  live->world().each<const Avatar, const Score>(
      [&](EntityId /*id*/, const Avatar& avatar, const Score& score) {
        notes_taken[avatar.user] += score.notes;
      });
  for (const auto& [id, remote] : gateways) {
    EXPECT_EQ(notes_taken[UserId{id}], remote.sent.size());
    EXPECT_EQ(remote.echoed, remote.sent);
  }
}

INSTANTIATE_TEST_SUITE_P(Seed, LaggingGateways, testing::Range(1, 9));

}  // namespace
}  // namespace shardless::echo_game
