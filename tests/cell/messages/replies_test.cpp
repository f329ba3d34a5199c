// A request has at most one answer from each receiver.

#include "cell/support.hpp"

namespace shardless::test {
namespace {

struct Inquiry {};

struct Promise {
  ReplyTo to{};
  static void describe(auto& field) { field("to", &Promise::to); }
};

/// The blue entity asks in tick 1, and logs the answers.
Game asking(const std::function<Destination(const Link&)>& whom) {
  Game game = listening();
  game.system("ask", [whom](Query<const Link, Blue> askers, const Time& time) {
    for (auto [asker, link] : askers) {
      if (time.tick == 1) asker.request(whom(link), Inquiry{}, 20);
    }
  });
  return game;
}

Game asking_one() {
  return asking([](const Link& link) { return link.to; }).on_start([](Start start) {
    start.spawn(Position{900, 900}, Blue{}, Log{}, Link{start.spawn(Position{100, 100}, Red{}, Count{})});
  });
}

TEST(Replies, ASecondReplyInTheSameTickReturnsFalseInTheSameSystemOrAnother) {
  Game game = asking_one();
  game.system("first", [](Inbox<Inquiry, Red> requests) {
    for (auto [request, entity] : requests) {
      EXPECT_TRUE(request.reply(Note{1}));
      EXPECT_FALSE(request.reply(Note{2}));
      EXPECT_FALSE(entity.reply(request.reply_to(), Note{3}));
    }
  });
  game.system("second", [](Inbox<Inquiry, Red> requests) {
    for (auto [request, entity] : requests) EXPECT_FALSE(request.reply(Note{4}));
  });
  on_each_layout(
      [&](RunOptions options) { EXPECT_THAT(only<Log>(after(5, game, options)).values, ElementsAre(3001)); });
}

TEST(Replies, ASecondReplyInALaterTickReturnsFalseWhereverTheEntityHasGone) {
  const auto add_answering = [](auto& systems) {
    systems.system("keep", [](Inbox<Inquiry, Red> requests) {
      for (auto [request, entity] : requests) entity.add(Promise{request.reply_to()});
    });
    systems.system("repay", [](Query<const Promise, Count> debtors) {
      for (auto [debtor, owed, count] : debtors) count.value += debtor.reply(owed.to, Note{1}) ? 1 : 0;
    });
  };
  for (const bool in_layer : {false, true}) {
    Game game = asking_one().system<circle<Red>>();
    Layer layer = game.layer("slow", {.every = 2});
    in_layer ? add_answering(layer) : add_answering(game);
    on_each_layout([&](RunOptions options) {
      const World world = after(14, game, options);
      EXPECT_EQ(only<Count>(world).value, 1);
      EXPECT_EQ(only<Log>(world).values.size(), 1U);
    });
  }
}

TEST(Replies, TheBackgroundWorkerAnswersOnceToo) {
  Game game = asking([](const Link&) { return background_worker; });
  game.on_start([](Start start) { start.spawn(Position{900, 900}, Blue{}, Log{}, Link{}); });
  game.global<Promise>().global<Count>();
  game.background("answer", [](Background worker, Mail<Inquiry> requests, Promise& owed, Count& count) {
    for (const auto request : requests) owed.to = request.reply_to();
    count.value += worker.reply(owed.to, Note{1}) ? 1 : 0;
  });
  const World world = after(8, game, four_workers);
  EXPECT_EQ(world.global<Count>().value, 1);
  EXPECT_THAT(only<Log>(world).values, ElementsAre(3001));
}

TEST(Replies, OfThoseToAReplyToThatWasPassedOnTheFirstArrivesForEachReceiver) {
  for (const bool to_area : {false, true}) {
    Game game = asking([=](const Link& link) {
      return to_area ? Destination{Sphere{{512, 100}, 50}} : Destination{link.to};
    });
    game.on_start([](Start start) {
      start.spawn(Position{520, 100}, Red{});
      start.spawn(Position{900, 900}, Blue{}, Log{}, Link{start.spawn(Position{500, 100}, Red{})});
      for (const double x : {100, 900})
        start.spawn(Position{x, 700}, Count{}, Subscriptions{{Topic{"shops"}}});
    });
    game.system("pass on", [](Inbox<Inquiry, Red> requests) {
      for (auto [request, entity] : requests) {
        for (const std::uint64_t delay : {1, 3})
          entity.send_after(delay, Topic{"shops"}, Promise{request.reply_to()});
      }
    });
    game.system("answer", [](Inbox<Promise, Count> orders) {
      for (auto [order, shop, count] : orders) {
        count.value += shop.reply(order->to, Note{static_cast<int>(shop.id().value % 1000)}) ? 1 : 0;
      }
    });
    on_each_layout([&](RunOptions options) {
      const World world = after(9, game, options);
      const std::vector<EntityId> shops = ids_of<const Count>(world);
      const std::size_t receivers = to_area ? 2 : 1;
      EXPECT_THAT(values_of<Count>(world), Each(receivers));
      EXPECT_EQ(only<Log>(world).values,
                std::vector(receivers, static_cast<int>(4000 + (shops[0].value % 1000))));
      EXPECT_EQ(recorded(world), std::vector(receivers, static_cast<int>(5000 + (shops[1].value % 1000))));
    });
  }
}

}  // namespace
}  // namespace shardless::test
