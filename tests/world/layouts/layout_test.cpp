// For a longer search: RC_PARAMS="seed=2 max_success=2000" build/tests/test_layouts

#include <shardless/storage/save.hpp>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <cstdlib>

#include "brute_force.hpp"
#include "delivery_check.hpp"
#include "random_game.hpp"

namespace shardless {

std::ostream& operator<<(std::ostream& out, const RunOptions& options) {
  return out << fmt::format(
             "threads {}, cells {}, workers {}, simd {}, split_above {}, min_cell_size {}, shuffle {}",
             options.threads, options.cells, options.workers, to_string(options.simd), options.split_above,
             options.min_cell_size, options.shuffle);
}

namespace random_game {
namespace {

constexpr int ticks = 16;
/// It leaves little in the base layer, so it is picked less often.
constexpr std::string_view motion_in_a_layer = "motion in a layer";

/// Shrinks towards `low`.
int pick(int low, int high) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1)); }

/// Shrinks towards the first.
template <class T>
T pick_from(const std::vector<T>& choices) {
  return choices[pick(0, static_cast<int>(choices.size()) - 1)];
}

/// A cell runs again after each fault, and each run visits all its tables. These features multiply the faults
/// or the tables, so a world that has several gets fewer movers.
int affordable_movers(const Recipe& recipe) {
  const auto costly = std::ranges::count_if(recipe.features, [](std::string_view feature) {
    return feature == throws || feature == "many tables" || feature == "spaces";
  });
  const int divisor = std::array{1, 1, 2, 5}.at(costly);
  return (recipe.movers + divisor - 1) / divisor;
}

Recipe any_recipe(std::string_view without = {}) {
  Recipe recipe;
  recipe.on_lattice = pick(0, 1) == 1;
  WorldOptions& world = recipe.world;
  world.dimensions = pick(2, 3);
  world.split_height = pick(0, 2) < 2;
  world.edges = pick_from<Edges>({Edges::open, Edges::clamp, Edges::wrap});
  world.reach = recipe.on_lattice ? pick_from<double>({1, 2, 5}) : pick_from<double>({1, 0.1, 3.7, 900});
  const double corner = pick_from<double>({0, -8 * world.reach, 1e7, -1e9});
  for (int axis = 0; axis < 3; ++axis) {
    recipe.area.min[axis] = corner;
    recipe.area.max[axis] = corner + (world.reach * pick_from<double>({8, 2.5, 5, 16, 23}));
  }
  if (world.edges != Edges::open) world.bounds = recipe.area;
  if (!world.split_height && pick(0, 1) == 1) world.bounds.min.z = world.bounds.max.z = 0;
  recipe.movers = pick(1, 150);
  recipe.seed = pick(1, 1'000'000);
  recipe.on_entt = pick(0, 1) == 1;
  for (const std::string& feature : feature_names()) {
    if (pick(0, 2) > (feature == motion_in_a_layer ? 1 : 0) && feature != without)
      recipe.features.push_back(feature);
  }
  recipe.movers = affordable_movers(recipe);
  RC_LOG() << recipe << '\n';
  return recipe;
}

RunOptions one_cell(const Recipe& recipe) {
  return {
      .seed = recipe.seed, .on_fault = OnFault::set_aside, .threads = 1, .cells = 1, .simd = Simd::scalar};
}

RunOptions any_layout(const Recipe& recipe) {
  RunOptions options = one_cell(recipe);
  options.threads = pick_from<int>({1, 1, 2, 5});
  options.cells = pick_from<int>({0, 0, 0, 4, 30});
  options.workers = pick(1, 5);
  options.simd = pick_from(supported_simd());
  options.split_above = pick(8, 100);
  options.min_cell_size = pick_from<double>({0, recipe.world.reach / 2});
  options.shuffle = pick(0, 3) == 0 ? 0 : pick(1, 1'000'000);
  RC_LOG() << options << '\n';
  return options;
}

void step(World& world, const std::vector<WorldInput>& inputs) {
  for (const WorldInput& input : inputs) world.submit(input);
  world.step();
}

const bool is_usual_search = std::getenv("RC_PARAMS") == nullptr;

bool holds(const std::function<void()>& property) {
  setenv("RC_PARAMS", "seed=1 max_success=30", /*overwrite=*/0);
  return rc::check(property);
}

void record_frames(World& world, std::shared_ptr<const Frame>& last) {
  world.subscribe({}, [&last](const auto& frame) { last = frame; });
}

/// For the checks that watch entities from within, since a lost tick takes their notes back too.
Recipe any_recipe_without_throws() { return any_recipe(throws); }

void assert_same(const World& world, const World& reference) {
  if (world.state_hash() == reference.state_hash()) return;
  const auto difference = world.first_difference(reference).value_or(World::Difference{});
  RC_FAIL(fmt::format("tick {}, entity {}: {} is {}, but {} with one cell", world.tick(),
                      to_string(difference.entity), difference.field, difference.here, difference.there));
}

