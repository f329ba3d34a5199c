// Mistakes in a game's use of messages, and the limits on them.

#include "cell/support.hpp"
#include "world/query/capture.hpp"

namespace shardless::test {
namespace {

template <class System>
std::string refusal_of(System system, bool in_background = false) {
  Game game;
  game.global<Score>();
  in_background ? game.background("wrong", system) : game.system("wrong", system);
  return error_from<UsageError>([&] { const World world{game, one_cell}; });
}

TEST(StartUp, AParameterInTheWrongKindOfSystemIsRefusedWithTheRightKind) {
  EXPECT_THAT(refusal_of([](Background) {}), AllOf(HasSubstr("'wrong'"), HasSubstr("game.background")));
  EXPECT_THAT(refusal_of([](Totals<Red>) {}), HasSubstr("game.background"));
  EXPECT_THAT(refusal_of([](Score&) {}),
              AllOf(HasSubstr("cannot write Score"), HasSubstr("game.background")));
  EXPECT_THAT(refusal_of([](Mail<Unclaimed<Note>>) {}),
              HasSubstr("Mail<Unclaimed<Note>>, which no cell gets"));
  EXPECT_THAT(refusal_of([](Query<Count>) {}, true), HasSubstr("the background worker has no entities"));
  EXPECT_THAT(refusal_of([](Cell&) {}, true), HasSubstr("the background worker has no entities"));
}

TEST(StartUp, HalfOfAQueueOrTallyIsRefused) {
  EXPECT_THAT(refusal_of([](Events<Note>) {}), HasSubstr("none takes Drain<Note>"));
  EXPECT_THAT(refusal_of([](Drain<Note>, Drain<Note, Red>) {}), HasSubstr("one system drains each event"));
  EXPECT_THAT(refusal_of([](Events<Note>, Drain<Note>) {}), AllOf(HasSubstr("wrong"), HasSubstr("Note")));
  EXPECT_THAT(refusal_of([](Totals<Red>) {}, true), HasSubstr("none takes Tally<Red>"));
}

TEST(StartUp, AnInboxLimitOfZeroIsRefused) {
  EXPECT_THAT(failure_of(Game{}.message<Note>({.inbox_limit = 0})), HasSubstr("inbox_limit of Note is 0"));
}

TEST(StartUp, AnUnknownMessageOrARequestThatNoReplyCouldReachIsAnError) {
  EXPECT_THAT(failure_of(Game{}.on_start([](Start start) { start.send(background_worker, Note{}); })),
              HasSubstr("game.message<Note>()"));
  EXPECT_THAT(
      failure_of(listening().on_start([](Start start) { start.request(background_worker, Note{}, 5); })),
      HasSubstr("only an entity or the background worker can make a request"));
}

TEST(Limits, PassingOneIsAnErrorThatNamesIt) {
  const auto failure = [](const std::function<void(Entity, Tally<Red>)>& excess) {
    Game game = listening();
    game.on_start([](Start start) { start.spawn(Position{}, Red{}); });
    game.system("excess", [&](Query<Red> all, Tally<Red> tally) {
      for (auto [entity] : all) excess(entity, tally);
    });
    return failure_of(game);
  };
  EXPECT_THAT(failure([](Entity entity, Tally<Red>) {
                for (std::size_t sent = 0; sent <= max_sends; ++sent) entity.send(background_worker, Note{});
              }),
              HasSubstr("max_sends is 1048576"));
  EXPECT_THAT(failure([](Entity entity, Tally<Red>) {
                Subscriptions many;
                for (std::size_t key = 0; key <= max_subscriptions; ++key) many.topics.emplace("topic", key);
                entity.add(many);
              }),
              HasSubstr("max_subscriptions is 4096"));
}

Game tallying(std::size_t keys) {
  Game game = listening();
  game.on_start([](Start start) {
    for (const double x : {100, 900}) start.spawn(Position{x, x}, Red{});
  });
  return game.system("tally", [keys](Query<const Position, Red> all, Tally<Red> tally) {
    for (auto [entity, position] : all) {
      for (std::size_t key = position.x < 500 ? 0 : 1; key < keys; key += 2) tally.add_to(key);
    }
  });
}

TEST(Limits, ATallyTakesOverAMillionKeys) {
  EXPECT_EQ(after(1, tallying(1'100'000)).totals<Red>().size(), 1'100'000U);
}

TEST(Limits, ATallyWithTooManyKeysKeepsTheLowestAndItsGrandTotal) {
  const auto plan = std::make_shared<Plan>(tallying(10).definition());
  plan->messaging.max_tally_keys = 3;
  on_each_layout([&](RunOptions options) {
    EXPECT_THAT(error_from<Error>([&] { WorldAccess::start(plan, options).step(); }),
                HasSubstr("the tally Red was given 10 keys in one tick"));
    options.on_fault = OnFault::set_aside;
    World world = WorldAccess::start(plan, options);
    world.step();
    const Totals<Red> totals = world.totals<Red>();
    EXPECT_EQ(totals.size(), 3U);
    EXPECT_EQ(totals[2].count, 1U);
    EXPECT_EQ(totals.all().count, 10U);
  });
}

TEST(StartUp, AskingAWorldForAGlobalOrTallyThatItLacksNamesIt) {
  const World world{Game{}, one_cell};
  EXPECT_THAT(error_from<UsageError>([&] { world.global<Score>(); }), HasSubstr("Score"));
  EXPECT_THAT(error_from<UsageError>([&] { world.totals<Red>(); }), HasSubstr("Red"));
}

}  // namespace
}  // namespace shardless::test
