#include <atomic>

#include "cell/support.hpp"

namespace shardless::test {
namespace {

TEST(Delivery, ATargetThatChangesCellInEveryTickGetsEachMessageOnceInTheOrderOfItsSenders) {
  EntityId target;
  std::map<EntityId, int> senders;
  Game game = listening();
  game.on_start([&](Start start) {
    target = start.spawn(Position{100, 100}, Log{}, Blue{});
    for (const int number : {1, 2, 3})
      senders[start.spawn(Position{300.0 * number, 900}, Count{number}, Link{target})] = number;
  });
  game.system("circle", circle<Blue>)
      .system("send", [](Query<const Count, const Link> all, const Time& time) {
        for (auto [sender, number, link] : all) {
          if (time.tick <= 100) sender.send(link.to, Note{number.value});
        }
      });
  on_each_layout([&](RunOptions options) {
    const World world = after(105, game, options);
    std::vector<int> expected;
    for (int tick = 2; tick <= 101; ++tick) {
      for (const auto& [id, number] : senders) expected.push_back((1000 * tick) + number);
    }
    EXPECT_EQ(expected.size(), 300U);
    EXPECT_EQ(log_of(world, target), expected);
    EXPECT_THAT(recorded(world), IsEmpty());
  });
}

TEST(Delivery, OneSendersMessagesKeepTheirOrderWhateverTheirDestination) {
  Game game = listening();
  game.on_start([](Start start) {
    start.spawn(Position{513, 512}, Log{}, Avatar{{9}}, Subscriptions{{Topic{"news"}}});
    start.spawn(Position{1, 1}, Red{});
  });
  EntityId target;
  in_tick<Red>(game, 1, [&](Entity sender) {
    int number = 0;
    for (const Destination& to : std::vector<Destination>{target, Topic{"news"}, Sphere{{512, 512}, 1},
                                                          target, UserId{9}, Ray{{0, 512}, {1000, 512}}}) {
      sender.send(to, Note{++number});
    }
  });
  in_tick<Red>(game, 1, [](Entity sender) { sender.send(Box{{513, 0}, {513, 512}}, Note{7}); });
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    target = ids_of<const Log>(world).front();
    world.step(3);
    EXPECT_THAT(log_of(world, target), ElementsAre(2001, 2002, 2003, 2004, 2005, 2006, 2007));
  });
}

/// Each quarter has two red entities 5 from the corner and a blue one 11 from it. In tick 3 the sender
/// also spawns enough to split a cell.
Game corner_broadcast(const Destination& to) {
  Game game = listening();
  game.on_start([](Start start) {
    for (const DVec2 side : {DVec2{1, 1}, DVec2{1, -1}, DVec2{-1, 1}, DVec2{-1, -1}}) {
      for (const DVec2 offset : {DVec2{3, 4}, DVec2{4, 3}})
        start.spawn(Position{512, 512} + (side * offset), Log{}, Red{}, Subscriptions{{Topic{"near", 1}}});
      start.spawn(Position{512, 512} + (side * DVec2{6.6, 8.8}), Log{}, Blue{},
                  Subscriptions{{Topic{"near", 2}}});
    }
    start.spawn(Position{512, 512}, Count{});
  });
  game.system("make ghosts", [](Query<With<Position>> /*all*/, Near<const Log> /*near*/) {});
  in_tick<Count>(game, 3, [](Entity sender) {
    for (int extra = 0; extra < 100; ++extra) sender.spawn(Position{10.0 * extra, 10.0 * extra});
  });
  for (const int tick : {3, 4, 5})
    in_tick<Count>(game, tick, [to](Entity sender) { sender.send(to, Note{}); });
  return game;
}

TEST(Delivery, ABroadcastOnACornerReachesEachEntityInItOnceWhileCellsSplit) {
  for (const Destination& to : {Destination{Sphere{{512, 512}, 10}}, Destination{Topic{"near", 1}}}) {
    const auto check = [&](RunOptions options) {
      World world = after(2, corner_broadcast(to), options);
      const std::size_t cells = world.cells().size();
      world.step(4);
      if (options.cells == 0) {
        EXPECT_GT(world.cells().size(), cells);
      }
      EXPECT_EQ(ids_of<Red>(world).size(), 8U);
      for (const EntityId near : ids_of<Red>(world))
        EXPECT_THAT(log_of(world, near), ElementsAre(4000, 5000, 6000));
      for (const EntityId far : ids_of<Blue>(world)) EXPECT_THAT(log_of(world, far), IsEmpty());
    };
    on_each_layout(check);
    check({.threads = 1, .workers = 3, .split_above = 50});
  }
}

