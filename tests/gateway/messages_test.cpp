// Messages and calls, from clients and to them.

#include "gateway/stage.hpp"

#include <shardless/storage/replay.hpp>

namespace shardless::parlour {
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

using ClientMessages = Stage;

TEST_F(ClientMessages, ReachTheUsersPresentAvatarOrElseTheBackgroundWorker) {
  Client& player = join(1).client;
  const EntityId first = player.avatar();
  // This one waits for its connection.
  arrive(first_spectator).client.send(Note{5});
  player.send(Note{1});
  player.send(Wish{Wish::be_reborn});
  until([&] { return player.avatar() && player.avatar() != first; });
  player.send(Note{2});
  stage->step(20);

  ASSERT_THAT(diary(1), ElementsAre("connected", "1", "2"));
  EXPECT_EQ(entries(1)[1].taken_by, first);
  EXPECT_EQ(entries(1)[2].taken_by, player.avatar());
  EXPECT_FALSE(player.find(first));
  ASSERT_THAT(diary(first_spectator), ElementsAre("connected", "5"));
  EXPECT_EQ(entries(first_spectator)[1].taken_by, EntityId{});
}

TEST_F(ClientMessages, ThatPileUpDuringAPauseAllArrive) {
  Guest& guest = join(1);
  for (const std::uint32_t number : count_to(1500)) {
    guest.client.send(Note{number});
    if (number % 5 == 0) stage->idle(1);
  }
  stage->step(60);
  EXPECT_EQ(guest.echoes, count_to(1500));
}

TEST_F(ClientMessages, ACallEndsOnceWithItsAnswerItsTimeOutOrItsConnection) {
  for (const std::uint64_t user : {std::uint64_t{1}, first_spectator}) {
    Guest& guest = join(user);
    Texts outcomes;
    const auto call = [&](std::uint32_t number, double seconds) {
      guest.client.call<Note>(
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
    stage->step(25);
    EXPECT_THAT(outcomes, ElementsAre("42", "8"));
    stage->step(10);
    EXPECT_THAT(outcomes, ElementsAre("42", "8", "none"));
    guest.client.disconnect();
    stage->step(60);
    EXPECT_THAT(outcomes, ElementsAre("42", "8", "none", "none"));
    EXPECT_THAT(guest.echoes, IsEmpty());
  }
}

TEST(ClientCalls, ThatAreAnsweredWithAnUndeclaredTypeAreAFaultThatAServingWorldOutlives) {
  Game answering;
  answering.background("answer", [](Mail<Unclaimed<Question>> questions) {
    for (const auto question : questions) EXPECT_FALSE(question.reply(News{}));
  });
  serve(answering, Protocol{}.from_clients<Question>().to_clients<Note>());
  Rehearsal stage{answering, {.run = {.on_fault = OnFault::set_aside}}};
  Texts events;
  stage.live().subscribe({}, [&](const auto& frame) {
    for (const Fault& fault : frame->faults) events.push_back(fault.problem);
  });
  stage.connect(UserId{1}).call<Note>(
      Question{1}, [&](const std::optional<Note>& note) { events.emplace_back(note ? "answer" : "none"); },
      2);
  stage.step(90);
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
  Rehearsal stage{game};
  Numbers answers;
  stage.connect(UserId{1}).call<Note>(
      Question{1}, [&](const std::optional<Note>& note) { answers.push_back(note ? note->number : 0); }, 2);
  stage.step(90);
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
  game.layer("slow", {.every = 4}).system("wishes", [](Inbox<Wish>) {});
  serve(game,
        Protocol{}.from_clients<Note>().from_clients<Blip>().from_clients<Question>().from_clients<Wish>());
  Texts log;
  const Rehearsal stage{game, {.log = [&](std::string_view line) { log.emplace_back(line); }}};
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
  Guest& guest = join(1);
  ASSERT_EQ(encode(note_of_size(65'536)).size(), 65'536);
  guest.client.send(note_of_size(65'536));
  EXPECT_THAT(refusal_of([&] { guest.client.send(note_of_size(65'537)); }),
              HasSubstr("65537 bytes: ProtocolOptions::max_message is 65536"));
  guest.client.send(note_of_size(10));
  until([&] { return guest.echoes.size() == 2; });
  EXPECT_TRUE(guest.texts == (Texts{note_of_size(65'536).text, note_of_size(10).text}));
}

TEST_F(ClientMessages, PastALimitEndOnlyTheirOwnConnectionWithTheSettingsName) {
  Guest& polite = join(1);
  Client& large = join(2, {.protocol = lax_protocol({.max_message = 100'000})}).client;
  Client& frequent = join(3).client;
  Client& wordy = join(4).client;
  const Client& foreign = arrive(5, {.protocol = lax_protocol().from_clients<News>()}).client;
  large.send(note_of_size(65'537));
  for (int count = 0; count < 21; ++count) frequent.send(Question{});
  for (int count = 0; count < 25; ++count) wordy.send(Note{0, std::string(60'000, 'a')});
  polite.client.send(Note{7});
  stage->step(150);

  EXPECT_THAT(large.problem(), HasSubstr("65537 bytes; its max_bytes is 65536"));
  EXPECT_THAT(frequent.problem(), HasSubstr("Question comes too often; its per_second is 2"));
  EXPECT_THAT(wordy.problem(), HasSubstr("input_bytes_per_second is 128000"));
  EXPECT_THAT(foreign.problem(), HasSubstr("the server does not take from clients"));
  EXPECT_THAT(log, HasSubstr("user 5 is refused"));
  EXPECT_THAT((std::array{large.state(), frequent.state(), wordy.state(), foreign.state()}),
              testing::Each(State::ended));
  EXPECT_EQ(stage->statistics().violations, 3);
  EXPECT_THAT(diary(2), ElementsAre("connected", "disconnected"));
  EXPECT_THAT(diary(5), IsEmpty());
  EXPECT_THAT(polite.echoes, ElementsAre(7));
}

TEST_F(ClientMessages, ThatAreUnreliableAreDroppedPastTheirRate) {
  Client& client = join(1).client;
  for (int count = 0; count < 60; ++count) client.send(Blip{});
  stage->step(10);
  EXPECT_EQ(std::ranges::count(diary(1), "blip"), 50);
  EXPECT_EQ(stage->statistics().messages_dropped, 10);
  EXPECT_EQ(client.state(), State::connected);
}

TEST_F(ClientMessages, EnterTheJournalWhichReplaysToTheSameHashOnAnotherLayout) {
  open({.keep = kept(), .network = {.delay_ms = 30, .jitter_ms = 20, .loss = 0.1}, .gateways = 2});
  for (const std::uint32_t user : {1, 19, 21}) {
    Client& client = join(user, {.gateway = user / 20}).client;
    client.send(Note{user});
    client.send(Blip{0.5F});
    client.call<Note>(Question{user - 1}, [](const std::optional<Note>& /*answer*/) {}, 60);
    client.send(Wish{Wish::tell_all});
    stage->step(20);
    user == 21 ? client.disconnect() : client.reconnect();
  }
  stage->step(60);
  ASSERT_THAT(diary(21), testing::IsSupersetOf({"21", "disconnected"}));
  stage->live().flush();

  Replay replay{game(),
                kept().file,
                {.run = {.threads = 1, .cells = 16, .workers = 3}, .from = 0, .build = kept().build}};
  replay.step(stage->world().tick());
  EXPECT_EQ(replay.world().state_hash(), stage->world().state_hash());
}

using ClientMessagesSlowly = Stage;

TEST_F(ClientMessagesSlowly, AreAsPromptAfterTheNumbersOfPacketsHaveWrapped) {
  Guest& guest = join(1);
  const auto ticks_for_echo = [&](std::uint32_t number) {
    const std::uint64_t began = stage->world().tick();
    guest.client.send(Note{number});
    until([&] { return guest.echoes.size() > number; });
    return stage->world().tick() - began;
  };
  const auto packets = [&] {
    return std::min(guest.client.statistics().packets_sent, guest.client.statistics().packets_received);
  };
  const std::uint64_t usual = ticks_for_echo(0);
  for (const std::uint32_t gap : {33'000, 70'000}) {
    const std::uint64_t before = packets();
    for (std::uint32_t sent = 0; sent < gap + 10; ++sent) {
      guest.client.send(Blip{});
      stage->idle(1);
    }
    ASSERT_GE(packets() - before, gap);
    EXPECT_EQ(ticks_for_echo(static_cast<std::uint32_t>(guest.echoes.size())), usual);
  }
  stage->step(10);
  EXPECT_EQ(guest.echoes, count_to(3));
}

using ServerMessages = Stage;

TEST_F(ServerMessages, ReachOneUserTheViewersATopicsSubscribersOrEveryone) {
  open({.run = {.cells = 4, .workers = 2}, .gateways = 2});
  Guest& speaker = join(1);
  Guest& neighbour = join(2, {.gateway = 1});
  Guest& member = join(30, {.gateway = 1});
  Guest& friend_far_away = join(35);
  Guest& spectator = join(first_spectator);
  member.client.send(Wish{Wish::join_guild});
  stage->step(5);
  for (const Wish wish : {Wish{Wish::tell_all, 1},
                          {Wish::tell_user, 35},
                          {Wish::tell_viewers, 2},
                          {Wish::tell_guild, 3},
                          {Wish::tell_user, 100},
                          {Wish::tell_user, 77},
                          {Wish::tell_all, 4}})
    speaker.client.send(wish);
  stage->step(5);
  EXPECT_THAT(speaker.news[1], ElementsAre(1, 2, 4));
  EXPECT_THAT(neighbour.news[1], ElementsAre(1, 2, 4));
  EXPECT_THAT(member.news[1], ElementsAre(1, 3, 4));
  EXPECT_THAT(friend_far_away.news[1], ElementsAre(1, 35, 4));
  EXPECT_THAT(spectator.news[1], ElementsAre(1, 100, 4));
}

TEST_F(ServerMessages, AKickComesAfterEarlierMessagesAndEndsTheConnectionForGood) {
  open({.network = {.delay_ms = 30, .loss = 0.2}});
  Client& warden = join(1).client;
  Guest& rude = join(2);
  warden.send(Wish{Wish::tell_user, 2});
  warden.send(Wish{Wish::kick, 2});
  stage->step(200);
  EXPECT_THAT(rude.news[1], ElementsAre(2));
  EXPECT_EQ(rude.client.state(), State::ended);
  EXPECT_EQ(rude.client.problem(), "for rudeness");
  EXPECT_THAT(diary(2), ElementsAre("connected", "disconnected"));
}

/// Sends as many bytes as a cell says to each user west of x = 15, and kicks user 3.
struct Usher : GatewayHooks {
  explicit Usher(Texts& its_events) : events(&its_events) {}

  void on_connect(Relay& relay, UserId user) override {
    events->push_back("in " + std::to_string(user.value));
    relay.send(user, Note{9});
    if (user.value == 3) relay.kick(user, "full house");
  }
  void on_disconnect(Relay& /*relay*/, UserId user) override {
    events->push_back("out " + std::to_string(user.value));
  }
  void on_cell_bytes(Relay& relay, const CellInfo& /*cell*/, std::span<const std::byte> bytes) override {
    for (const UserId user : relay.users()) {
      if (relay.position_of(user).value().x < 15)
        relay.send_bytes(user, Bytes(decode<std::uint32_t>(bytes)), Reliability::reliable);
    }
  }

  Texts* events;
};

TEST_F(ServerMessages, GatewayHooksDecideWhoGetsWhatACellHasWrittenAndDoSoOnceThroughACrash) {
  Texts events;
  open({.keep = kept()}, {.hooks = [&] { return std::make_unique<Usher>(events); }});
  Guest& west = join(1);
  Client& east = join(2).client;
  std::vector<std::size_t> sizes;
  west.client.on_bytes([&](Client::ByteView bytes) { sizes.push_back(bytes.size()); });
  east.on_bytes([](Client::ByteView /*bytes*/) { ADD_FAILURE(); });
  for (const std::uint32_t size : {65'536, 65'537, 10}) east.send(Wish{Wish::tell_gateways, size});
  stage->step(2);
  stage->crash();
  const Client& late = arrive(3).client;
  stage->step(100);

  EXPECT_THAT(sizes, ElementsAre(65'536, 10));
  EXPECT_THAT(log, HasSubstr("65537 bytes: ProtocolOptions::max_message is 65536"));
  EXPECT_THAT(west.echoes, ElementsAre(9));
  EXPECT_EQ(late.problem(), "full house");
  EXPECT_THAT(events, ElementsAre("in 1", "in 2", "in 3", "out 3"));
}

}  // namespace
}  // namespace shardless::parlour
