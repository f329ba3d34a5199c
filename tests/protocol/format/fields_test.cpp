// How values of each type and packing arrive.

#include "client/replica/replica.hpp"
#include "replication/test_server.hpp"

#include <numbers>
#include <sstream>

namespace shardless::test {
namespace {

using std::numbers::pi;

enum class Mood : std::uint8_t { calm, wild = 7 };

struct Medley {
  bool flag = false;
  std::int8_t tiny = 0;
  std::uint16_t small = 0;
  std::int32_t medium = 0;
  std::int64_t large = 0;
  std::uint64_t huge = 0;
  float single = 0;
  double twice = 0;
  Mood mood{};
  EntityId id{};
  Vec2 vector{};
  std::string text{};
  std::map<std::string, std::vector<std::int64_t>> table{};
  std::optional<Team> maybe{};
  std::array<std::int16_t, 3> few{};
  std::array<std::uint8_t, 40> many{};

  static void describe(auto& field) {
    field("flag", &Medley::flag);
    field("tiny", &Medley::tiny);
    field("small", &Medley::small);
    field("medium", &Medley::medium);
    field("large", &Medley::large);
    field("huge", &Medley::huge);
    field("single", &Medley::single);
    field("twice", &Medley::twice);
    field("mood", &Medley::mood);
    field("id", &Medley::id);
    field("vector", &Medley::vector);
    field("text", &Medley::text);
    field("table", &Medley::table);
    field("maybe", &Medley::maybe);
    field("few", &Medley::few);
    field("many", &Medley::many);
  }
};

struct Packed {
  double stepped = 0;
  float bounded = 0;
  float turn = 0;
  int count = 0;
  Mood mood{};
  std::vector<float> samples{};
  int secret = 42;

  static void describe(auto& field) {
    field("stepped", &Packed::stepped, quantised(0.125));
    field("bounded", &Packed::bounded, ranged(-1, 3, 0.01));
    field("turn", &Packed::turn, angle(8));
    field("count", &Packed::count, ranged(-5, 100));
    field("mood", &Packed::mood, flags(3));
    field("samples", &Packed::samples, quantised(0.5));
    field("secret", &Packed::secret, server_only);
  }
};

struct Hoard {
  std::vector<Purse> purses{};
  static void describe(auto& field) { field("purses", &Hoard::purses); }
};

/// One entity, and a client that sees it.
struct Showcase : TestServer {
  explicit Showcase(const GatewayOptions& options = {})
      : TestServer(
            {.protocol = usual_protocol().replicate<Medley, Packed, Orientation>(), .gateway = options}) {}

  template <class Component>
  Component sent(const Component& value) {
    set(id, value);
    step();
    return player.get<Component>(id).value();
  }