TEST(Delivery, TopicsFollowManyEntitiesThatMoveResubscribeAndDespawn) {
  constexpr int members = 2500;
  constexpr int topics = 900;
  constexpr int ticks = 12;
  // Most stay as they are in a tick, and all change in the seventh.
  static constexpr auto topic_at = [](int member, int tick) {
    return ((member * 7) + ((member + tick) / 40) + (tick / 7)) % topics;
  };
  static constexpr auto last_tick_of = [](int member) { return member % 3 == 0 ? ticks : 2 + (member % 23); };
  Game game = listening();
  game.on_start([](Start start) {
    for (int member = 0; member < members; ++member)
      start.spawn(Position{1 + (member * 0.4), 1.0 + (member * 37 % 1000)}, Count{member}, Log{},
                  Subscriptions{});
    for (int topic = 0; topic < topics; ++topic) start.spawn(Position{1.0 + topic, 5}, Count{topic}, Red{});
  });
  game.system("announce", [](Query<const Count, With<Red>> speakers) {
    for (auto [speaker, topic] : speakers) speaker.send(Topic("club", topic.value), Note{topic.value});
  });
  game.system("live", [](Query<Position, const Count, With<Log>> all, const Time& time) {
    for (auto [entity, position, count] : all) {
      const int member = count.value;
      const int tick = tick_of(time);
      if ((member + tick) % 50 == 0) position = {1024 - position.y, position.x};
      if (tick == 1 || topic_at(member, tick) != topic_at(member, tick - 1))
        entity.add(
            Subscriptions{{Topic("club", topic_at(member, tick)), Topic("club", (member + (tick / 7)) % 2)}});
      if (tick == 9 && member % 5 == 0) entity.add(Blue{});
      if (tick > last_tick_of(member)) entity.despawn();
    }
  });
  on_each_layout([&](RunOptions options) {
    const World world = after(ticks, game, options);
    std::map<int, EntityId> speakers;
    world.each<const Count, With<Red>>([&](EntityId id, const Count& topic) { speakers[topic.value] = id; });
    int checked = 0;
    world.each<const Count, const Log>([&](EntityId, const Count& member, const Log& log) {
      std::vector<int> expected;
      for (int tick = 2; tick <= ticks; ++tick) {
        std::map<EntityId, int> by_sender;
        for (const int topic : {topic_at(member.value, tick - 1), (member.value + ((tick - 1) / 7)) % 2})
          by_sender[speakers.at(topic)] = topic;
        for (const auto& [sender, topic] : by_sender) expected.push_back((1000 * tick) + topic);
      }
      checked += log.values == expected ? 1 : 0;
    });
    EXPECT_EQ(checked, std::ssize(ids_of<With<Log>>(world)));
    EXPECT_GT(checked, members / 2);
  });
}

TEST(Delivery, ACellsMessageToATopicComesBeforeThoseOfManyEntities) {
  EntityId listener;
  Game game = listening();
  game.on_start([&](Start start) {
    listener = start.spawn(Position{1, 1}, Log{}, Subscriptions{{Topic{"news"}}});
    for (int speaker = 0; speaker < 200; ++speaker) start.spawn(Red{});
  });
  game.system("announce", [](Cell& cell, const Time& time) {
    if (time.tick == 1 && cell.has_space()) cell.source().send(Topic{"news"}, Note{0});
  });
  in_tick<Red>(game, 1, [](Entity speaker) { speaker.send(Topic{"news"}, Note{1}); });
  std::vector<int> expected(201, 2001);
  expected.front() = 2000;
  EXPECT_EQ(log_of(after(2, game), listener), expected);
}

TEST(Delivery, OfTwoWhoClaimOneCoinTheSameOneWinsOnEveryLayout) {
  EntityId coin;
  Game game = listening();
  game.on_start([&](Start start) {
    coin = start.spawn(Position{511, 512}, Score{1});
    for (const double x : {510, 513}) start.spawn(Position{x, 512}, Red{}, Log{});
  });
  in_tick<Red>(game, 5, [&](Entity player) { player.request(coin, Blue{}, 10); });
  game.system("give", [](Inbox<Blue, Score> claims) {
    for (auto [claim, entity, worth] : claims) {
      claim.reply(Note{std::exchange(worth.value, 0)});
      entity.despawn();
    }
  });
  const auto check = [&](RunOptions options) {
    const World world = after(20, game, options);
    EXPECT_FALSE(world.alive(coin));
    EXPECT_THAT(log_of(world, ids_of<Red>(world).front()), ElementsAre(7001));
    EXPECT_THAT(log_of(world, ids_of<Red>(world).back()), ElementsAre(7000));
  };
  on_each_layout(check);
  // A shuffled transport holds some workers' batches back.
  for (std::uint64_t shuffle = 1; shuffle <= 20; ++shuffle)
    check({.threads = 1, .workers = 3, .shuffle = shuffle});
}

