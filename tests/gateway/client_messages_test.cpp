// Messages and calls from clients.

#include "gateway/fixture.hpp"

#include <shardless/storage/replay.hpp>

namespace shardless::echo_game {
namespace {

std::string noise(std::size_t size) {
  std::string text(size, ' ');
  for (std::size_t index = 0; index < size; ++index) text[index] = static_cast<char>(mix(index));
  return text;
}

std::string refusal_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const UsageError& error) {
    return error.what();
  }
  return "none";
}

using ClientMessages = GatewayTest;

TEST_F(ClientMessages, ReachTheUsersPresentAvatarOrElseTheBackgroundWorker) {
  Client& player = join(1).client;
  const EntityId first = player.avatar();
  // This one waits for its connection.
  connect(first_spectator).client.send(Note{5});
  player.send(Note{1});
  player.send(Command{Command::be_reborn});
  until([&] { return player.avatar() && player.avatar() != first; });
  player.send(Note{2});
  rehearsal->step(20);

  ASSERT_THAT(events_of(1), ElementsAre("connected", "1", "2"));
  EXPECT_EQ(entries(1)[1].taken_by, first);
  EXPECT_EQ(entries(1)[2].taken_by, player.avatar());
  EXPECT_FALSE(player.find(first));
  ASSERT_THAT(events_of(first_spectator), ElementsAre("connected", "5"));
  EXPECT_EQ(entries(first_spectator)[1].taken_by, EntityId{});
}

TEST_F(ClientMessages, ThatPileUpDuringAPauseAllArrive) {
  TestClient& player = join(1);
  for (const std::uint32_t number : count_to(1500)) {
    player.client.send(Note{number});
    if (number % 5 == 0) rehearsal->idle(1);
  }
  rehearsal->step(60);
  EXPECT_EQ(player.echoes, count_to(1500));
}

TEST_F(ClientMessages, ACallEndsOnceWithItsAnswerItsTimeOutOrItsConnection) {
  for (const std::uint64_t user : {std::uint64_t{1}, first_spectator}) {
    TestClient& player = join(user);
    Texts outcomes;
    const auto call = [&](std::uint32_t number, double seconds) {
      player.client.call<Note>(
          Question{number},
          [&](const std::optional<Note>& note) {
            outcomes.push_back(note ? std::to_string(note->number) : "none");
          },
          seconds);
    };
    call(0, 60);
    call(0, 1);
    call(21, 1);
    call(4, 1);
    rehearsal->step(25);
    EXPECT_THAT(outcomes, ElementsAre("42", "8"));
    rehearsal->step(10);
    EXPECT_THAT(outcomes, ElementsAre("42", "8", "none"));
    player.client.disconnect();
    rehearsal->step(60);
    EXPECT_THAT(outcomes, ElementsAre("42", "8", "none", "none"));
    EXPECT_THAT(player.echoes, IsEmpty());
  }
}

TEST(ClientCalls, ThatAreAnsweredWithAnUndeclaredTypeAreAFaultThatAServingWorldOutlives) {
  Game answering;
  answering.background("answer", [](Mail<Unclaimed<Question>> questions) {
    for (const auto question : questions) EXPECT_FALSE(question.reply(News{}));
  });
  serve(answering, Protocol{}.from_clients<Question>().to_clients<Note>());
  Rehearsal rehearsal{answering, {.run = {.on_fault = OnFault::set_aside}}};
  Texts events;
  rehearsal.live().subscribe({}, [&](const auto& frame) {
    for (const Fault& fault : frame->faults) events.push_back(fault.problem);
  });
  rehearsal.connect(UserId{1}).call<Note>(
      Question{1}, [&](const std::optional<Note>& note) { events.emplace_back(note ? "answer" : "none"); },
      2);
  rehearsal.step(90);
  EXPECT_THAT(
      events,
      ElementsAre("a reply was dropped: News cannot be sent to clients; add protocol.to_clients<News>()",
                  "none"));
}