  EntityId id = spawn(Position{});
  Player& player = join(1);
};

/// Near the ends of a type's range, near its former value, or anywhere.
std::uint64_t awkward(Random& random, std::uint64_t former, unsigned bits) {
  const std::array<std::uint64_t, 5> near{0, std::uint64_t{1} << (bits - 1), former, former, random.bits()};
  return near[random.below(near.size())] + random.between(-2, 2);
}

void change_one_field(Medley& value, Random& random) {
  const auto number = [&]<class Number>(Number& field) {
    field = static_cast<Number>(awkward(random, static_cast<std::uint64_t>(field), 8 * sizeof field));
  };
  const std::array floats{0.0, -0.0, 1e-40, 0.1, -3e38, HUGE_VAL, -HUGE_VAL, std::nan(""), random.uniform()};
  const double real = floats[random.below(floats.size())];
  const std::string text(random.below(20), static_cast<char>(random.bits()));
  const std::array<std::function<void()>, 16> changes{
      [&] { value.flag = !value.flag; },
      [&] { number(value.tiny); },
      [&] { number(value.small); },
      [&] { number(value.medium); },
      [&] { number(value.large); },
      [&] { number(value.huge); },
      [&] { value.single = static_cast<float>(real); },
      [&] { value.twice = real; },
      [&] { value.mood = value.mood == Mood::calm ? Mood::wild : Mood::calm; },
      [&] { number(value.id.value); },
      [&] { value.vector.y = static_cast<float>(real); },
      [&] { value.text = text; },
      [&] { value.table.size() > 3 ? value.table.clear() : number(value.table[text].emplace_back()); },
      [&] { value.maybe = value.maybe ? std::nullopt : std::optional{Team{255, text}}; },
      [&] { number(value.few[random.below(3)]); },
      [&] { number(value.many[random.below(40)]); }};
  changes[random.below(changes.size())]();
}

TEST(Fields, EveryTypeArrivesBitForBitThroughExtremesAndLoss) {
  Showcase show;
  std::map<std::uint64_t, Bytes> truth;
  show.player.inspect = [&](const RemoteEntity& entity) {
    EXPECT_EQ(encode(entity.get<Medley>().value()), truth.at(entity.tick()));
  };
  show.rehearsal.set_network({.delay_ms = 100, .jitter_ms = 80, .loss = 0.2});
  Random random{3};
  Medley value;
  for (int tick = 0; tick < 3000 && !HasFailure(); ++tick) {
    change_one_field(value, random);
    change_one_field(value, random);
    show.set(show.id, value);
    truth[show.world().tick() + 1] = encode(value);
    show.step();
  }
  EXPECT_GT(show.player.changed[show.id], 1500);
}

TEST(Fields, AComponentOrTagThatComesOrGoesIsAChange) {
  Showcase show;
  show.set(show.id, Boss{});
  EXPECT_EQ(show.sent(Health{5}).value, 5);
  EXPECT_TRUE(show.player.client.find(show.id).value().changed<Boss>());
  show.submit(edit::remove<Boss>(show.id));
  show.step();
  const RemoteEntity entity = show.player.client.find(show.id).value();
  EXPECT_TRUE(entity.changed<Boss>());
  EXPECT_FALSE(entity.has<Boss>());
  EXPECT_FALSE(entity.changed<Health>());
  EXPECT_EQ(show.player.changed[show.id], 2);
  EXPECT_EQ(show.player.entered[show.id], 1);
}

TEST(Packings, EachIsWithinHalfItsStep) {
  Showcase show;
  Random random{4};
  for (int tick = 0; tick < 500; ++tick) {
    const auto single = [&](double low, double high) {
      return static_cast<float>(random.uniform(low, high));
    };
    const Packed value{random.uniform(-1e9, 1e9), single(-1, 3), single(-20, 20),
                       random.below(106) - 5,     Mood::wild,    {single(-9, 9)}};
    const Packed got = show.sent(value);
    ASSERT_NEAR(got.stepped, value.stepped, 0.0625);
    ASSERT_NEAR(got.bounded, value.bounded, 0.005001);
    ASSERT_NEAR(std::remainder(got.turn - value.turn, 2 * pi), 0, (pi / 256) + 1e-5);
    ASSERT_LE(std::abs(got.turn), static_cast<float>(pi));
    ASSERT_EQ(got.count, value.count);
    ASSERT_EQ(got.mood, Mood::wild);
    ASSERT_NEAR(got.samples.at(0), value.samples[0], 0.25);
  }
}

TEST(Packings, WhatIsOutOfRangeIsHeldAtTheEndAndNoNanArrives) {
  Showcase show;
  const Packed high = show.sent(Packed{HUGE_VAL, HUGE_VALF, HUGE_VALF, INT32_MAX});
  EXPECT_EQ(high.stepped, 0x1p50);
  EXPECT_EQ(high.bounded, 3);
  EXPECT_EQ(high.turn, 0);
  EXPECT_EQ(high.count, 100);
  const Packed low = show.sent(Packed{-1e300, -7, 0, INT32_MIN});
  EXPECT_EQ(low.stepped, -0x1p50);
  EXPECT_EQ(low.bounded, -1);
  EXPECT_EQ(low.count, -5);
  const Packed none = show.sent(Packed{NAN, NAN, NAN, 0, {}, {NAN}});
  EXPECT_EQ(none.stepped, 0);
  EXPECT_EQ(none.bounded, -1);
  EXPECT_EQ(none.turn, 0);
  EXPECT_EQ(none.samples, std::vector{0.0F});
}

TEST(Packings, AHiddenFieldOrAChangeWithinOneStepSendsNothing) {
  Showcase show;
  EXPECT_EQ(show.sent(Packed{.stepped = 1, .secret = 1}).secret, 42);
  const std::uint64_t updates = show.rehearsal.statistics().updates;
  EXPECT_EQ(show.sent(Packed{.stepped = 1.05, .secret = 2}).stepped, 1);
  show.step(10);
  EXPECT_EQ(show.rehearsal.statistics().updates, updates);
}

TEST(Packings, AWholeComponentCanBeForItsOwnerOrForNobody) {
  TestServer server{{.protocol = Protocol{}.replicate<Health>(owner_only).replicate<Team>(server_only),
                     .gateway = {.interest = watching(where::equals(&Team::id, 1))}}};
  const EntityId id = server.spawn(Position{}, Health{7}, Team{1}, Owner{UserId{1}});
  const Player& owner = server.join(1);
  const Player& other = server.join(2);
  EXPECT_EQ(owner.get<Health>(id).value().value, 7);
  EXPECT_FALSE(owner.get<Team>(id));
  EXPECT_TRUE(other.sees(id));
  EXPECT_FALSE(other.get<Health>(id));
}

TEST(Packings, AnOrientationIsWithinAQuarterOfADegreeAndOfLengthOne) {
  Showcase show;
  EXPECT_EQ(show.sent(Orientation{}), Orientation{});
  Random random{5};
  for (int tick = 0; tick < 500; ++tick) {
    const Orientation value = Orientation::around(random.direction3(), random.uniform(-7, 7));
    const Orientation got = show.sent(value);
    const Vec3 probe = random.direction3();
    ASSERT_LT(length(got.rotate(probe) - value.rotate(probe)), pi / 720);
  }
  for (const float bad : {0.0F, NAN, HUGE_VALF}) {
    const Orientation got = show.sent(Orientation{{bad, bad, 0}, bad});
    EXPECT_NEAR(std::hypot(length(got.xyz), got.w), 1, 1e-6);
  }
}

TEST(Packings, AnglesAndOrientationsGlideTheShortWayAndIntegersStep) {
  Showcase show{{.interest = watching(where::everything(), {.hz = 2})}};
  show.set(show.id, Packed{.turn = 3, .count = 0});
  show.set(show.id, Orientation::heading(3));
  show.step(40);
  show.set(show.id, Packed{.turn = -3, .count = 100});
  show.set(show.id, Orientation::heading(-3));
  std::set<float> turns;
  std::set<int> counts;
  for (int tick = 0; tick < 40; ++tick) {
    show.step();
    const RemoteEntity entity = show.player.client.find(show.id).value();
    turns.insert(entity.smooth<Packed>()->turn);
    counts.insert(entity.smooth<Packed>()->count);
    ASSERT_GT(std::abs(entity.smooth<Packed>()->turn), 2.98);
    ASSERT_LT(entity.smooth<Orientation>()->rotate({1, 0, 0}).x, -0.98);
  }
  EXPECT_GE(turns.size(), 10U);
  EXPECT_EQ(counts, (std::set{0, 100}));
}

Bag bag_of(std::size_t items, std::uint64_t seed) {
  Random random{seed};
  Bag bag;
  while (bag.items.size() < items) bag.items.push_back(static_cast<int>(random.bits()));
  return bag;
}

TEST(LargeEntities, OneThatFitsNoPacketArrivesAndChangesWhileTheAvatarMoves) {
  for (const std::size_t items : {210, 225, 10'000}) {
    Showcase show;
    show.spawn(Position{}, Movement{{0.5, 0, 0}}, avatar_of(1));
    show.rehearsal.set_network({.delay_ms = 50, .jitter_ms = 30, .loss = 0.1});
    for (std::uint64_t seed = 1; seed <= 3; ++seed) {
      const Bag bag = bag_of(items, seed);
      show.set(show.id, bag);
      ASSERT_TRUE(show.rehearsal.step_until(
          [&] { return show.player.get<Bag>(show.id).value_or(Bag{}).items == bag.items; }, 200));
    }
    show.set(show.id, bag_of(items, 4));
    show.step();
    show.despawn(show.id);
    show.step(100);
    EXPECT_FALSE(show.player.sees(show.id));
    EXPECT_EQ(show.player.entered[show.id], 1);
  }
}

TEST(LargeEntities, OneBeyondTheLimitIsLoggedAndComesOnceItHasShrunk) {
  Showcase show;
  const EntityId id = show.spawn(Position{}, bag_of(70'000, 1));
  EXPECT_EQ(show.sent(Health{1}).value, 1);
  EXPECT_FALSE(show.player.sees(id));
  EXPECT_THAT(show.log, HasSubstr("bytes cannot be sent; 262144 is the most"));
  show.set(id, Bag{{1}});
  show.step();
  EXPECT_EQ(show.player.get<Bag>(id).value().items, std::vector{1});
}

TEST(Protocols, AMistakeIsNamedByServerAndClientAlike) {
  const std::vector<std::pair<Protocol, std::string>> cases{
      {Protocol{}.replicate<Health>(quantised(0)), "Health: quantised needs a step above 0"},
      {Protocol{}.replicate<Health>(ranged(5, 1)), "Health: ranged needs"},
      {Protocol{}.replicate<Health>(ranged(0, HUGE_VAL)), "Health: ranged needs"},
      {Protocol{}.replicate<Health>(flags(33)), "flags takes 1 to 32 bits"},
      {Protocol{}.replicate<Health>(angle(8)), "angle is for a float or a double"},
      {Protocol{}.replicate<Movement>(angle(33)), "takes 2 to 32 bits"},
      {Protocol{}.replicate<Movement>(quaternion()), "quaternion is for four floats"},
      {Protocol{}.replicate<Orientation>(quaternion(21)), "takes 2 to 20 bits"},
      {Protocol{}.replicate<Position>(quantised(1)), "set ProtocolOptions::position_step"},
      {Protocol{{.position_step = 0}}, "Position: quantised needs a step above 0"},
      {Protocol{}.replicate<Health, Health>(), "replicate names Health twice"},
      {Protocol{}.replicate<Hoard>(), "'gold' can be neither owner_only nor server_only"},
      {Protocol{}.to_clients<Purse>(), "since Purse is a message"}};
  for (const auto& bad : cases) {
    EXPECT_THAT(usage_error([&] { TestServer{{.protocol = bad.first}}.step(); }), HasSubstr(bad.second));
    EXPECT_THAT(usage_error([&] { TestServer{}.connect(1, {.protocol = bad.first}); }),
                HasSubstr(bad.second));
  }
}

Bytes from_hex(const char* text) {
  std::istringstream in{text};
  Bytes bytes;
  for (unsigned byte = 0; in >> std::hex >> byte;) bytes.push_back(static_cast<std::byte>(byte));
  return bytes;
}

TEST(Format, TheExampleInTheManualMeansWhatItSays) {
  const Bytes whole = from_hex("64 00 00 21 ec 0e 00 00 00 00 00 00 00 14 e8 03 00 70 68 01");
  const Bytes update = from_hex("65 00 00 21 70 0f 08 00");
  const Bytes seated = from_hex("66 00 00 21 74 0f 7c 91 34 04");
  const Bytes by_seat = from_hex("67 00 00 21 74 0f 34 03");
  const Bytes destroyed = from_hex("68 00 00 21 08");
  const Protocol protocol = Protocol{}.replicate<Health>();
  client_side::Replica replica{{.tick = 99, .tick_hz = 20}, protocol::WireSchema::of(protocol), protocol, 0};
  replica.apply(whole, {});
  EXPECT_EQ(replica.entities().at(0).id(), EntityId{7});
  EXPECT_EQ(replica.entities().at(0).get<Position>(), Position{10});
  for (const Bytes& section : {update, whole}) {
    replica.apply(section, {});
    EXPECT_EQ(replica.entities().at(0).get<Position>(), Position{10.25});
    EXPECT_EQ(replica.entities().at(0).get<Health>().value().value, 90);
  }
  for (const auto& [section, x] : {std::pair{seated, 10.5}, {by_seat, 10.75}, {seated, 10.75}}) {
    replica.apply(section, {});
    EXPECT_EQ(replica.entities().at(0).get<Position>(), Position{x});
  }
  std::vector<Departure> departures;
  for (const Bytes& section : {destroyed, update, by_seat, whole, destroyed})
    replica.apply(section, {.leave = [&](const RemoteEntity&, Departure why) { departures.push_back(why); }});
  EXPECT_EQ(departures, std::vector{Departure::destroyed});
  EXPECT_TRUE(replica.entities().empty());
}

TEST(Format, ASpaceThatWasEnteredBeforeTheFirstTickIsRefused) {
  const Protocol protocol{};
  client_side::Replica replica{{.tick = 99, .tick_hz = 20}, protocol::WireSchema::of(protocol), protocol, 0};
  const auto state = [&](std::uint64_t gamma) {
    protocol::BitWriter out;
    out.put(100, protocol::tick_bits);
    out.put(0, protocol::handle_width_bits);
    out.put(7, 64);
    out.put_count(gamma);
    out.put(1, protocol::handle_width_bits);
    out.put(0, protocol::tile_width_bits);
    replica.apply(out.bytes(), {});
  };
  EXPECT_THAT([&] { state(101); }, testing::ThrowsMessage<InputError>(HasSubstr("before the first tick")));
  state(100);
  EXPECT_EQ(replica.space(), EntityId{7});
}

}  // namespace
}  // namespace shardless::test