TEST(Delivery, AFullInboxKeepsTheFirstSendersAndTellsTheOthers) {
  EntityId target;
  Game game = listening();
  game.message<Note>({.inbox_limit = 3}).message<Note>().on_start([&](Start start) {
    target = start.spawn(Position{600, 600}, Log{});
    for (int number = 0; number < 8; ++number)
      start.spawn(Position{128.0 * number, 500}, Count{number}, Link{}, Score{});
  });
  game.system("send", [&](Query<const Count> senders, const Time& time) {
    for (auto [sender, number] : senders) {
      const Destination to = number.value % 2 == 0 ? Destination{target} : Sphere{{600, 600}, 1};
      if (time.tick == 1) sender.send(to, Note{number.value});
    }
  });
  game.system("refused", [](Inbox<Returned<Note>, Link, Score> returned, const Time& time) {
    for (auto [note, sender, link, score] : returned) {
      EXPECT_EQ(note.reason(), ReturnReason::inbox_full);
      link.to = note.refused_by();
      score.value += (1000 * tick_of(time)) + note->value;
    }
  });
  on_each_layout([&](RunOptions options) {
    const World world = after(5, game, options);
    std::vector<int> kept;
    for (const EntityId sender : ids_of<const Count>(world)) {
      const int number = world.get<Count>(sender)->value;
      const bool refused = kept.size() == 3;
      if (!refused) kept.push_back(2000 + number);
      EXPECT_EQ(world.get<Link>(sender)->to, refused ? target : EntityId{});
      EXPECT_EQ(world.get<Score>(sender)->value, refused ? 3000 + number : 0);
    }
    EXPECT_EQ(log_of(world, target), kept);
    EXPECT_THAT(recorded(world), IsEmpty());
  });
}

TEST(Delivery, WhatNobodyClaimsGoesToTheBackgroundWorkerOnceATickLater) {
  EntityId dying;
  EntityId deaf;
  Game game = listening();
  game.on_start([&](Start start) {
    dying = start.spawn(Position{900, 900}, Log{}, Blue{});
    deaf = start.spawn(Position{512, 512}, Red{});
    start.spawn(Position{1000, 10}, Log{});
  });
  in_tick<Blue>(game, 1, [](Entity entity) { entity.despawn(); });
  in_tick<Red>(game, 1, [&](Entity sender) {
    int number = 0;
    for (const Destination& to : std::vector<Destination>{
             dying, deaf, EntityId{}, Sphere{{512, 512}, 100}, Sphere{{-500, 0}, 1}, UserId{1}, Topic{"none"},
             NearestCell{}, background_worker, Box{{}, {1024, 1024}}}) {
      sender.send(to, Note{++number});
    }
  });
  on_each_layout([&](RunOptions options) {
    const World world = after(5, game, options);
    EXPECT_THAT(recorded(world), ElementsAre(3001, 3002, 3003, 3004, 3005, 3006, 3007, 3008, 3009));
    EXPECT_THAT(only<Log>(world).values, ElementsAre(2010));
  });
}

TEST(Delivery, AnEntityGetsWhatItsParentSentInTheTickOfItsBirth) {
  Game game = listening();
  game.on_start([](Start start) { start.spawn(Position{1, 1}, Red{}); });
  in_tick<Red>(game, 1, [](Entity parent) {
    parent.send(parent.spawn(Position{1000, 1000}, Log{}, Blue{}), Note{1});
    parent.send(parent.spawn(Log{}, Count{}), Note{2});
  });
  on_each_layout([&](RunOptions options) {
    const World world = after(3, game, options);
    EXPECT_THAT((only<Log, Blue>(world).values), ElementsAre(2001));
    EXPECT_THAT((only<Log, With<Count>>(world).values), ElementsAre(2002));
  });
}

