// Games and options that a world refuses, at its start or in a tick.

#include "world/small_games.hpp"

namespace shardless::test {
namespace {

using namespace testing;

void throw_at_two(Entity /*entity*/, const Count& count) {
  if (count.value == 2) throw std::runtime_error("out of cheese");
}

TEST(Faults, AnExceptionNamesTheTickSystemAndEntityInEveryKindOfLoop) {
  using Counts = Query<const Count>;
  const std::array<void (*)(Counts), 3> loops{
      [](Counts all) {
        for (auto [entity, count] : all) throw_at_two(entity, count);
      },
      [](Counts all) { all.each(throw_at_two); },
      [](Counts all) { all.parallel_each(throw_at_two); },
  };
  for (const auto loop : loops) {
    for (const RunOptions& options : {one_cell, four_workers, {.threads = 2, .cells = 1}}) {
      World world{two_entities().system("eat", loop), options};
      EntityId culprit;
      world.each<const Count>([&](EntityId id, Count count) { culprit = count.value == 2 ? id : culprit; });
      EXPECT_EQ(error_from<Error>([&] { world.step(); }),
                "tick 1, system 'eat', entity " + to_string(culprit) + ": out of cheese");
    }
  }
}

TEST(Faults, AnExceptionOutsideALoopNamesNoEntityAndStopsAServingWorldToo) {
  const auto error_of = [](const Game& game) {
    return error_from<Error>([&] { World{game, {.on_fault = OnFault::set_aside, .threads = 1}}.step(); });
  };
  EXPECT_EQ(error_of(two_entities().system("odd", [](Query<Count>) { throw 7; })),
            "tick 1, system 'odd': it threw something that is no std::exception");
  EXPECT_EQ(error_of(Game{}.singleton<Tide>().system("ebb", [](Tide&) { throw std::runtime_error("dry"); })),
            "tick 0, system 'ebb': dry");
}

TEST(Faults, PositionsAndBoxesBeyondTheLimitsAreRefusedHoweverTheyAreSet) {
  using Mistake = void (*)(Query<Position, Reach>::View);
  const std::vector<std::pair<Mistake, std::string>> mistakes{
      {[](auto it) { it.template get<Position>().x = max_coordinate + 1; }, "limit of 1073741824"},
      {[](auto it) { it.add(Position{0, -max_coordinate - 1}); }, "limit of 1073741824"},
      {[](auto it) { it.spawn(Position{0, 0, HUGE_VAL}); }, "an entity was not spawned"},
      {[](auto it) { it.template get<Reach>() = Reach::of(2e8); }, "extends less than 1e+08"},
      {[](auto it) { it.add(Reach::of(-1)); }, "is not a box"},
      {[](auto it) { it.add(Reach::of(std::numeric_limits<float>::quiet_NaN())); }, "is not a box"},
  };
  for (const auto& [mistake, problem] : mistakes) {
    Game game;
    game.on_start(
        [](Start start) { start.spawn(Position{max_coordinate, -max_coordinate}, Reach::of(1e8)); });
    game.system("err", [err = mistake](Query<Position, Reach> all) {
      for (auto [entity, position, box] : all) err(entity);
    });
    EXPECT_THAT(error_from<Error>([&] { World{game, four_cells}.step(); }),
                AllOf(StartsWith("tick 1, system 'err'"), HasSubstr(problem)));
    World serving{game, {.on_fault = OnFault::set_aside, .threads = 1}};
    std::vector<Fault> faults;
    serving.subscribe({}, [&](const auto& frame) { faults = frame->faults; });
    serving.step();
    EXPECT_THAT(faults, ElementsAre(Field(&Fault::problem, HasSubstr(problem))));
    EXPECT_EQ(serving.size(), 1U);
  }
}

TEST(StartUp, WorldOptionsOutsideTheirLimitsAreRefusedByName) {
  const std::vector<std::pair<WorldOptions, std::string>> cases{
      {{.dimensions = 4}, "dimensions is 4"},
      {{.reach = 0}, "reach is 0; it must be from 0.001 to 100000000"},
      {{.reach = 2e8}, "reach is 200000000"},
      {{.reach = std::numeric_limits<double>::quiet_NaN()}, "reach is nan"},
      {{.tick_hz = -1}, "tick_hz is -1"},
      {{.bounds = square.bounds}, "the edges are open"},
      {{.edges = Edges::clamp}, "from 0 to 0 along x"},
      {{.edges = Edges::clamp, .bounds = {.max = {1, 2e9}}}, "along y"},
      {{.dimensions = 3, .edges = Edges::wrap, .bounds = square.bounds}, "along z"},
      {{.edges = Edges::wrap, .bounds = {.max = {100, 32}}, .reach = 16}, "must exceed twice any reach"},
  };
  for (const auto& [options, problem] : cases) EXPECT_THAT(refusal_of(Game{options}), HasSubstr(problem));
}

TEST(StartUp, RunOptionsOutsideTheirLimitsAreRefusedByName) {
  const bool has_neon = supported_simd().back() == Simd::neon;
  const std::vector<std::pair<RunOptions, std::string>> cases{
      {{.threads = -1}, "threads is -1"},
      {{.threads = max_threads + 1}, "threads is 1025"},
      {{.cells = max_fixed_cells + 1}, "cells is 1048577"},
      {{.workers = 0}, "workers is 0"},
      {{.simd = has_neon ? Simd::avx2 : Simd::neon}, "cannot run simd"},
      {{.split_above = 0}, "split_above is 0"},
      {{.min_cell_size = -1}, "min_cell_size is -1"},
  };
  for (const auto& bad : cases) {
    EXPECT_THAT(error_from<InputError>([&] { World{Game{}, bad.first}; }), HasSubstr(bad.second));
  }
}

namespace other {
struct Red {};
}  // namespace other

TEST(StartUp, MistakesInTheGameAreRefusedWithTheRuleTheyBreak) {
  const std::vector<std::pair<Game, std::string>> cases{
      {Game{}.system<grow>().system<grow>(), "a name of its own, which 'grow' is not"},
      {Game{}.system("s", [](const Count&) {}), "a component belongs in a Query"},
      {Game{}.system("s", [](Time&) {}), "cannot write Time"},
      {Game{}.asset(Count{}).system("s", [](Count&) {}), "cannot write Count"},
      {Game{}.system("s", [](Start) {}), "only on_start functions can"},
      {Game{}.on_start([](Query<Position>) {}), "takes only Start"},
      {Game{}.system("s", [](Near3<>) {}), "must use Near, since the world has 2 dimensions"},
      {Game{}.singleton<Tide>().singleton<Tide>(), "Tide is added to the game twice"},
      {Game{}.component<Red>().component<other::Red>(), "two component types are named Red"},
      {Game{}.component<Red>({.reach = -1}), "the reach of Red is -1"},
      {Game{}.component<Position>({.reach = 1}), "set WorldOptions::reach"},
  };
  for (const auto& [game, problem] : cases) EXPECT_THAT(refusal_of(game), HasSubstr(problem));
}

TEST(StartUp, AGameHasAtMost1024Systems) {
  Game game;
  for (int system = 0; system < 1024; ++system) game.system(std::to_string(system), [] {});
  EXPECT_NO_THROW(describe_schedule(game));
  EXPECT_THAT(refusal_of(game.system<grow>()), HasSubstr("at most 1024 systems"));
}

}  // namespace
}  // namespace shardless::test
