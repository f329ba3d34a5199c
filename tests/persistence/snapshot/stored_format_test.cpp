#include "persistence/sqlite/database.hpp"
#include "persistence/storage/history.hpp"
#include "persistence/support.hpp"

namespace shardless::test {
namespace {

// The files in `formats` hold the game below, so neither it nor the types that it names may change.

struct Sample {
  bool flag = false;
  std::int8_t small = 0;
  std::uint64_t large = 0;
  Vec2 vector{};
  double real = 0;
  std::string text;
  std::array<std::int32_t, 2> pair{};
  std::map<std::uint16_t, std::optional<EntityId>> table;

  friend bool operator==(const Sample&, const Sample&) = default;
  static void describe(auto& field) {
    field("flag", &Sample::flag);
    field("small", &Sample::small);
    field("large", &Sample::large);
    field("vector", &Sample::vector);
    field("real", &Sample::real);
    field("text", &Sample::text);
    field("pair", &Sample::pair);
    field("table", &Sample::table);
  }
};

Sample sample() {
  return {true, -3, UINT64_MAX, {0.5, -2}, 0.1, "é\n", {7, -8}, {{1, EntityId{77}}, {300, {}}}};
}

/// At tick 2 it has a message in flight, a timer, a time-out, an open call, totals and a layer in mid-period.
/// The one entity with a `Log` writes down what arrives: its value, plus 1000 times the tick.
Game sample_game(const std::function<void(Call&, const Link&)>& serve) {
  Game game{square};
  game.component<Sample>().global<Sample>().service<Link>("sample", serve);
  game.on_start([](Start start, Sample& global) {
    global = sample();
    start.spawn(Position{3, 4}, Log{}, Score{}, sample(), Avatar{{5}}, Subscriptions{{Topic{"news", 6}}});
  });
  game.system("talk", [](Query<Log> all, Inbox<Gift> gifts, Inbox<Returned<Count>> returned, Tally<Red> reds,
                         const Time& time) {
    const int now = 1000 * static_cast<int>(time.tick);
    for (auto [entity, log] : all) {
      for (const auto gift : gifts.of(entity)) log.values.push_back(now + gift->value);
      for (const auto count : returned.of(entity)) log.values.push_back(now + count->value);
      if (time.tick != 2) continue;
      reds.add_to(3, 2.5);
      entity.send(Sphere{{3, 4}, 1}, Gift{1});
      entity.send_after(3, Topic{"news", 6}, Gift{2});
      entity.request(EntityId{77}, Count{3}, 4);
      entity.send(to_service, Link{entity.id()});
    }
  });
  game.layer("slow", {.every = 8}).system("ponder", [](Query<Score> all, Tally<Blue> blues) {
    for (auto [entity, score] : all) {
      score.value += 40;
      blues.add(0.25);
      entity.spawn(Position{8, 9}, Score{-1});
      entity.send(UserId{5}, Gift{4});
    }
  });
  return game;
}

class StoredFormat : public WithWorldFile {
 protected:
  /// Ends on a snapshot of tick 2 and an input in tick 3.
  void write_sample() {
    options.keep.build = "first";
    options.keep.hash_every = 1;
    LiveWorld live{sample_game([](Call&, const Link&) { throw Error{"down"}; }), options};
    live.step(2);
    live.snapshot();
    live.submit({.sender = 5, .bytes = edit::send(UserId{5}, Gift{5})});
    live.step();
  }

  void expect_sample() {
    const persistence::Segment segment = persistence::open_segment(
        persistence::open_sqlite(file, persistence::OpenMode::read)->journal_after(2).at(0));
    EXPECT_EQ(segment.hashes.at(3).size(), 32U);
    options.keep.build = "later";
    options.keep.discard_journal = true;
    LiveWorld live{sample_game([](Call& call, const Link&) { call.reply(Gift{6}); }), options};
    const World& world = live.world();
    const EntityId id = world.entities().at(0);
    EXPECT_EQ(world.tick(), 2U);
    EXPECT_TRUE(world.get<Sample>(id) == sample());
    EXPECT_TRUE(world.global<Sample>() == sample());
    EXPECT_EQ(world.get<Position>(id), (Position{3, 4}));
    EXPECT_EQ(world.totals<Red>()[3].sum, 2.5);

    live.submit(segment.inputs.at(0));
    live.wait_for_services();
    live.step(6);
    EXPECT_THAT(values_of<Score>(world), ElementsAre(-1, 40));
    EXPECT_EQ(world.totals<Blue>().all().sum, 0.25);
    live.step();
    EXPECT_THAT(world.get<Log>(id).value().values, ElementsAre(3005, 3006, 3001, 5002, 6003, 9004));
  }
};

TEST_F(StoredFormat, AWorldThatThisBuildWritesHoldsAllKindsOfState) {
  write_sample();
  expect_sample();
}

TEST_F(StoredFormat, AWorldOfEachVersionSoFarStillOpens) {
  for (std::uint32_t version = 1; version <= persistence::format_version; ++version) {
    const std::string name = "version-" + std::to_string(version) + ".db";
    std::filesystem::remove(file);
    if (!std::filesystem::exists(STORED_FORMATS "/" + name)) {
      write_sample();
      std::filesystem::copy_file(file, name, std::filesystem::copy_options::overwrite_existing);
      FAIL() << "a new version needs a sample; move " << std::filesystem::absolute(name)
             << " to " STORED_FORMATS;
    }
    std::filesystem::copy_file(STORED_FORMATS "/" + name, file);
    expect_sample();
  }
}

TEST_F(StoredFormat, AWorldOfTheFirstVersionIsRaisedAndItsOpenCallsKeepTheirKeys) {
  std::filesystem::copy_file(STORED_FORMATS "/version-1.db", file);
  expect_sample();
  const auto snapshots =
      persistence::list_snapshots(*persistence::open_sqlite(file, persistence::OpenMode::read));
  EXPECT_EQ(snapshots.front().manifest.call_keys, std::nullopt);
  EXPECT_EQ(snapshots.back().manifest.call_keys.value().first_tick, 3U);
  EXPECT_EQ(snapshots.back().manifest.settings.at("WorldOptions::tick_hz"), "20");
  EXPECT_EQ(
      persistence::Database(file, persistence::Database::Mode::existing, file).number("PRAGMA user_version"),
      persistence::format_version);
}

}  // namespace
}  // namespace shardless::test
