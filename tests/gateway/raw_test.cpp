// What no client of the library would send, and what no rehearsal can stage.

#include "client/replica/replica.hpp"
#include "gateway/raw_session.hpp"
#include "persistence/world_backend.hpp"
#include "support/temporary_folder.hpp"

#include <gmock/gmock.h>

namespace shardless::parlour {
namespace {

using protocol::FromClient;
using testing::HasSubstr;

struct RawClient : testing::Test {
  void SetUp() override {
    session.send(encode(FromClient::ready));
    session.step(5);
  }

  void expect_cut_off(const Bytes& message, const std::string& reason, std::uint64_t taken = 0) {
    session.send(message);
    session.step(10);
    EXPECT_THAT(session.ending(), HasSubstr(reason));
    EXPECT_EQ(session.statistics().violations, 1);
    EXPECT_EQ(session.statistics().messages_taken, taken);
  }

  RawSession session;
};

TEST_F(RawClient, IsCutOffForNotANumber) {
  expect_cut_off(session.message(Blip{std::numeric_limits<float>::quiet_NaN()}), "not finite");
}

TEST_F(RawClient, IsCutOffForAnInfinity) {
  expect_cut_off(session.message(Blip{-std::numeric_limits<float>::infinity()}), "not finite");
}

TEST_F(RawClient, IsCutOffForAValueThatEndsEarly) {
  Bytes message = session.message(Blip{});
  message.pop_back();
  expect_cut_off(message, "damaged");
}

TEST_F(RawClient, IsCutOffForBytesAfterTheValue) {
  Bytes message = session.message(Blip{});
  message.emplace_back();
  expect_cut_off(message, "1 bytes too many");
}

TEST_F(RawClient, IsCutOffForATypeThatIsNotDeclared) {
  expect_cut_off(encode(std::pair{FromClient::message, std::uint8_t{4}}), "no client message of type 4");
}

TEST_F(RawClient, IsCutOffForSayingTwiceThatItIsReady) { expect_cut_off(encode(FromClient::ready), "twice"); }

TEST_F(RawClient, IsCutOffForGivingTwoCallsOneNumber) {
  session.send(session.message(Question{}, 5));
  expect_cut_off(session.message(Question{}, 5), "call 5 follows call 5", 1);
}

TEST_F(RawClient, IsCutOffForSwitchingTheCellsOnAndOffWithoutEnd) {
  for (int count = 0; count < 10'000; ++count)
    session.send(encode(std::pair{FromClient::watch_cells, count % 2 == 0}));
  expect_cut_off(encode(std::pair{FromClient::watch_cells, false}), "input_bytes_per_second");
}

TEST_F(RawClient, IsEvictedInTheNextEpochIfItsUserMovedInATickThatItsGatewayMissed) {
  const replication::UserSessionChange move{replication::UserSession{.gateway = 9, .connection = 5}};
  session.live().submit({0, 1, edit::send(background_worker, move)});
  session.step(3);
  const Game same = game();
  const replication::ReplicationSchema replication_schema{same};
  replication::InputSequencer sequencer{replication_schema, session.live().world().tick() + 1};
  sequencer.take(9, {});
  sequencer.take(session.gateway().id(), session.gateway().begin_epoch());
  sequencer.submit(session.live());
  EXPECT_THAT(sequencer.account({}).evictions,
              testing::Contains(testing::FieldsAre(UserId{1}, testing::Ne(5), true)));
}

using Census = RawClient;

TEST_F(Census, ListsAReadyClientOnItsPageAndShowsWhatWaitsForIt) {
  const auto list = session.gateway().clients({}, 10);
  ASSERT_EQ(list.size(), 1);
  EXPECT_EQ(list[0].user, "1");
  EXPECT_TRUE(session.live().world().alive(list[0].avatar));
  EXPECT_EQ(list[0].in_view, 1);
  EXPECT_EQ(list[0].bytes_sent, session.statistics().bytes_sent);
  EXPECT_TRUE(session.gateway().clients({1}, 10).empty());
  EXPECT_TRUE(session.gateway().clients({}, 0).empty());
  EXPECT_FALSE(session.gateway().details({2}));

  session.send(session.message(Note{1, "echo"}));
  std::map<std::string, std::size_t> peaks;
  for (int tick = 0; tick < 5; ++tick) {
    session.step();
    for (const QueueGauge& queue : session.gateway().queues())
      peaks[queue.name] = std::max(peaks[queue.name], queue.size);
  }
  EXPECT_EQ(peaks.at("connections"), 1);
  EXPECT_GT(peaks.at("input_bytes_not_durable"), 0);
  EXPECT_GT(peaks.at("bytes_for_slowest_client"), 4);
}

TEST_F(Census, ShowsAClientsInterestAndCountsItsBytesUntilNobodyAsks) {
  const gateway::ClientDetails first = session.gateway().details({1}).value();
  const Interest interest = Interest{}.watch(where::sphere({30, 35}) && !where::box({1, 2, 0}), {.hz = 10});
  session.live().submit({.bytes = edit::set(first.client.avatar, interest)});
  for (int count = 0; count < 8; ++count)
    session.live().submit({.bytes = edit::spawn(Position{20, 5}, Score{255})});
  session.send(session.message(Note{1, "twenty letters, here"}));
  session.step(30);

  const gateway::ClientDetails details = session.gateway().details({1}).value();
  ASSERT_EQ(details.shapes.size(), 2);
  const auto& [sphere, box] = std::tie(details.shapes[0], details.shapes[1]);
  EXPECT_EQ(std::tie(sphere.kind, sphere.centre, sphere.radius, sphere.margin, sphere.hz, sphere.is_negated),
            std::tuple("sphere", Position(10, 0), 30, 5, 10, false));
  EXPECT_EQ(std::tie(box.kind, box.half_sides.y, box.is_negated), std::tuple("box", 2, true));
  EXPECT_EQ(details.entities.size(), 9);
  EXPECT_EQ(std::ranges::count(details.entities, 10, &gateway::SentEntity::hz), 8);
  std::map<std::string, std::uint64_t> bytes;
  for (const auto& [name, count] : details.components) bytes[name] = count;
  // Eight times 255 in 13 bits, and the avatar's own count as a delta.
  EXPECT_NEAR(bytes.at("Score"), 13, 1);
  EXPECT_NEAR(bytes.at("(handles and ids)"), 8 * (64 + 4) / 8.0, 2);
  EXPECT_NEAR(bytes.at("(messages)"), 32, 8);
  EXPECT_LT(bytes.at("(headers)"), details.client.bytes_sent - first.client.bytes_sent);
  EXPECT_NEAR(details.seconds_counted, 1, 0.05);

  session.step(310);
  EXPECT_EQ(session.gateway().details({1}).value().seconds_counted, 0);
}

TEST(Allowance, CoversWhatPiledUpInASilenceThatTheTokenAllowsAndNoMore) {
  using namespace std::chrono_literals;
  const RawSession session;
  const Game same = game();
  const replication::ReplicationSchema replication_schema{same};
  const Bytes question = session.message(Question{});
  const auto taken_after = [&](Duration silence, Duration timeout) {
    gateway::InputValidator validator{replication_schema, {1}, 1, timeout, {}};
    ByteWriter input;
    for (int count = 0;; ++count) {
      ByteReader in{std::span{question}.subspan(1)};
      try {
        validator.take(false, in, Instant{silence}, input);
      } catch (const InputError&) {
        return count;
      }
    }
  };
  // Two may come in a second.
  EXPECT_EQ(taken_after(0s, 60s), 20);
  EXPECT_EQ(taken_after(40s, 5s), 20);
  EXPECT_EQ(taken_after(40s, 60s), 90);
}

TEST(Greeting, AMessageBeforeTheClientIsReadyEndsTheConnection) {
  RawSession session;
  session.send(session.message(Note{}));
  session.step(10);
  EXPECT_THAT(session.ending(), HasSubstr("out of place"));
  EXPECT_EQ(session.statistics().connections, 0);
}

TEST_F(RawClient, WouldKeepNoHalfReadEntityOfASectionThatEndsEarly) {
  ByteReader in{session.heard.front().second};
  decode<protocol::FromGateway>(in);
  const auto welcome = decode<protocol::Welcome>(in);
  const auto schema = protocol::WireSchema::read(in);
  std::size_t whole_ones = 0;
  for (const auto& [is_section, bytes] : session.heard) {
    for (std::size_t size = 0; is_section && size <= bytes.size(); ++size) {
      client_side::Replica replica{welcome, schema, protocol(), 0};
      try {
        replica.apply(std::span{bytes}.first(size), {});
      } catch (const InputError&) {
        EXPECT_LT(size, bytes.size());
      }
      for (const RemoteEntity& entity : replica.entities()) {
        EXPECT_NEAR(entity.smooth<Position>().value().x, 10, 0.01);
        ++whole_ones;
      }
    }
  }
  EXPECT_GT(whole_ones, 0);
}

TEST(InputSequencer, AGatewayThatWasTakenForLostIsToldToHaveItsClientsConnectAgain) {
  using namespace gateway;
  const Game played = game();
  const ReplicationSchema replication_schema{played};
  LiveWorld live{played, {.run = {.threads = 1}}};
  std::map<GatewayId, replication::TickDelta> last;
  replication::WorldEndpoint endpoint{
      replication_schema, live.world(),
      [&](std::uint64_t /*tick*/, std::map<GatewayId, replication::TickDelta> tick_deltas) {
        last = std::move(tick_deltas);
      }};
  const auto step = [&] {
    endpoint.sequencer.submit(live);
    endpoint.issue_orders();
    live.step();
  };
  endpoint.sequencer.take(7, {.batches = {{1, {{ClientEvent::Kind::connect, UserId{1}, 55}}}}});
  step();
  endpoint.sequencer.lose(7);
  step();
  endpoint.sequencer.take(7, {.past = ResumeState{.published = 2, .durable = 1}});
  step();
  EXPECT_THAT(last.at(7).tick_ack.value().evictions, testing::ElementsAre(Eviction{UserId{1}, 55, false}));
}

/// A world and the backlogs of three gateways, with wires between them that lag and that a crash empties.
/// Each gateway has one user, whose id is its own.
class LaggingGateways : public testing::TestWithParam<int>, private persistence::WorldBackend {
 protected:
  struct Far {
    explicit Far(replication::GatewayId id) : unacked(id) {}

    gateway::UnackedInputs unacked;
    std::deque<replication::Upload> uploads;
    std::deque<replication::TickDelta> tick_deltas;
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
    for (auto& [id, far] : gateways) {
      far.uploads.push_back({far.unacked.take_new()});
      for (; !far.uploads.empty() && random.chance(chance_of_delivery); far.uploads.pop_front())
        desk_->sequencer.take(id, far.uploads.front());
    }
    desk_->sequencer.submit(*live);
    desk_->issue_orders();
    live->step();
    deliver(chance_of_delivery);
  }

  void deliver(double chance) {
    for (auto& [id, far] : gateways) {
      for (; !far.tick_deltas.empty() && random.chance(chance); far.tick_deltas.pop_front()) {
        const replication::TickDelta& tick_delta = far.tick_deltas.front();
        EXPECT_THAT(tick_delta.tick_ack.value().disowned, testing::IsEmpty());
        EXPECT_FALSE(far.unacked.confirm(tick_delta.tick, tick_delta.tick_ack.value()))
            << "at tick " << tick_delta.tick;
        for (const replication::OutboundMessage& dispatch : tick_delta.outbound_messages) {
          if (far.unacked.is_new(dispatch)) far.echoed.push_back(decode<Note>(dispatch.bytes).number);
        }
      }
    }
  }

  Random random{static_cast<std::uint64_t>(GetParam())};
  std::map<replication::GatewayId, Far> gateways;

 private:
  void open_world() { live.emplace(LiveWorldAccess::open(game_, {{.threads = 1}, keep_}, *this)); }

  void on_world(World& world) override {
    desk_.emplace(replication_schema_, world, [this](std::uint64_t /*tick*/, const auto& tick_deltas) {
      for (const auto& [id, tick_delta] : tick_deltas) gateways.at(id).tick_deltas.push_back(tick_delta);
    });
    for (auto& [id, far] : gateways) {
      far.uploads.clear();
      far.tick_deltas.clear();
      const std::optional<replication::ResumeState> past = far.unacked.rewind();
      desk_->sequencer.take(
          id, {far.unacked.take_new(), {{{replication::SubscriptionKey::Kind::user, 0, id}, true}}, past});
    }
    desk_->issue_orders();
  }

  support::TemporaryFolder folder_;
  /// The only snapshots are the test's own.
  KeepOptions keep_{.file = folder_.path("world.db"), .recovery_seconds = 1e6, .build = "parlour"};
  Game game_ = game();
  replication::ReplicationSchema replication_schema_{game_};
  std::optional<replication::WorldEndpoint> desk_;

 protected:
  std::optional<LiveWorld> live;
};

TEST_P(LaggingGateways, NeitherLoseNorDoubleAMessageWhateverEachHasHadOfTheWorldWhenItCrashes) {
  for (int tick = 0; tick < 5; ++tick) step(1);
  for (int round = 0; round < 250; ++round) {
    for (auto& [id, far] : gateways) {
      if (random.chance(0.5)) continue;
      const Note note{far.sent.emplace_back(round)};
      far.unacked.add({replication::ClientEvent::Kind::message, {id}, id}, edit::send(UserId{id}, note));
    }
    step(0.55);
    if (random.chance(0.05)) live->flush();
    if (random.chance(0.02)) {
      deliver(1);
      live->snapshot();
    }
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
  for (const auto& [id, far] : gateways) {
    EXPECT_EQ(notes_taken[UserId{id}], far.sent.size());
    EXPECT_EQ(far.echoed, far.sent);
  }
}

INSTANTIATE_TEST_SUITE_P(Seed, LaggingGateways, testing::Range(1, 9));

}  // namespace
}  // namespace shardless::parlour
