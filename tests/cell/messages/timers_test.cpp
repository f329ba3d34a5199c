#include "cell/support.hpp"

namespace shardless::test {
namespace {

TEST(Timers, ADelayedMessageFindsItsTargetWhereverItHasGoneAndOutlivesItsSender) {
  Game game = listening();
  game.on_start([](Start start) {
    start.spawn(Position{900, 900}, Link{start.spawn(Position{100, 100}, Log{}, Blue{})});
  });
  game.system("circle", circle<Blue>).system("send", [](Query<const Link> senders) {
    for (auto [sender, link] : senders) {
      for (const int delay : {30, 1, 7, 2}) sender.send_after(delay, link.to, Note{delay});
      sender.send_after(7, Sphere{{100, 924}, 1}, Note{8});
      sender.send_after(3, sender.id(), Note{3});
      sender.despawn();
    }
  });
  on_each_layout([&](RunOptions options) {
    const World world = after(40, game, options);
    EXPECT_THAT(only<Log>(world).values, ElementsAre(2001, 3002, 8007, 8008, 31030));
    EXPECT_THAT(recorded(world), ElementsAre(5003));
  });
}

TEST(Timers, AOneSecondTimerFiresTenTimesInTenSecondsAcrossTheThirtySecondBitOfTheTick) {
  Game game{square};
  game.on_start([](Start start) { start.send_after(20, start.spawn(Position{100, 100}, Count{}), Note{}); });
  game.system("circle", circle<Count>).system("ring", [](Inbox<Note, Count> alarms, const Time& time) {
    for (auto [alarm, entity, count] : alarms) {
      EXPECT_EQ(time.tick - alarm.sent_tick(), 20U);
      ++count.value;
      entity.send_after(20, entity.id(), Note{});
    }
  });
  on_each_layout([&](RunOptions options) {
    options.start_tick = (std::uint64_t{1} << 32U) - 100;
    EXPECT_EQ(only<Count>(after(200, game, options)).value, 10);
  });
}

TEST(Timers, ADelayOrTimeOutOutOfRangeIsAnErrorThatGivesTheRange) {
  const auto failure = [](const std::function<void(Entity)>& action) {
    Game game = listening();
    game.on_start([](Start start) { start.spawn(Red{}); });
    in_tick<Red>(game, 1, action);
    return failure_of(game);
  };
  EXPECT_THAT(failure([](Entity entity) { entity.send_after(0, entity.id(), Note{}); }),
              HasSubstr("a delay of 0 ticks is not from 1 to 4294967295"));
  EXPECT_THAT(failure([](Entity entity) { entity.send_after(max_delay + 1, entity.id(), Note{}); }),
              HasSubstr("a delay of 4294967296 ticks"));
  EXPECT_THAT(failure([](Entity entity) { entity.request(entity.id(), Note{}, 1); }),
              HasSubstr("a time-out of 1 ticks is not from 2"));
}

}  // namespace
}  // namespace shardless::test
