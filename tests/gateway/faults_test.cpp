// What players get from a world whose game makes mistakes.

#include <gmock/gmock.h>

#include <shardless/shardless.hpp>
#include <shardless/testing/rehearsal.hpp>

namespace shardless::mistakes {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

struct Line {
  std::string text{};
  static void describe(auto& field) { field("text", &Line::text); }
};

struct Gear {
  std::uint32_t index = 0;
  static void describe(auto& field) { field("index", &Gear::index); }
};

struct Stride {
  double metres = 0;
  static void describe(auto& field) { field("metres", &Stride::metres); }
};

struct PendingLines {
  std::vector<std::string> lines{};
  static void describe(auto& field) { field("lines", &PendingLines::lines); }
};

struct Forwarded {
  ReplyTo to{};
  static void describe(auto& field) { field("to", &Forwarded::to); }
};

constexpr std::size_t longest = 200;

class Mistakes : public testing::Test {
 protected:
  Mistakes() {
    game.component<Gear>().background("welcome", [](Mail<Unclaimed<Connected>> newcomers) {
      for (const auto newcomer : newcomers)
        newcomer.spawn(Position{}, Avatar{newcomer.sender().user}, Gear{});
    });
    game.system("walk", [](Inbox<Stride, Position> strides) {
      for (auto [stride, player, position] : strides) position.x += stride->metres;
    });
    game.system("see off", [](Inbox<Disconnected, const Avatar> departures) {
      for (auto [departure, player, own] : departures) player.despawn();
    });
  }

  Client& start() {
    serve(game, Protocol{{.max_message = longest}}
                    .from_clients<Line>()
                    .from_clients<Gear>()
                    .from_clients<Stride>()
                    .to_clients<Line>());
    rehearsal.emplace(game,
                      RehearsalOptions{.run = {.on_fault = OnFault::set_aside, .threads = 1, .workers = 2}});
    rehearsal->live().subscribe({}, [&](const auto& frame) {
      faults.insert(faults.end(), frame->faults.begin(), frame->faults.end());
    });
    Client& client = rehearsal->connect(UserId{7});
    client.on<Line>([&](const Line& line) { heard.push_back(line.text); });
    EXPECT_TRUE(rehearsal->step_until([&] { return static_cast<bool>(client.avatar()); }));
    avatar = client.avatar();
    return client;
  }

  void chat(Client& client) {
    for (const std::string& text : {std::string{"hi"}, std::string(longest - 2, 'a'), std::string{"bye"}})
      client.send(Line{text});
    rehearsal->step(10);
    EXPECT_THAT(heard, ElementsAre("Ann: hi", "Ann: bye"));
    EXPECT_THAT(faults, ElementsAre(Field(&Fault::problem, HasSubstr("max_message"))));
  }

  /// It throws in every tick from the one after a bad `Gear` has come.
  void add_gears() {
    game.system("use", [](Query<const Gear> players) {
      for (auto [player, gear] : players) static_cast<void>(std::vector{1, 2}.at(gear.index));
    });
    game.system("change", [](Inbox<Gear, Gear> changes) {
      for (auto [change, player, gear] : changes) gear = *change;
    });
  }

  double x() const { return rehearsal->world().get<Position>(avatar).value().x; }
  bool leaves(Client& client) {
    client.disconnect();
    return rehearsal->step_until([&] { return !rehearsal->world().get<Avatar>(avatar); }, 100);
  }

