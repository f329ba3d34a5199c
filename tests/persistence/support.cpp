#include "persistence/support.hpp"

#include "persistence/sqlite/database.hpp"
#include "persistence/storage/history.hpp"

namespace shardless::test {
namespace {

void settle(Start start) {
  Random random = start.random();
  for (int index = 0; index < 40; ++index)
    start.spawn(Position{random.uniform(480, 540), random.uniform(480, 540)}, Count{});
}

void wander(Query<Position, Count, Optional<Red>> all, Inbox<Gift> gifts, Tally<Count> counts) {
  for (auto [entity, position, count, red] : all) {
    for (const auto gift : gifts.of(entity)) count.value += gift->value;
    counts.add_to(count.value % 2, count.value);
    if (entity.random().chance(0.2)) entity.send(Sphere{position, 12}, Gift{1});
    if (entity.random().chance(0.2)) entity.send_after(4, entity.id(), Gift{10});
    position += entity.random().direction2() * 5.0F;
    if (red != nullptr) position.x = std::numeric_limits<double>::quiet_NaN();
  }
}

void add_up(Totals<Count> counts, Score& score) { score.value += static_cast<int>(counts.all().sum); }

/// SQLite's index of its log is scratch space, which any reader rebuilds.
std::map<std::string, std::string> files_in(const support::TemporaryFolder& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator{folder.path()}) {
    const std::string name = entry.path().filename();
    if (entry.is_regular_file() && !name.ends_with("-shm")) files[name] = folder.read(name);
  }
  return files;
}

}  // namespace

Game town() {
  Game game{square};
  game.global<Score>().on_start(settle).system<wander>().background<add_up>();
  return game;
}

std::vector<WorldInput> inputs_for(const World& world) {
  const auto tick = static_cast<int>(world.tick());
  std::vector<WorldInput> inputs{
      {.sender = 9, .bytes = edit::send(world.entities().at(tick % world.size()), Gift{100 + tick})}};
  if (tick % 3 == 0) inputs.push_back({.sender = 4, .bytes = edit::spawn(Position{512, 512}, Count{tick})});
  return inputs;
}

void play_to(std::uint64_t tick, World& world) {
  for (; world.tick() < tick; world.step()) {
    for (const WorldInput& input : inputs_for(world)) world.submit(input);
  }
}

void play_to(std::uint64_t tick, LiveWorld& live) {
  for (; live.world().tick() < tick; live.step()) {
    for (const WorldInput& input : inputs_for(live.world())) live.submit(input);
  }
}

std::string unbroken_hash(std::uint64_t tick) {
  World world{town(), one_cell};
  play_to(tick, world);
  return world.state_hash();
}

void WithWorldFile::stop_at(std::uint64_t tick) const {
  LiveWorld live{town(), options};
  play_to(tick, live);
  live.close();
}

void WithWorldFile::crash_at(std::uint64_t tick) const {
  LiveWorld live{town(), options};
  play_to(tick, live);
}

void WithWorldFile::leave_a_log_at(std::uint64_t tick) const {
  std::optional<LiveWorld> live{std::in_place, town(), options};
  play_to(tick, *live);
  live->flush();
  const auto files = files_in(folder);
  live.reset();
  for (const char* name : {"world.db", "world.db-wal"}) folder.write(name, files.at(name));
}

std::vector<std::uint64_t> WithWorldFile::snapshot_ticks() const {
  std::vector<std::uint64_t> ticks;
  for (const auto& snapshot :
       persistence::list_snapshots(*persistence::open_sqlite(file, persistence::OpenMode::read)))
    ticks.push_back(snapshot.manifest.tick);
  return ticks;
}

void WithWorldFile::tamper(const std::string& sql) const {
  persistence::Database{file, persistence::Database::Mode::create, file}.run(sql);
}

std::string WithWorldFile::refusal(const Game& game) const {
  const auto before = files_in(folder);
  const std::string error = error_from<InputError>([&] { const LiveWorld live{game, options}; });
  EXPECT_TRUE(files_in(folder) == before) << "a file changed, with the error: " << error;
  return error;
}

}  // namespace shardless::test
