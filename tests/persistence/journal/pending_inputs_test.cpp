// Edits that wait for their tick when the world ends.

#include "persistence/storage/copying.hpp"
#include "persistence/support.hpp"
#include "persistence/world_backend.hpp"

namespace shardless::test {
namespace {

struct WideScore {
  static constexpr std::string_view shardless_name = "Score";

  std::int64_t value = 0;
  static void describe(auto& field) { field("value", &WideScore::value); }
};

template <class Component = Score>
Game one_scorer() {
  Game game{square};
  game.component<Component>().on_start([](Start start) { start.spawn(Component{}); });
  return game;
}

class PendingEdits : public WithWorldFile {
 protected:
  static void edit(LiveWorld& live, int value) {
    LiveWorldAccess::submit_durably(live,
                                    edit::set_field<Score>(live.world().entities().front(), "value", value));
    LiveWorldAccess::wait_for_inputs(live);
  }

  void stop_with_an_edit() const {
    LiveWorld live{one_scorer(), options};
    live.step(3);
    edit(live, 33);
    live.close();
  }

  int score_after_a_tick(const Game& game = one_scorer()) const {
    LiveWorld live{game, options};
    live.step();
    return only<Score>(live.world()).value;
  }

  std::size_t records() const {
    return persistence::open_sqlite(file, persistence::OpenMode::read)->pending_inputs().size();
  }
};

TEST_F(PendingEdits, TheyOutlastStopsAndCrashesInOrderAndApplyOnce) {
  stop_with_an_edit();
  {
    LiveWorld crashing{one_scorer(), options};
    EXPECT_EQ(crashing.world().tick(), 3U);
    EXPECT_EQ(only<Score>(crashing.world()).value, 0);
    edit(crashing, 34);
    EXPECT_EQ(records(), 2U);
  }
  {
    LiveWorld live{one_scorer(), options};
    live.step();
    EXPECT_EQ(only<Score>(live.world()).value, 34);
    live.submit({.bytes = edit::set(live.world().entities().front(), Score{5})});
    live.step();
  }
  EXPECT_EQ(records(), 0U);
  EXPECT_EQ(score_after_a_tick(), 5);
}

TEST_F(PendingEdits, ACopyHasThem) {
  stop_with_an_edit();
  options.keep.file = folder.path("copy.db");
  persistence::make_world_file(options.keep.file, [&](persistence::Storage& copy) {
    persistence::copy_world(*persistence::open_sqlite(file, persistence::OpenMode::read), copy);
  });
  EXPECT_EQ(score_after_a_tick(), 33);
}

TEST_F(PendingEdits, GoingBackDropsThemAfterABackup) {
  stop_with_an_edit();
  options.keep.resume_before = 4;
  EXPECT_EQ(score_after_a_tick(), 0);
  options.keep = {.file = file + ".backup-1", .build = "first"};
  EXPECT_EQ(score_after_a_tick(), 33);
}

TEST_F(PendingEdits, GoingBackSparesThoseOfEarlierTicksAndActsOnceThoughNoTickRuns) {
  stop_with_an_edit();
  options.keep.resume_before = 5;
  EXPECT_EQ(LiveWorldAccess::pending_inputs(LiveWorld{one_scorer(), options}).size(), 1U);
  options.keep.resume_before = 4;
  {
    LiveWorld crashing{one_scorer(), options};
    edit(crashing, 34);
  }
  EXPECT_EQ(score_after_a_tick(), 34);
}

TEST_F(PendingEdits, AnotherBuildTakesThemUnlessItHasChangedTheirType) {
  stop_with_an_edit();
  options.keep.build = "second";
  Game wider = one_scorer<WideScore>();
  wider.migrate().retyped<int>("Score.value", [](int value) { return std::int64_t{value}; });
  Game in_cents = one_scorer();
  in_cents.migrate().retyped<int>("Score.value", [](int value) { return 100 * value; });
  for (const Game* changed : {&wider, &in_cents})
    EXPECT_THAT(refusal(*changed), AllOf(HasSubstr("waits for tick 4"), HasSubstr("--discard-journal")));
  const std::string saved = folder.read("world.db");
  EXPECT_EQ(score_after_a_tick(), 33);

  folder.write("world.db", saved);
  options.keep.discard_journal = true;
  EXPECT_EQ(score_after_a_tick(in_cents), 0);
}

TEST_F(PendingEdits, ADamagedOneIsNamedAndBlocksNeitherTheWorldNorLaterOnes) {
  stop_with_an_edit();
  tamper("UPDATE blocks SET data = substr(data, 2) WHERE snapshot = 0");
  std::string log;
  options.log = [&](std::string_view line) { log += line; };
  {
    LiveWorld live{one_scorer(), options};
    edit(live, 34);
  }
  EXPECT_EQ(score_after_a_tick(), 34);
  EXPECT_THAT(log, HasSubstr("edits that waited for their tick are lost"));
  EXPECT_EQ(records(), 0U);
}

}  // namespace
}  // namespace shardless::test