TEST(RandomWorlds, EveryLayoutAndStoreHasTheHashAndFaultsOfOneCellAtEveryTick) {
  TickStatistics total;
  std::map<Fault::Cost, int> costs;
  EXPECT_TRUE(holds([&] {
    const Recipe recipe = any_recipe();
    Recipe for_reference = recipe;
    // The hash covers changes that have yet to be applied, and the hook makes its own in another way on each
    // store.
    for_reference.on_entt = recipe.on_entt && std::ranges::count(recipe.features, motion_in_a_layer) > 0;
    World reference{make_game(for_reference), one_cell(recipe)};
    World world{make_game(recipe), any_layout(recipe)};
    std::shared_ptr<const Frame> expected;
    std::shared_ptr<const Frame> frame;
    record_frames(reference, expected);
    record_frames(world, frame);
    for (int tick = 1; tick <= ticks; ++tick) {
      const std::vector<WorldInput> inputs = next_inputs(recipe, reference);
      step(reference, inputs);
      step(world, inputs);
      assert_same(world, reference);
      RC_ASSERT(frame->faults == expected->faults);
      RC_ASSERT(frame->dropped == expected->dropped);
      for (const Fault& fault : frame->faults) ++costs[fault.cost];
      total.splits += world.statistics().splits;
      total.merges += world.statistics().merges;
      total.handovers += world.statistics().handovers;
      total.batches += world.statistics().batches;
      total.deliveries += world.statistics().deliveries;
    }
  }));
  EXPECT_THAT((std::array{total.splits, total.merges, total.handovers, total.batches, total.deliveries}),
              testing::Each(testing::Gt(is_usual_search ? 50U : 20U)));
  EXPECT_EQ(costs.size(), 5U);
}

TEST(RandomWorlds, AWorldThatIsSavedAndRestoredOnAnotherLayoutInEveryTickIsTheUnbrokenOne) {
  EXPECT_TRUE(holds([] {
    const Recipe recipe = any_recipe();
    const Game game = make_game(recipe);
    World reference{game, one_cell(recipe)};
    World world{game, any_layout(recipe)};
    std::shared_ptr<const Frame> expected;
    std::shared_ptr<const Frame> frame;
    record_frames(reference, expected);
    for (int tick = 1; tick <= ticks; ++tick) {
      world = restore(game, save(world), any_layout(recipe));
      record_frames(world, frame);
      assert_same(world, reference);
      const std::vector<WorldInput> inputs = next_inputs(recipe, reference);
      step(reference, inputs);
      step(world, inputs);
      assert_same(world, reference);
      RC_ASSERT(frame->faults == expected->faults);
      RC_ASSERT(frame->dropped == expected->dropped);
    }
  }));
}

TEST(RandomWorlds, NeighbourQueriesAgreeWithBruteForce) {
  std::size_t sightings = 0;
  EXPECT_TRUE(holds([&] {
    const Recipe recipe = any_recipe_without_throws();
    Game game = make_game(recipe);
    add_witnesses(game, recipe);
    World world{game, any_layout(recipe)};
    for (int tick = 1; tick <= ticks / 2; ++tick) {
      BruteForce brute_force{recipe, world};
      step(world, next_inputs(recipe, world));
      RC_ASSERT(brute_force.check(world) == "");
      sightings += brute_force.sightings_checked();
    }
  }));
  EXPECT_GT(sightings, 10'000U);
}

TEST(RandomWorlds, DeliveriesAgreeWithBruteForce) {
  std::size_t deliveries = 0;
  EXPECT_TRUE(holds([&] {
    const Recipe recipe = any_recipe_without_throws();
    Game game = make_game(recipe);
    DeliveryCheck check{game, recipe};
    World world{game, any_layout(recipe)};
    for (int tick = 1; tick <= ticks / 2; ++tick) {
      for (const WorldInput& input : next_inputs(recipe, world)) world.submit(input);
      RC_ASSERT(check.step(world) == "");
    }
    deliveries += check.deliveries_checked();
  }));
  EXPECT_GT(deliveries, 5'000U);
}

using Copy = std::map<EntityId, std::pair<std::optional<Position>, std::optional<Mind>>>;

template <class Component>
std::optional<Component> value_at(const ChangedRows& rows, std::size_t row) {
  return rows.has<Component>() ? std::optional{rows.values<Component>()[row]} : std::nullopt;
}

void apply(const Frame& frame, Copy& copy) {
  for (const ChangedRows& rows : frame.changes) {
    for (std::size_t row = 0; row < rows.ids().size(); ++row) {
      copy[rows.ids()[row]] = {value_at<Position>(rows, row), value_at<Mind>(rows, row)};
    }
  }
  for (const EntityId id : frame.despawned) copy.erase(id);
}

TEST(RandomWorlds, ACopyKeptFromFramesEqualsTheWorld) {
  EXPECT_TRUE(holds([] {
    const Recipe recipe = any_recipe();
    World world{make_game(recipe), any_layout(recipe)};
    Copy copy;
    world.subscribe({.changes = components<Position, Mind>()},
                    [&](const auto& frame) { apply(*frame, copy); });
    for (int tick = 1; tick <= ticks / 2; ++tick) {
      step(world, next_inputs(recipe, world));
      Copy truth;
      world.each<Optional<const Position>, Optional<const Mind>, Optional<SetAside>>(
          [&](EntityId id, const Position* position, const Mind* mind, const SetAside* /*either*/) {
            auto& entry = truth[id];
            if (position != nullptr) entry.first = *position;
            if (mind != nullptr) entry.second = *mind;
          });
      const bool same = copy == truth;
      RC_ASSERT(same);
    }
  }));
}

}  // namespace
}  // namespace random_game
}  // namespace shardless