TEST(ClientCalls, CanBePassedOnToAnEntityThatAnswersTheClientItself) {
  Game game;
  game.on_start([](Start start) { start.spawn(Position{}, Score{}); });
  game.background("pass on", [](Mail<Unclaimed<Question>> questions) {
    for (const auto question : questions) question.send(Sphere{{}, 1}, question.reply_to());
  });
  game.system("answer", [](Inbox<ReplyTo, const Score> calls) {
    for (auto [call, shop, score] : calls) shop.reply(*call, Note{7});
  });
  serve(game, Protocol{}.from_clients<Question>().to_clients<Note>());
  Rehearsal rehearsal{game};
  Numbers answers;
  rehearsal.connect(UserId{1}).call<Note>(
      Question{1}, [&](const std::optional<Note>& note) { answers.push_back(note ? note->number : 0); }, 2);
  rehearsal.step(90);
  EXPECT_THAT(answers, ElementsAre(7));
}

TEST(ClientProtocol, ATypeThatItLacksIsNamedWhenItIsSentToClients) {
  Game game;
  game.background("announce", [](Background worker) { worker.send(all_clients, News{}); });
  serve(game, Protocol{});
  EXPECT_THAT(refusal_of([&] { Rehearsal{game}.step(); }), HasSubstr("add protocol.to_clients<News>()"));
  game.message<News>();
  EXPECT_THAT(refusal_of([&] { Rehearsal{game}.step(); }), HasSubstr("add protocol.to_clients<News>()"));
}

TEST(ClientProtocol, TheLogNamesEachTypeFromClientsThatNoSystemReads) {
  Game game;
  game.system("notes", [](Inbox<Note>) {}).background("questions", [](Mail<Unclaimed<Question>>) {});
  game.layer("slow", {.every = 4}).system("wishes", [](Inbox<Command>) {});
  serve(
      game,
      Protocol{}.from_clients<Note>().from_clients<Blip>().from_clients<Question>().from_clients<Command>());
  Texts log;
  const Rehearsal rehearsal{game, {.log = [&](std::string_view line) { log.emplace_back(line); }}};
  EXPECT_THAT(log, ElementsAre(HasSubstr("clients may send Blip, but no system reads it")));
}

TEST_F(ClientMessages, ThatTheGatewayWouldRefuseFailAtTheSendCall) {
  Client& client = join(1).client;
  EXPECT_THAT(refusal_of([&] { client.send(News{}); }), HasSubstr("not in the client's protocol"));
  EXPECT_THAT(refusal_of([&] { client.send(Blip{std::numeric_limits<float>::infinity()}); }),
              HasSubstr("not finite"));
}

/// Its number and the length of its text take 7 bytes.
Note note_of_size(std::uint32_t size) { return {size, noise(size - (size > 100 ? 7 : 5))}; }

