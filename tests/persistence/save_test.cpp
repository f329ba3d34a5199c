#include <atomic>

#include "persistence/support.hpp"

namespace shardless::test {
namespace {

struct Chest {
  int gold = 0;
  EntityId key{};
  static void describe(auto& field) {
    field("gold", &Chest::gold);
    field("key", &Chest::key);
  }
};

struct Work {
  std::atomic<int> setups = 0;
  std::atomic<int> keys_made = 0;
  std::atomic<int> sound_arrivals = 0;
};

class ChestWatcher : public CellHooks {
 public:
  explicit ChestWatcher(Work* work) : work_(work) {}

  void entity_arrived(Cell& cell, EntityId id) override {
    const Chest* chest = cell.get<Chest>(id);
    const Link* key = chest != nullptr ? cell.get<Link>(chest->key) : nullptr;
    if (key != nullptr && key->to == id && chest->gold == 5) ++work_->sound_arrivals;
  }

 private:
  Work* work_;
};

TEST(Saving, ARestoreRepeatsNeitherTheSetupNorWhatASpawnSetOff) {
  Work work;
  Game game{square};
  game.component<Link>().hooks<ChestWatcher>(&work).on_start([&](Start start) {
    ++work.setups;
    for (int chest = 0; chest < 100; ++chest)
      start.spawn(Position{10.0 * chest, 9.0 * chest}, Chest{5}, Red{});
  });
  game.system("make keys", [&](Query<Chest, const Position, Red> fresh) {
    for (auto [entity, chest, position] : fresh) {
      ++work.keys_made;
      chest.key = entity.spawn(position, Link{entity.id()});
      entity.remove<Red>();
    }
  });
  World world{game, one_cell};
  world.step();
  const std::vector<EntityId> ids = world.entities();
  for (const RunOptions& layout : {four_workers, one_cell, four_cells}) {
    const std::string hash = world.state_hash();
    world = restore(game, save(world), layout);
    EXPECT_EQ(world.state_hash(), hash);
    work.sound_arrivals = 0;
    world.step();
    EXPECT_EQ(work.sound_arrivals, 100);
    EXPECT_EQ(world.entities(), ids);
  }
  EXPECT_EQ(ids_of<const Chest>(world).size(), 100U);
  EXPECT_EQ(ids_of<const Link>(world).size(), 100U);
  EXPECT_EQ(work.setups, 1);
  EXPECT_EQ(work.keys_made, 100);
}

TEST(Saving, NoIdIsGivenAgainAfterARestoreAndAStaleOneStaysDead) {
  std::vector<EntityId> given;
  Game game;
  game.system("die", [](Query<With<Count>> all) { all.each([](Entity entity) { entity.despawn(); }); });
  game.background("breed", [&](Background worker) {
    for (int index = 0; index < 10'000; ++index) given.push_back(worker.spawn(Count{1}));
  });
  World world{game, one_cell};
  world.step(11);
  world = restore(game, save(world), four_workers);
  world.submit({.bytes = edit::set(given.front(), Count{7})});
  world.step();
  EXPECT_FALSE(world.alive(given.front()));
  EXPECT_EQ(values_of<Count>(world), std::vector(10'000, 1));
  std::ranges::sort(given);
  EXPECT_EQ(given.size(), 120'000U);
  EXPECT_EQ(std::ranges::adjacent_find(given), given.end());
}

TEST(Saving, ASnapshotThatIsCutShortOrHasAnyByteChangedIsRefused) {
  const Game game = town();
  const Bytes sound = save(World{game, one_cell});
  for (std::size_t at = 0; at < sound.size(); at += 7) {
    Bytes changed = sound;
    changed[at] ^= std::byte{0x10};
    EXPECT_THROW(restore(game, changed, one_cell), InputError) << at;
    EXPECT_THROW(restore(game, std::span{sound}.first(at), one_cell), InputError) << at;
  }
}

TEST(Saving, TheFaultsOfALayersRunAreReportedWhenItLandsAfterARestore) {
  Game game{square};
  game.on_start([](Start start) { start.spawn(Position{}, Count{}); });
  game.layer("slow", {.every = 3}).system("fail", [](Query<Count> all) {
    all.each([](Entity, Count&) { throw std::runtime_error("no"); });
  });
  const RunOptions surviving{.on_fault = OnFault::set_aside, .threads = 1};
  World world{game, surviving};
  for (int stop = 0; stop < 2; ++stop) {
    world.step();
    world = restore(game, save(world), surviving);
  }
  std::vector<Fault> faults;
  world.subscribe({}, [&](const auto& frame) { faults = frame->faults; });
  world.step();
  EXPECT_THAT(faults, ElementsAre(Fault{world.entities().front(), "fail", "no"}));
  world.step();
  EXPECT_THAT(faults, IsEmpty());
}

}  // namespace
}  // namespace shardless::test
