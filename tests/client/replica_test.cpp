// The replica, with state sections that are written by hand.

#include "client/replica/replica.hpp"
#include "replication/test_server.hpp"

namespace shardless::test {
namespace {

/// Each entity has its id for a number, and a handle as high as they can be.
class HandWrittenSection {
 public:
  explicit HandWrittenSection(std::uint64_t tick) {
    out_.put(tick, protocol::tick_bits);
    out_.put(handle_bits, protocol::handle_width_bits);
    out_.put(0, protocol::tile_width_bits);
  }

  /// At the origin, with a health of 0.
  HandWrittenSection& whole(std::uint64_t id) {
    begin(protocol::Run::whole, 0b11);
    put_handle(id);
    out_.put(id, 64);
    out_.put(0, (3 * 7) + 4 + 6);
    return end();
  }
  HandWrittenSection& moves(std::uint64_t id, std::uint64_t centimetres) {
    begin(protocol::Run::update, 0b01);
    out_.put((delta_bits << 1U) | 1U, 1 + 6 + 3);
    return delta(id, centimetres);
  }
  HandWrittenSection& heals(std::uint64_t id, std::uint64_t health) {
    begin(protocol::Run::update, 0b10);
    out_.put((delta_bits << 1U) | 1U, 1 + 5);
    return delta(id, health);
  }
  HandWrittenSection& leaves(std::uint64_t id) {
    out_.put(static_cast<unsigned>(protocol::Run::left), protocol::run_kind_bits);
    put_handle(id);
    return end();
  }

  ByteView bytes() const { return out_.bytes(); }

 private:
  static constexpr unsigned handle_bits = 31;
  static constexpr unsigned delta_bits = 16;

  void begin(protocol::Run run, protocol::PartMask parts) {
    out_.put(static_cast<unsigned>(run), protocol::run_kind_bits);
    out_.put_count(1);
    out_.put(parts, 2);
  }
  void put_handle(std::uint64_t id) { out_.put(INT32_MAX - (1000 * id), handle_bits); }
  HandWrittenSection& delta(std::uint64_t id, std::uint64_t value) {
    put_handle(id);
    out_.put(value, delta_bits);
    return end();
  }
  HandWrittenSection& end() {
    out_.put(0, 1);
    return *this;
  }

  protocol::BitWriter out_;
};

client_side::Replica replica_with_health() {
  const Protocol protocol = Protocol{}.replicate<Health>();
  return {{.tick = 99, .tick_hz = 20}, protocol::WireSchema::of(protocol), protocol, 0};
}

TEST(Replica, AnEntitysUpdatesInOneSectionMakeOneEventThatCoversThemAll) {
  client_side::Replica replica = replica_with_health();
  using Change = std::tuple<std::uint64_t, bool, bool>;
  std::vector<Change> changes;
  const client_side::EntityCallbacks callbacks{.change = [&](const RemoteEntity& entity) {
    changes.emplace_back(entity.id().value, entity.changed<Position>(), entity.changed<Health>());
  }};
  replica.apply(HandWrittenSection{100}.whole(1).whole(2).bytes(), callbacks);
  replica.apply(HandWrittenSection{101}.moves(1, 5).moves(2, 0).heals(1, 9).heals(2, 9).bytes(), callbacks);
  replica.apply(HandWrittenSection{102}.moves(1, 6).bytes(), callbacks);
  EXPECT_EQ(changes, (std::vector<Change>{{1, true, true}, {2, false, true}, {1, true, false}}));
}

TEST(Replica, EntitiesStayInOrderAndKeepTheirOwnValuesWhileOthersComeAndGo) {
  client_side::Replica replica = replica_with_health();
  Random random{1};
  // By id, the tick since which it has been at rest, at as many centimetres as its id.
  std::map<std::uint64_t, std::uint64_t> moved;
  for (std::uint64_t tick = 100; tick < 400; ++tick) {
    replica.set_time(Instant{} + from_seconds(static_cast<double>(tick) / 20));
    const auto id = static_cast<std::uint64_t>(random.uniform(1, 40));
    HandWrittenSection section{tick};
    if (const auto [found, is_new] = moved.try_emplace(id); is_new) {
      section.whole(id);
    } else if (found->second == 0) {
      found->second = tick;
      section.moves(id, id).heals(id, id);
    } else {
      moved.erase(found);
      section.leaves(id);
    }
    replica.apply(section.bytes(), {});

    const std::vector<RemoteEntity> entities = replica.entities();
    ASSERT_EQ(entities.size(), moved.size());
    for (auto entity = entities.begin(); const auto& [expected_id, since] : moved) {
      ASSERT_EQ(entity->id().value, expected_id);
      ASSERT_EQ(replica.find(entity->id())->id, entity->id());
      if (entity->smooth_tick() >= static_cast<double>(since)) {
        const double centimetres = since == 0 ? 0 : static_cast<double>(expected_id);
        ASSERT_NEAR(100 * entity->smooth<Position>()->x, centimetres, 1e-9) << tick;
        ASSERT_EQ(entity->smooth<Health>()->value, centimetres) << tick;
      }
      ++entity;
    }
  }
}

}  // namespace
}  // namespace shardless::test