TEST_F(ClientMessages, AtTheSizeLimitPassBothWaysAndOneByteMoreFailsAtTheSendCall) {
  open({.network = {.delay_ms = 20, .loss = 0.05}});
  TestClient& player = join(1);
  ASSERT_EQ(encode(note_of_size(65'536)).size(), 65'536);
  player.client.send(note_of_size(65'536));
  EXPECT_THAT(refusal_of([&] { player.client.send(note_of_size(65'537)); }),
              HasSubstr("65537 bytes: ProtocolOptions::max_message is 65536"));
  player.client.send(note_of_size(10));
  until([&] { return player.echoes.size() == 2; });
  EXPECT_TRUE(player.texts == (Texts{note_of_size(65'536).text, note_of_size(10).text}));
}

TEST_F(ClientMessages, PastALimitEndOnlyTheirOwnConnectionWithTheSettingsName) {
  TestClient& polite = join(1);
  Client& large = join(2, {.protocol = lax_protocol({.max_message = 100'000})}).client;
  Client& frequent = join(3).client;
  Client& wordy = join(4).client;
  const Client& foreign = connect(5, {.protocol = lax_protocol().from_clients<News>()}).client;
  large.send(note_of_size(65'537));
  for (int count = 0; count < 21; ++count) frequent.send(Question{});
  for (int count = 0; count < 25; ++count) wordy.send(Note{0, std::string(60'000, 'a')});
  polite.client.send(Note{7});
  rehearsal->step(150);

  EXPECT_THAT(large.problem(), HasSubstr("65537 bytes; its max_bytes is 65536"));
  EXPECT_THAT(frequent.problem(), HasSubstr("Question comes too often; its per_second is 2"));
  EXPECT_THAT(wordy.problem(), HasSubstr("input_bytes_per_second is 128000"));
  EXPECT_THAT(foreign.problem(), HasSubstr("the server does not take from clients"));
  EXPECT_THAT(log, HasSubstr("user 5 is refused"));
  EXPECT_THAT((std::array{large.state(), frequent.state(), wordy.state(), foreign.state()}),
              testing::Each(State::ended));
  EXPECT_EQ(rehearsal->statistics().violations, 3);
  EXPECT_THAT(events_of(2), ElementsAre("connected", "disconnected"));
  EXPECT_THAT(events_of(5), IsEmpty());
  EXPECT_THAT(polite.echoes, ElementsAre(7));
}

TEST_F(ClientMessages, ThatAreUnreliableAreDroppedPastTheirRate) {
  Client& client = join(1).client;
  for (int count = 0; count < 60; ++count) client.send(Blip{});
  rehearsal->step(10);
  EXPECT_EQ(std::ranges::count(events_of(1), "blip"), 50);
  EXPECT_EQ(rehearsal->statistics().messages_dropped, 10);
  EXPECT_EQ(client.state(), State::connected);
}

TEST_F(ClientMessages, EnterTheJournalWhichReplaysToTheSameHashOnAnotherLayout) {
  open({.keep = kept(), .network = {.delay_ms = 30, .jitter_ms = 20, .loss = 0.1}, .gateways = 2});
  for (const std::uint32_t user : {1, 19, 21}) {
    Client& client = join(user, {.gateway = user / 20}).client;
    client.send(Note{user});
    client.send(Blip{0.5F});
    client.call<Note>(Question{user - 1}, [](const std::optional<Note>& /*answer*/) {}, 60);
    client.send(Command{Command::tell_all});
    rehearsal->step(20);
    user == 21 ? client.disconnect() : client.reconnect();
  }
  rehearsal->step(60);
  ASSERT_THAT(events_of(21), testing::IsSupersetOf({"21", "disconnected"}));
  rehearsal->live().flush();

  Replay replay{game(),
                kept().file,
                {.run = {.threads = 1, .cells = 16, .workers = 3}, .from = 0, .build = kept().build}};
  replay.step(rehearsal->world().tick());
  EXPECT_EQ(replay.world().state_hash(), rehearsal->world().state_hash());
}

using ClientMessagesSlowly = GatewayTest;

TEST_F(ClientMessagesSlowly, AreAsPromptAfterTheNumbersOfPacketsHaveWrapped) {
  TestClient& player = join(1);
  const auto ticks_for_echo = [&](std::uint32_t number) {
    const std::uint64_t began = rehearsal->world().tick();
    player.client.send(Note{number});
    until([&] { return player.echoes.size() > number; });
    return rehearsal->world().tick() - began;
  };
  const auto packets = [&] {
    return std::min(player.client.statistics().packets_sent, player.client.statistics().packets_received);
  };
  const std::uint64_t usual = ticks_for_echo(0);
  for (const std::uint32_t gap : {33'000, 70'000}) {
    const std::uint64_t before = packets();
    for (std::uint32_t sent = 0; sent < gap + 10; ++sent) {
      player.client.send(Blip{});
      rehearsal->idle(1);
    }
    ASSERT_GE(packets() - before, gap);
    EXPECT_EQ(ticks_for_echo(static_cast<std::uint32_t>(player.echoes.size())), usual);
  }
  rehearsal->step(10);
  EXPECT_EQ(player.echoes, count_to(3));
}

}  // namespace
}  // namespace shardless::echo_game