  Game game;
  std::optional<Rehearsal> rehearsal;
  EntityId avatar;
  std::vector<Fault> faults;
  std::vector<std::string> heard;
};

TEST_F(Mistakes, ALineThatIsTooLongToRelayCostsThatLine) {
  game.system("relay", [](Inbox<Line, const Avatar> lines) {
    for (auto [line, player, own] : lines) player.send(all_clients, Line{"Ann: " + line->text});
  });
  chat(start());
  EXPECT_THAT(faults, Each(Field(&Fault::user, UserId{7})));
}

TEST_F(Mistakes, OneThatWaitsInAComponentDoesNotBlockItsChannel) {
  game.on_start([](Start start) { start.spawn(PendingLines{}, Avatar{UserId{7}}); });
  game.on_start([](Start start) { start.spawn(Position{}, Avatar{UserId{7}}); });
  game.system("relay", [](Query<PendingLines> channels) {
    for (auto [channel, pending] : channels) {
      for (const std::string& line : std::exchange(pending.lines, {})) channel.send(all_clients, Line{line});
    }
  });
  game.system("queue", [](Inbox<Line, PendingLines> lines) {
    for (auto [line, channel, pending] : lines) pending.lines.push_back("Ann: " + line->text);
  });
  chat(start());
}

TEST_F(Mistakes, OneThatWaitsInAGlobalDoesNotEndTheWorld) {
  game.global<PendingLines>().background(
      "relay", [](Background worker, Mail<Unclaimed<Line>> lines, PendingLines& pending) {
        for (const std::string& line : std::exchange(pending.lines, {})) worker.send(all_clients, Line{line});
        for (const auto line : lines) pending.lines.push_back("Ann: " + line->text);
      });
  chat(start());
}

TEST_F(Mistakes, AGameCanStillCatchASendThatIsTooLong) {
  game.system("relay", [](Inbox<Line, const Avatar> lines) {
    for (auto [line, player, own] : lines) {
      try {
        player.send(all_clients, Line{line->text + line->text});
      } catch (const UsageError&) {
        player.send(all_clients, Line{"too long"});
      }
    }
  });
  start().send(Line{std::string(longest - 2, 'a')});
  rehearsal->step(10);
  EXPECT_THAT(heard, ElementsAre("too long"));
  EXPECT_THAT(faults, IsEmpty());
}

TEST_F(Mistakes, AnAvatarThatIsSetAsideComesBackWithItsUsersNextMessage) {
  Client& client = start();
  client.send(Stride{1e300});
  rehearsal->step(10);
  ASSERT_TRUE(rehearsal->world().get<SetAside>(avatar));
  client.send(Stride{2});
  client.send(Stride{3});
  rehearsal->step(10);
  EXPECT_EQ(x(), 5);
  EXPECT_THAT(faults, ElementsAre(Field(&Fault::user, UserId{7})));
}

TEST_F(Mistakes, OneThatTheGameKeepsAsideGetsOnlyItsDisconnected) {
  game.system("watch", [](Query<SetAside>) {});
  Client& client = start();
  client.send(Stride{1e300});
  rehearsal->step(10);
  client.send(Stride{2});
  rehearsal->step(10);
  EXPECT_TRUE(rehearsal->world().get<SetAside>(avatar));
  EXPECT_TRUE(leaves(client));
}

TEST_F(Mistakes, AnAvatarThatFailsInEveryTickStillObeysAndCanBeMended) {
  add_gears();
  Client& client = start();
  client.send(Gear{7});
  rehearsal->step(10);
  client.send(Stride{2});
  rehearsal->step(10);
  EXPECT_EQ(x(), 2);
  client.send(Gear{1});
  rehearsal->step(10);
  faults.clear();
  rehearsal->step(10);
  EXPECT_THAT(faults, IsEmpty());
}

TEST_F(Mistakes, AnAvatarThatFailsInEveryTickStillLeavesWithItsUser) {
  add_gears();
  Client& client = start();
  client.send(Gear{7});
  rehearsal->step(10);
  EXPECT_TRUE(leaves(client));
}

TEST_F(Mistakes, AnAvatarWhoseBoxFailsInEveryTickStillObeysAndCanBeMendedOrLeave) {
  game.box(+[](const Gear& gear) { return Reach::of(std::vector{1.F, 2.F}.at(gear.index)); });
  game.system("change", [](Inbox<Gear, With<Gear>> changes) {
    for (auto [change, player] : changes) player.add(*change);
  });
  Client& client = start();
  const auto after = [&](const auto& message) {
    client.send(message);
    rehearsal->step(10);
    return rehearsal->world().get<SetAside>(avatar).has_value();
  };
  EXPECT_TRUE(after(Gear{7}));
  EXPECT_TRUE(after(Stride{2}));
  EXPECT_EQ(x(), 2);
  EXPECT_FALSE(after(Gear{1}));
  EXPECT_EQ(rehearsal->world().get<Reach>(avatar).value().max.x, 2);
  EXPECT_TRUE(after(Gear{7}));
  EXPECT_TRUE(leaves(client));
}

TEST_F(Mistakes, ADisconnectedComesAgainIfItsTickIsTakenBack) {
  std::optional<std::uint64_t> left_in;
  game.system("stumble", [&](Query<const Avatar> players, Inbox<Disconnected, With<Avatar>> departures,
                             const Time& time) {
    for (auto [player, own] : players) {
      if (!departures.of(player).empty() && !left_in) left_in = time.tick;
      if (left_in == time.tick) throw std::runtime_error("not now");
    }
  });
  EXPECT_TRUE(leaves(start()));
  EXPECT_THAT(faults, ElementsAre(Field(&Fault::cost, Fault::Cost::tick)));
}

TEST_F(Mistakes, ASystemThatThrowsAtADisconnectedDoesNotKeepItFromTheOthers) {
  game.system("save", [](Inbox<Disconnected, const Gear> departures) {
    for (auto [departure, player, gear] : departures) static_cast<void>(std::vector<int>{}.at(gear.index));
  });
  EXPECT_TRUE(leaves(start()));
  EXPECT_THAT(faults, ElementsAre(Field(&Fault::cost, Fault::Cost::system)));
}

TEST_F(Mistakes, AThrowAtAConnectedGivesItsUserNoSecondAvatar) {
  game.on_start([](Start start) { start.spawn(Position{}, Avatar{UserId{7}}, Gear{}); });
  game.system("greet", [](Inbox<Connected, const Gear> arrivals) {
    for (auto [arrival, player, gear] : arrivals) static_cast<void>(std::vector<int>{}.at(gear.index));
  });
  start();
  rehearsal->step(10);
  EXPECT_EQ(rehearsal->world().size(), 1U);
}

TEST_F(Mistakes, BadValuesInOneTickAfterAnotherAreEachTakenBack) {
  game.system("change", [](Inbox<Gear, Gear> changes) {
    for (auto [change, player, gear] : changes) gear = *change;
  });
  game.system("use", [](Query<const Gear> players) {
    for (auto [player, gear] : players) static_cast<void>(std::vector{1, 2}.at(gear.index));
  });
  Client& client = start();
  for (int tick = 0; tick < 5; ++tick) {
    client.send(Gear{7});
    rehearsal->step();
  }
  rehearsal->step(10);
  EXPECT_EQ(rehearsal->world().get<Gear>(avatar).value().index, 0U);
}

TEST_F(Mistakes, OfSeveralRepliesToAClientsCallTheFirstArrivesAndTheRestAreUnclaimed) {
  game.on_start([](Start start) {
    for (const double x : {-500, 0, 500}) start.spawn(Position{x, x}, Subscriptions{{Topic{"shops"}}});
  });
  game.system("pass on", [](Inbox<Gear, const Avatar> calls) {
    for (auto [call, player, own] : calls) player.send(Topic{"shops"}, Forwarded{call.reply_to()});
  });
  game.system("answer", [](Inbox<Forwarded> requests) {
    for (auto [request, shop] : requests) shop.reply(request->to, Line{"sword"});
  });
  game.global<PendingLines>().background("keep", [](Mail<Unclaimed<Line>> rest, PendingLines& pending) {
    for (const auto line : rest) pending.lines.push_back(line->text);
  });
  start().call<Line>(Gear{}, [&](const std::optional<Line>& line) { heard.push_back(line.value().text); });
  rehearsal->step(10);
  EXPECT_THAT(heard, ElementsAre("sword"));
  EXPECT_THAT(rehearsal->world().global<PendingLines>().lines, ElementsAre("sword", "sword"));
}

}  // namespace
}  // namespace shardless::mistakes