TEST(Delivery, AMessageForTheNearestCellIsHandledOnceEvenInAnEmptyWorld) {
  for (const int entities : {0, 4}) {
    std::vector<Box> handled_in;
    Game game{square};
    game.on_start([&](Start start) {
      for (int entity = 0; entity < entities; ++entity) start.spawn(Position{300.0 * entity, 300.0 * entity});
      start.send(NearestCell{{5000, 900}}, Note{});
    });
    game.system("handle", [&](Cell& cell, Mail<Note> notes) {
      for (const auto note : notes) {
        EXPECT_EQ(note.sent_to<NearestCell>()->point, (Position{5000, 900}));
        handled_in.push_back(cell.info().bounds);
      }
    });
    on_each_layout([&](RunOptions options) {
      handled_in.clear();
      after(3, game, options);
      ASSERT_EQ(handled_in.size(), 1U);
      if (entities > 0) {
        EXPECT_GT(std::min(handled_in[0].max.x, handled_in[0].max.y), 900);
      }
    });
  }
}

TEST(Delivery, AMessageKnowsItsSenderItsTickAndItsArea) {
  const Sphere sphere{{10, 20}, 30};
  const Ray ray{{0, 20}, {50, 20}, 1};
  Game game{square};
  game.on_start([&](Start start) {
    start.spawn(Position{10, 20}, Red{}, Subscriptions{{Topic{"news"}}});
    start.send(ray, Note{});
  });
  in_tick<Red>(game, 1, [&](Entity sender) { sender.send(sphere, Note{}); });
  game.background("announce", [](Background worker, const Time& time) {
    if (time.tick == 1) worker.send(Topic{"news"}, Note{});
  });
  std::vector<Sender::Kind> kinds;
  game.system("inspect", [&](Inbox<Note> notes) {
    for (auto [note, entity] : notes) {
      const auto [kind, sender, user] = note.sender();
      kinds.push_back(kind);
      EXPECT_EQ(sender, kind == Sender::Kind::entity ? entity.id() : EntityId{});
      EXPECT_EQ(user.value, kind == Sender::Kind::user ? 42U : 0U);
      EXPECT_EQ(note.sent_tick(), kind == Sender::Kind::world ? 0U : (kind == Sender::Kind::user ? 2U : 1U));
      EXPECT_EQ(note.sent_to<Sphere>() == sphere, kind == Sender::Kind::entity);
      EXPECT_EQ(note.sent_to<Ray>() == ray, kind == Sender::Kind::world);
      EXPECT_EQ(note.sent_to<EntityId>() == entity.id(), kind == Sender::Kind::user);
      EXPECT_EQ(note.is_on(Topic{"news"}), kind == Sender::Kind::background);
    }
  });
  on_each_layout([&](RunOptions options) {
    kinds.clear();
    World world{game, options};
    world.submit({.tick = 2, .sender = 42, .bytes = edit::send(world.entities().front(), Note{})});
    world.step(3);
    using Kind = Sender::Kind;
    EXPECT_THAT(kinds, ElementsAre(Kind::world, Kind::user, Kind::background, Kind::entity));
  });
}

TEST(Delivery, InputsArriveBySenderWhateverTheOrderInWhichTheyWereSubmitted) {
  Game game = listening();
  game.on_start([](Start start) { start.spawn(Position{900, 900}, Log{}); });
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    const EntityId listener = world.entities().front();
    for (const int value : {31, 11, 21, 12, 32}) {
      const auto sender = static_cast<std::uint64_t>(value / 10);
      world.submit({.sender = sender, .bytes = edit::send(listener, Note{value})});
      world.submit({.sender = sender, .bytes = edit::send(UserId{9}, Note{value})});
    }
    world.step(2);
    EXPECT_THAT(only<Log>(world).values, ElementsAre(1011, 1012, 1021, 1031, 1032));
    std::vector<int> unclaimed = world.global<Record>().values;
    for (int& value : unclaimed) value %= 1000;
    EXPECT_THAT(unclaimed, ElementsAre(11, 12, 21, 31, 32));
  });
}

TEST(Delivery, RawBytesArriveAsTheyWereSent) {
  const Bytes bytes{std::byte{0}, std::byte{255}, std::byte{7}};
  Game game{square};
  game.on_start(
      [&](Start start) { start.send(start.spawn(Position{900, 900}, Count{}), RawMessage{5, bytes}); });
  game.system("read", [&](Inbox<RawMessage, Count> messages) {
    for (auto [raw, entity, count] : messages)
      count.value += raw->bytes == bytes ? static_cast<int>(raw->kind) : -1;
  });
  on_each_layout([&](RunOptions options) { EXPECT_EQ(only<Count>(after(2, game, options)).value, 5); });
}

struct Watched {
  /// Encoding and decoding both go through `describe`.
  static inline std::atomic<int> described = 0;

  int value = 0;
  static void describe(auto& field) {
    ++described;
    field("value", &Watched::value);
  }
};

