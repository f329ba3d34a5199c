#include <numeric>

#include "cell/support.hpp"

namespace shardless::test {
namespace {

struct Request {
  int delay = 0;
  static void describe(auto& field) { field("delay", &Request::delay); }
};

struct Pending {
  RequestId request{};
  static void describe(auto& field) { field("request", &Pending::request); }
};

struct Owed {
  ReplyTo to{};
  int tick = 0;
  static void describe(auto& field) {
    field("to", &Owed::to);
    field("tick", &Owed::tick);
  }
};

/// In tick 1 a moving entity asks with a time-out of 5, and the answer is sent `delay` ticks after the
/// question came. The asker logs the tick of an answer, and minus that of a time-out.
Game asking(int delay) {
  Game game{square};
  game.component<Owed>().on_start([](Start start) {
    const EntityId helper = start.spawn(Position{900, 900}, Count{}, Owed{}, Red{});
    start.spawn(Position{100, 100}, Link{helper}, Pending{}, Log{}, Red{});
  });
  game.system("circle", circle<Red>).system("ask", [=](Query<const Link, Pending> askers, const Time& time) {
    for (auto [asker, link, pending] : askers) {
      if (time.tick == 1) pending.request = asker.request(link.to, Request{delay}, 5);
    }
  });
  game.system("answer",
              [](Inbox<Request, Owed> requests, Query<Count, const Owed> helpers, const Time& time) {
                for (auto [request, helper, owed] : requests)
                  owed = {request.reply_to(), tick_of(time) + request->delay};
                for (auto [helper, sent, owed] : helpers) {
                  if (owed.tick == tick_of(time) && helper.reply(owed.to, Note{})) ++sent.value;
                }
              });
  game.system("learn", [](Inbox<Note, Log, const Pending> answers,
                          Inbox<Returned<Request>, Log, const Pending> timeouts, const Time& time) {
    for (auto [answer, asker, log, pending] : answers) {
      EXPECT_EQ(answer.request_id(), pending.request);
      log.values.push_back(tick_of(time));
    }
    for (auto [request, asker, log, pending] : timeouts) {
      EXPECT_EQ(request.request_id(), pending.request);
      EXPECT_EQ(request.reason(), ReturnReason::timed_out);
      EXPECT_FALSE(request.reply(Note{}));
      log.values.push_back(-tick_of(time));
    }
  });
  return game;
}

TEST(Requests, EitherTheReplyOrTheTimeOutArrivesAndTheReplierKnowsWhich) {
  for (const auto& [delay, outcome] : std::map<int, int>{{0, 3}, {2, 5}, {3, 6}, {4, -6}, {5, -6}}) {
    on_each_layout([&](RunOptions options) {
      const World world = after(12, asking(delay), options);
      EXPECT_THAT(only<Log>(world).values, ElementsAre(outcome)) << "delay " << delay;
      EXPECT_EQ(only<Count>(world).value, outcome > 0 ? 1 : 0);
    });
  }
}

TEST(Requests, OneThatAFullInboxRefusesComesBackAtOnceAndDoesNotTimeOutToo) {
  Game game{square};
  game.message<Note>({.inbox_limit = 1}).on_start([](Start start) {
    start.spawn(Position{1, 1}, Link{start.spawn(Position{900, 900}, Red{})}, Log{});
  });
  game.system("ask", [](Query<const Link> askers, Inbox<Note, Red> /*ignored*/, const Time& time) {
    for (auto [asker, link] : askers) {
      for (int value = 1; value <= 2 && time.tick == 1; ++value) asker.request(link.to, Note{value}, 6);
    }
  });
  game.system("log", [](Inbox<Returned<Note>, Log> returned, const Time& time) {
    for (auto [note, asker, log] : returned) log.values.push_back((1000 * tick_of(time)) + note->value);
  });
  on_each_layout([&](RunOptions options) {
    EXPECT_THAT(only<Log>(after(10, game, options)).values, ElementsAre(3002, 7001));
  });
}

TEST(Requests, EveryEntityInAnAreaCanReplyToTheBackgroundWorker) {
  Game game{square};
  game.global<Record>().on_start([](Start start) {
    for (const int number : {1, 2, 3}) start.spawn(Position{300.0 * number, 300.0 * number}, Count{number});
  });
  game.background("ask", [](Background worker, const Time& time) {
    if (time.tick == 1) worker.request(Box{{}, {700, 700}}, Request{}, 4);
    if (time.tick == 1) worker.request(Topic{"nobody's"}, Note{9}, 4);
  });
  game.system("answer", [](Inbox<Request, const Count> requests) {
    for (auto [request, entity, count] : requests) request.reply(Note{count.value});
  });
  game.background("answers", record<Note>).background("time-outs", record<Returned<Note>>);
  game.background("none", [](Mail<Returned<Request>> timed_out) { EXPECT_TRUE(timed_out.empty()); });
  on_each_layout([&](RunOptions options) {
    EXPECT_THAT(recorded(after(8, game, options)), UnorderedElementsAre(3001, 3002, 5009));
  });
}

TEST(Requests, AFewStillTimeOutAmongThousandsThatWereAnsweredLongBeforeTheirDeadline) {
  Game game{square};
  game.message<Blue>().on_start([](Start start) { start.spawn(Position{1, 1}, Log{}); });
  game.system("ask", [](Query<Log> askers, Inbox<Returned<Note>, Log> timeouts, const Time& time) {
    for (auto [asker, log] : askers) {
      for (int value = 0; value < 1000 && time.tick <= 5; ++value)
        asker.request(background_worker, Note{value}, 20);
    }
    for (auto [note, asker, log] : timeouts) log.values.push_back((1000 * tick_of(time)) + note->value);
  });
  game.background("answer", [](Mail<Note> requests) {
    for (const auto request : requests) {
      if (request->value != 7) request.reply(Blue{});
    }
  });
  on_each_layout([&](RunOptions options) {
    EXPECT_THAT(only<Log>(after(30, game, options)).values, ElementsAre(21007, 22007, 23007, 24007, 25007));
  });
}

struct Orders {
  std::map<int, EntityId> filled;
  static void describe(auto& field) { field("filled", &Orders::filled); }
};

TEST(Requests, ARetriedSpawnMakesOneEntityAndEveryReplyCarriesItsId) {
  Game game{square};
  game.global<Orders>().component<Blue>().system("circle", circle<Blue>);
  game.on_start([](Start start) { start.spawn(Position{900, 100}, Count{}, Red{}); });
  in_tick<Red>(game, 1, [](Entity buyer) { buyer.request(background_worker, Note{77}, 3); });
  game.background("fill", [](Mail<Note> requests, Orders& orders) {
    for (const auto request : requests) {
      EntityId& made = orders.filled[request->value];
      if (!made) made = request.spawn(Position{100, 100}, Blue{});
      request.reply(Link{made});
    }
  });
  // The engine loses nothing, so the buyer throws the first two replies away.
  std::vector<EntityId> replies;
  game.system("retry", [&](Inbox<Link, Count> answers) {
    for (auto [answer, buyer, tries] : answers) {
      replies.push_back(answer->to);
      if (++tries.value < 3) buyer.request(background_worker, Note{77}, 3);
    }
  });
  on_each_layout([&](RunOptions options) {
    replies.clear();
    const std::vector<EntityId> made = ids_of<Blue>(after(12, game, options));
    ASSERT_EQ(made.size(), 1U);
    EXPECT_EQ(replies, std::vector(3, made.front()));
  });
}

struct Purse {
  std::vector<int> items;
  static void describe(auto& field) { field("items", &Purse::items); }
};

struct Offer {
  int value = 0;
  static void describe(auto& field) { field("value", &Offer::value); }
};

struct Answer {
  int value = 0;
  static void describe(auto& field) { field("value", &Answer::value); }
};

constexpr int traders = 40;
constexpr int items_each = 3;
constexpr std::uint64_t last_trading_tick = 25;

/// How often each way for a trade to end was met.
enum class Ending : std::uint8_t {
  swapped,
  declined,
  refused,
  timed_out,
  answered_the_dead,
  returned_to_the_dead
};

void add_trade_recipe(Game& game) {
  game.system("consider", [](Inbox<Offer, Purse> offers, Tally<Ending> endings) {
    for (auto [offer, trader, purse] : offers) {
      Random random = trader.random();
      if (random.chance(0.2)) continue;
      const bool agrees = !purse.items.empty() && random.chance(0.7);
      if (offer.reply(Answer{agrees ? purse.items.front() : offer->value}) && agrees)
        purse.items.front() = offer->value;
      endings.add_to(agrees ? Ending::swapped : Ending::declined);
    }
  });
  game.system(
      "settle", [](Inbox<Answer, Purse> answers, Inbox<Returned<Offer>, Purse> back, Tally<Ending> endings) {
        for (auto [answer, trader, purse] : answers) purse.items.push_back(answer->value);
        for (auto [offer, trader, purse] : back) {
          purse.items.push_back(offer->value);
          endings.add_to(offer.reason() == ReturnReason::inbox_full ? Ending::refused : Ending::timed_out);
        }
      });
  game.background("inherit", [](Mail<Unclaimed<Answer>> answers, Mail<Unclaimed<Returned<Offer>>> offers,
                                Mail<Purse> bequests, Purse& estate) {
    for (const auto answer : answers) estate.items.push_back(answer->value);
    for (const auto offer : offers) estate.items.push_back(offer->value);
    for (const auto purse : bequests) std::ranges::copy(purse->items, std::back_inserter(estate.items));
  });
}

Game market(std::vector<EntityId>& everyone, std::map<Ending, std::uint64_t>& met) {
  Game game{square};
  game.global<Purse>().message<Offer>({.inbox_limit = 1}).message<Answer>({.inbox_limit = 1});
  game.on_start([&](Start start) {
    everyone.clear();
    for (int item = 0; item < traders * items_each; item += items_each)
      everyone.push_back(start.spawn(Position{8.0 * item, 500}, Purse{{item, item + 1, item + 2}}));
  });
  add_trade_recipe(game);
  game.system("live", [&](Query<Purse, Position> all, const Time& time) {
    for (auto [trader, purse, position] : all) {
      Random random = trader.random();
      position = {random.uniform(0, 1024), random.uniform(0, 1024)};
      if (time.tick > last_trading_tick) continue;
      for (; !purse.items.empty() && random.chance(0.5); purse.items.pop_back()) {
        const EntityId partner = everyone[random.below(traders)];
        trader.request(partner, Offer{purse.items.back()}, random.between(2, 5));
      }
      if (random.chance(0.05)) position.x = std::numeric_limits<double>::quiet_NaN();
      if (random.chance(0.03)) {
        trader.send(background_worker, purse);
        trader.despawn();
      }
    }
  });
  game.system("mend",
              [](Query<SetAside> broken) { broken.each([](Entity trader) { trader.remove<SetAside>(); }); });
  game.background("count", [&](Totals<Ending> endings, Mail<Unclaimed<Answer>> answers,
                               Mail<Unclaimed<Returned<Offer>>> offers) {
    for (const auto& [ending, total] : endings) met[static_cast<Ending>(ending)] += total.count;
    met[Ending::answered_the_dead] += answers.size();
    met[Ending::returned_to_the_dead] += offers.size();
  });
  return game;
}

TEST(Trades, NoItemIsLostOrDoubledByDeathsFaultsFullInboxesSilenceOrTheLayout) {
  std::vector<EntityId> everyone;
  std::map<Ending, std::uint64_t> met;
  const Game game = market(everyone, met);
  std::vector<int> all_items(std::size_t{traders} * items_each);
  std::iota(all_items.begin(), all_items.end(), 0);
  for (int seed = 1; seed <= 12; ++seed) {
    const auto key = static_cast<std::uint64_t>(seed);
    const World world = after(last_trading_tick + 8, game,
                              {.seed = key,
                               .on_fault = OnFault::set_aside,
                               .threads = 1,
                               .workers = 1 + (seed % 4),
                               .split_above = 8,
                               .shuffle = key});
    std::vector<int> items = world.global<Purse>().items;
    world.each<const Purse>(
        [&](EntityId, const Purse& purse) { std::ranges::copy(purse.items, std::back_inserter(items)); });
    std::ranges::sort(items);
    EXPECT_EQ(items, all_items) << "seed " << seed;
  }
  EXPECT_THAT(met, AllOf(testing::SizeIs(6), Each(testing::Pair(testing::_, testing::Gt(10U)))));
}

}  // namespace
}  // namespace shardless::test
