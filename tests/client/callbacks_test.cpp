// What becomes of a client whose callbacks throw.

#include "replication/test_server.hpp"

namespace shardless::test {
namespace {

struct Line {
  int number = 0;
  static void describe(auto& field) { field("number", &Line::number); }
};

/// Answers a call, and sends any other line back, unless its number is 0.
void echo_lines(Mail<Unclaimed<Line>> lines) {
  for (const auto line : lines) {
    if (line->number != 0 && !line.reply(Line{line->number}))
      line.send(client_of(line.sender().user), Line{line->number});
  }
}

class ThrowingCallbacks : public testing::Test, public TestServer {
 protected:
  ThrowingCallbacks()
      : TestServer({.protocol = usual_protocol().from_clients<Line>().to_clients<Line>(),
                    .gateway = {.shows_cells = true},
                    .extend = [](Game& game) { game.background<echo_lines>(); }}),
        client(join(1).client) {}

  /// Notes the event, and throws it as the error that a client takes for the server's if it is let through.
  [[noreturn]] void fail(const std::string& event) {
    events.push_back(event);
    throw InputError(event);
  }

  void step_catching(int ticks) {
    for (; ticks > 0; --ticks) {
      try {
        step();
      } catch (const Error& error) {
        caught.emplace_back(error.what());
      }
    }
  }

  Client& client;
  std::vector<std::string> events;
  std::vector<std::string> caught;
};

using testing::ElementsAre;

TEST_F(ThrowingCallbacks, EachMessageOfAPacketIsHandledOnceThoughTheFirstThrows) {
  client.on<Line>([&](const Line& line) {
    if (line.number == 1) fail("1");
    events.push_back(std::to_string(line.number));
  });
  for (const int number : {1, 2, 3}) client.send(Line{number});
  step_catching(40);
  EXPECT_THAT(events, ElementsAre("1", "2", "3"));
  EXPECT_THAT(caught, ElementsAre("1"));
  EXPECT_EQ(client.statistics().connections, 1U);
  EXPECT_EQ(client.state(), Client::State::connected);
}

TEST_F(ThrowingCallbacks, EachEventOfAnEntityComesOnceAndEachErrorIsThrownOnInTurn) {
  client.on_enter([&](const RemoteEntity&) { fail("enter"); });
  client.on_change([&](const RemoteEntity&) { fail("change"); });
  client.on_leave([&](const RemoteEntity&, Departure) { fail("leave"); });
  const std::array ids{spawn(Position{1, 1}), spawn(Position{2, 2})};
  step_catching(5);
  for (const EntityId id : ids) set(id, Position{3, 3});
  step_catching(5);
  for (const EntityId id : ids) EXPECT_EQ(client.find(id).value().get<Position>()->x, 3);
  for (const EntityId id : ids) despawn(id);
  step_catching(20);
  EXPECT_THAT(events, ElementsAre("enter", "enter", "change", "change", "leave", "leave"));
  EXPECT_EQ(caught, events);
  EXPECT_TRUE(client.entities().empty());
}

TEST_F(ThrowingCallbacks, EachCallEndsOnceWithItsAnswerItsTimeOutOrItsConnection) {
  const auto call = [&](int number, double seconds) {
    client.call<Line>(
        Line{number}, [&](std::optional<Line> line) { fail(line ? "answer" : "none"); }, seconds);
  };
  for (const int number : {1, 2, 0, 0}) call(number, 1);
  step_catching(30);
  client.on_disconnect([&](const std::string&) { fail("disconnect"); });
  client.on_connect([&] { fail("connect"); });
  for (const int number : {0, 0}) call(number, 60);
  client.reconnect();
  step_catching(40);
  EXPECT_THAT(events,
              ElementsAre("answer", "answer", "none", "none", "none", "none", "disconnect", "connect"));
  EXPECT_EQ(caught, events);
  EXPECT_EQ(client.state(), Client::State::connected);
}

TEST_F(ThrowingCallbacks, AllEntitiesLeaveAndEnterAgainAtAReconnectionAndTheCellsKeepComing) {
  for (int count = 0; count < 3; ++count) spawn(Position{1, 1});
  step(3);
  client.on_leave([&](const RemoteEntity&, Departure) { fail("leave"); });
  client.reconnect();
  step_catching(40);
  EXPECT_THAT(std::exchange(events, {}), ElementsAre("leave", "leave", "leave"));
  EXPECT_EQ(client.entities().size(), 3U);
  std::set<std::uint64_t> ticks;
  client.watch_cells(
      [&](const CellsReport& report) { fail(ticks.insert(report.tick).second ? "cells" : "again"); });
  step_catching(40);
  EXPECT_GE(events.size(), 3U);
  EXPECT_THAT(events, testing::Each("cells"));
}

TEST_F(ThrowingCallbacks, UpdateThrowsAnythingOnAndCountsThoseThatItCannotKeep) {
  client.on_enter([](const RemoteEntity&) { throw 7; });  // NOLINT(*-exception-baseclass)
  const Player& other = join(2);
  for (int count = 0; count < 100; ++count) spawn(Position{1, 1});
  EXPECT_THROW(step(), int);
  EXPECT_EQ(other.entered.size(), client.entities().size());
  const std::size_t entered = client.entities().size();
  ASSERT_GT(entered, 64U);
  for (int count = 1; count < 64; ++count) EXPECT_THROW(client.update(), int);
  EXPECT_NO_THROW(client.update());
  EXPECT_EQ(client.statistics().callback_errors, entered);
}

TEST_F(ThrowingCallbacks, OneThatUpdatesItsOwnClientIsRefused) {
  client.on<Line>([&](const Line&) { client.update(); });
  client.send(Line{1});
  step_catching(10);
  EXPECT_THAT(caught, ElementsAre(HasSubstr("inside its own callback")));
}

TEST_F(ThrowingCallbacks, OneKeepsItsOwnStateAndMayReplaceItself) {
  client.on<Line>(
      [&, sum = 0](const Line& line) mutable { events.push_back(std::to_string(sum += line.number)); });
  client.on_enter([&, text = std::string(40, 'a')](const RemoteEntity&) {
    client.on_enter({});
    events.push_back(text);
  });
  for (const int number : {1, 2}) client.send(Line{number});
  step(10);
  for (int count = 0; count < 2; ++count) spawn(Position{1, 1});
  step(3);
  EXPECT_THAT(events, ElementsAre("1", "3", std::string(40, 'a')));
}

}  // namespace
}  // namespace shardless::test