TEST(Delivery, AMessageIsSerialisedOnlyBetweenWorkers) {
  Game game{square};
  game.on_start([](Start start) {
    const EntityId target = start.spawn(Position{900, 900}, Count{}, Subscriptions{{Topic{"news"}}});
    for (const double x : {100, 900}) start.spawn(Position{x, 100}, Link{target});
  });
  game.system("send", [](Query<const Link> senders) {
    for (auto [sender, link] : senders) {
      sender.send(Sphere{{900, 900}, 1}, Watched{});
      sender.send(Topic{"news"}, Watched{});
      sender.send(Topic{"nobody's"}, Watched{});
      sender.send_after(2, link.to, Watched{});
      sender.request(link.to, Watched{}, 2);
    }
  });
  game.system("count", [](Inbox<Watched, Count> all, Inbox<Returned<Watched>> /*timed_out*/) {
    for (auto [message, entity, count] : all) ++count.value;
  });
  game.background("sweep", [](Mail<Unclaimed<Watched>> /*unclaimed*/) {});
  for (const RunOptions& options : {four_cells, four_workers}) {
    World world{game, options};
    Watched::described = 0;
    world.step(5);
    EXPECT_EQ(Watched::described > 0, options.workers > 1);
    EXPECT_EQ(only<Count>(world).value, 2 * ((3 * 4) + 3));
  }
}

TEST(Delivery, AMessageOnItsWayIsPartOfTheState) {
  const auto sending = [](std::uint64_t delay, int value) {
    Game game = listening();
    game.on_start([=](Start start) { start.send_after(delay, background_worker, Note{value}); });
    return World{game, one_cell};
  };
  for (const std::uint64_t delay : {1, 50}) {
    EXPECT_EQ(sending(delay, 1).state_hash(), sending(delay, 1).state_hash());
    EXPECT_NE(sending(delay, 1).state_hash(), sending(delay, 2).state_hash());
    EXPECT_NE(sending(delay, 1).state_hash(), sending(delay + 1, 1).state_hash());
    EXPECT_THAT(sending(delay, 1).first_difference(sending(delay, 2)).value().field, HasSubstr("Note"));
  }
}

TEST(Delivery, ABadAreaIsAnErrorThatNamesTheMessageAndTheCause) {
  const WorldOptions wrapping{.edges = Edges::wrap, .bounds = {.max = {100, 100}}};
  for (const auto& [to, cause] :
       std::vector<std::pair<Destination, std::string>>{{Sphere{{}, -1}, "radius"},
                                                        {Sphere{{std::nan(""), 0}, 1}, "x is not a number"},
                                                        {Box{{0, 5}, {1, 4}}, "from 5 to 4 along y"},
                                                        {Ray{{}, {101, 0}}, "wrapping side of 100"}}) {
    Game game = listening(wrapping);
    game.on_start([](Start start) { start.spawn(Position{}, Red{}); });
    World idle{game, one_cell};
    const Bytes input = edit::send(to, Note{});
    EXPECT_THAT(error_from<InputError>([&] { idle.submit({.bytes = input}); }), HasSubstr(cause));
    in_tick<Red>(game, 1, [&](Entity sender) { sender.send(to, Note{}); });
    EXPECT_THAT(failure_of(game), AllOf(HasSubstr("Note was not sent"), HasSubstr(cause)));
    EXPECT_EQ(ids_of<SetAside>(after(2, game, {.on_fault = OnFault::set_aside, .threads = 1})).size(), 1U);
  }
}

TEST(Delivery, AnInputThatIsCutShortOrUnknownIsRefusedAndLeavesNothingBehind) {
  Game game = listening();
  game.on_start([](Start start) { start.spawn(Position{1, 1}, Log{}); });
  World world{game, one_cell};
  const Sphere around{{1, 1}, 1};
  world.submit({.bytes = edit::send(around, Note{1})});
  Bytes damaged = edit::send(around, Note{2});
  damaged.emplace_back();
  EXPECT_THROW(world.submit({.bytes = damaged}), InputError);
  for (damaged.pop_back(); !damaged.empty();) {
    damaged.pop_back();
    EXPECT_THROW(world.submit({.bytes = damaged}), InputError);
  }
  EXPECT_THAT(error_from<InputError>([&] { world.submit({.bytes = edit::send(around, Score{})}); }),
              HasSubstr("Score"));
  world.submit({.bytes = edit::send(around, Note{3})});
  world.step();
  EXPECT_THAT(only<Log>(world).values, ElementsAre(1001, 1003));
}

}  // namespace
}  // namespace shardless::test
