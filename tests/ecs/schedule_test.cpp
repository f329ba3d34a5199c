// The order of systems, and what runs at the same time.

#include <condition_variable>
#include <mutex>

#include "world/small_games.hpp"

namespace shardless::test {
namespace {

using namespace testing;

struct Moon {};

void score(Query<Score, const Count> /*all*/) {}
void look(Query<Log> /*all*/, Near<const Count, Without<Red>> /*near*/) {}

TEST(Schedule, PrintsEachStepWithWhatItsSystemsReadWriteAndWaitFor) {
  EXPECT_EQ(describe_schedule(Game{}.system<grow>().system<score>().system<look>()),
            "step 1, in parallel\n"
            "  grow\n"
            "    writes Count\n"
            "    reads  Time\n"
            "  look\n"
            "    writes Log\n"
            "    reads  Near<Count, Without<Red>>\n"
            "step 2\n"
            "  score\n"
            "    writes Score\n"
            "    reads  Count\n"
            "    after  grow (Count)\n");
}

template <class First, class Second>
bool run_together() {
  return describe_schedule(Game{}.system("a", [](First) {}).system("b", [](Second) {}))
      .starts_with("step 1, in");
}

TEST(Schedule, SystemsWaitOnlyIfOneWritesWhatTheOtherUsesOnTheSameEntity) {
  EXPECT_FALSE((run_together<Query<Count>, Query<Count>>()));
  EXPECT_FALSE((run_together<Query<const Count>, Query<Optional<Count>>>()));
  EXPECT_FALSE((run_together<Query<Count, Red>, Query<Count, Blue>>()));
  EXPECT_TRUE((run_together<Query<const Count>, Query<const Count>>()));
  EXPECT_TRUE((run_together<Query<Count>, Query<With<Count>>>()));
  EXPECT_TRUE((run_together<Query<Count, Red>, Query<Count, Without<Red>>>()));
}

TEST(Schedule, AnImpossibleOrderNamesTheCycleAndNothingElse) {
  Game game;
  game.singleton<Tide>().singleton<Moon>();
  game.system("bystander", [](Query<Count>, const Tide&) {});
  game.system("pull", [](Tide&, const Moon&) {}).system("orbit", [](Moon&, const Tide&) {});
  EXPECT_EQ(refusal_of(game),
            "the systems have no possible order: pull waits for orbit (Moon), orbit waits for pull (Tide)");
}

/// Two callers meet only if they are in `arrive` at the same time. The time limit merely ends a failure.
class Meeting {
 public:
  void arrive() {
    std::unique_lock lock{mutex_};
    met_ = met_ || ++waiting_ == 2;
    changed_.notify_all();
    changed_.wait_until(lock, deadline_, [&] { return met_; });
    --waiting_;
  }
  bool met() const { return met_; }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::chrono::steady_clock::time_point deadline_ =
      std::chrono::steady_clock::now() + std::chrono::minutes{1};
  int waiting_ = 0;
  bool met_ = false;
};

TEST(Threads, CellsRunAtTheSameTime) {
  Meeting meeting;
  World{two_entities().system("meet", [&](Query<Count>) { meeting.arrive(); }), {.threads = 2, .cells = 4}}
      .step();
  EXPECT_TRUE(meeting.met());
}

TEST(Threads, SystemsThatDoNotConflictRunAtTheSameTime) {
  Meeting meeting;
  Game game = two_entities();
  game.system("one", [&](Query<Count>) { meeting.arrive(); });
  game.system("other", [&](Query<Score>) { meeting.arrive(); });
  World{game, {.threads = 2, .cells = 1}}.step();
  EXPECT_TRUE(meeting.met());
}

TEST(Threads, ParallelEachRunsEntitiesAtTheSameTimeAndEachOnce) {
  Meeting meeting;
  Game game = two_entities();
  game.system("meet", [&](Query<Count> all) {
    all.parallel_each([&](Entity, Count& count) {
      meeting.arrive();
      count.value *= 10;
    });
  });
  World world{game, {.threads = 2, .cells = 1}};
  world.step();
  EXPECT_TRUE(meeting.met());
  EXPECT_THAT(values_of<Count>(world), ElementsAre(10, 20));
}

}  // namespace
}  // namespace shardless::test
