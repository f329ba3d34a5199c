#include "transport/rig.hpp"

#include <sodium.h>

#include <set>

namespace shardless::transport {
namespace {

using namespace std::string_literals;

/// netcode's layouts, written from the standard on libsodium alone, so that they share nothing with the
/// engine's.
namespace standard {

const std::string version = "NETCODE 1.02\0"s;

std::string little(std::uint64_t value, std::size_t size) {
  std::string bytes;
  for (; bytes.size() < size; value >>= 8U) bytes += static_cast<char>(value);
  return bytes;
}

std::string padded(std::string text, std::size_t size) {
  text.resize(size);
  return text;
}

const unsigned char* in(const std::string& text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}
unsigned char* out(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

std::string seal_token(const std::string& plain, std::uint64_t expires, const std::string& nonce,
                       const Key& key) {
  const std::string associated = version + little(Rig::protocol_id, 8) + little(expires, 8);
  std::string sealed(1024, '\0');
  crypto_aead_xchacha20poly1305_ietf_encrypt(out(sealed), nullptr, in(padded(plain, 1008)), 1008,
                                             in(associated), associated.size(), nullptr, in(nonce),
                                             in(text_of(key)));
  return sealed;
}

std::string packet(unsigned type, std::uint64_t sequence, std::size_t width, const std::string& body,
                   const std::string& key) {
  const std::string prefix = little(width << 4U | type, 1);
  const std::string associated = version + little(Rig::protocol_id, 8) + prefix;
  std::string sealed(body.size() + 16, '\0');
  crypto_aead_chacha20poly1305_ietf_encrypt(out(sealed), nullptr, in(body), body.size(), in(associated),
                                            associated.size(), nullptr,
                                            in(little(0, 4) + little(sequence, 8)), in(key));
  return prefix + little(sequence, width) + sealed;
}

std::uint64_t sequence_of(const std::string& datagram) {
  std::uint64_t sequence = 0;
  for (std::size_t place = *in(datagram) >> 4U; place > 0; --place)
    sequence = sequence << 8U | in(datagram)[place];
  return sequence;
}

/// Decrypts without checking the tag.
std::string body_of(const std::string& datagram, const std::string& key) {
  const std::size_t start = 1 + (*in(datagram) >> 4U);
  std::string body = datagram.substr(start, datagram.size() - start - 16);
  crypto_stream_chacha20_ietf_xor_ic(out(body), in(body), body.size(),
                                     in(little(0, 4) + little(sequence_of(datagram), 8)), 1, in(key));
  return body;
}

std::string request_of(const std::string& token) {
  return '\0' + token.substr(0, 21) + token.substr(29, 8 + 24 + 1024);
}

}  // namespace standard

/// It comes before the rig, whose sockets must go first.
struct Wires {
  struct Seen {
    Address from;
    Address to;
    std::string bytes;
  };

  MemoryNetwork network{1};
  std::unique_ptr<Socket> server_socket = network.open(Address::parse("10.9.8.7:4000"));
  std::unique_ptr<Socket> raw_socket = network.open();
  std::vector<Seen> seen;
};

class Netcode : public testing::Test, public Wires, public Rig {
 protected:
  Netcode() {
    network.set_filter([this](const Address& from, const Address& to, ByteView bytes) {
      seen.push_back({from, to, text_of(bytes)});
      return true;
    });
    start({server_socket.get()});
  }

  Player& connect(const Bytes& ticket) {
    Player& player = join(ticket, network.open());
    EXPECT_TRUE(run_until([&] { return player.client->is_connected(); }));
    return player;
  }

  void send_datagram(Socket& from, const Address& to, const std::string& datagram) {
    Datagrams batch;
    batch.add(to, view(datagram));
    from.send(batch, now);
  }

  std::vector<std::string> take(Socket& socket) {
    std::vector<std::string> datagrams;
    socket.receive(now, [&](const Address&, ByteView bytes) { datagrams.push_back(text_of(bytes)); });
    return datagrams;
  }

  std::vector<std::string> answers_to(const std::string& datagram) {
    send_datagram(*raw_socket, server_socket->address(), datagram);
    step(1ms);
    return take(*raw_socket);
  }

  std::uint64_t all_drops() const {
    std::uint64_t sum = 0;
    for (std::size_t kind = 0; kind < Drops::names.size(); ++kind)
      sum += server->drops()[static_cast<Drop>(kind)];
    return sum;
  }

  /// Any answer must be a denial.
  void expect_dropped(const Bytes& ticket, Drop kind) {
    const std::uint64_t before = server->drops()[kind];
    for (const std::string& answer : answers_to(standard::request_of(text_of(ticket))))
      EXPECT_EQ(answer[0] & 0x0f, 1);
    EXPECT_EQ(server->drops()[kind], before + 1) << Drops::names[static_cast<std::size_t>(kind)];
  }
};

TEST_F(Netcode, AMintedTokenHasTheStandardsLayout) {
  using namespace standard;
  const std::string minted =
      text_of(mint_token({protocol_id, Address::parse("[2001:db8::1:2]:4660"), 77, view("red"), 30s, 15s},
                         options.admission.key, epoch));
  ASSERT_EQ(minted.size(), 2048);
  const std::string nonce = minted.substr(37, 24);
  const std::string sealed = minted.substr(61, 1024);
  const std::string shared = little(15, 4) + little(1, 4) + "\x02\x01\x20\xb8\x0d"s + little(0, 8) +
                             "\x01\x00\x02\x00\x34\x12"s + minted.substr(1085 + 27, 64);
  EXPECT_EQ(minted, padded(version + little(protocol_id, 8) + little(1'800'000'000, 8) +
                               little(1'800'000'030, 8) + nonce + sealed + shared,
                           2048));

  // Sealing zeros gives the key stream, which shows the random client id.
  std::string client_id = seal_token("", 1'800'000'030, nonce, options.admission.key).substr(0, 8);
  for (std::size_t place = 0; place < 8; ++place) client_id[place] ^= sealed[place];
  const std::string user_data = little(77, 8) + little(1'800'000'000'000'000, 8) + "red";
  EXPECT_EQ(sealed, seal_token(client_id + shared + padded(user_data, 256) + '\3', 1'800'000'030, nonce,
                               options.admission.key));
}

TEST_F(Netcode, AClientWrittenFromTheStandardConnectsWithATokenOfItsOwn) {
  using namespace standard;
  const std::string up = noise(32, 1);
  const std::string down = noise(32, 2);
  const std::string nonce = noise(24, 3);
  const std::string plain = little(5, 8) + little(10, 4) + little(1, 4) + "\x01\x0a\x09\x08\x07" +
                            little(4000, 2) + up + down + little(77, 8) +
                            little(date().time_since_epoch().count(), 8) + "red";
  const std::string request = '\0' + version + little(protocol_id, 8) + little(1'800'000'030, 8) + nonce +
                              seal_token(plain, 1'800'000'030, nonce, options.admission.key);
  ASSERT_EQ(request.size(), 1078);

  const std::string challenge = body_of(answers_to(request).at(0), down);
  EXPECT_EQ(challenge.size(), 308);
  const std::uint64_t first = sequence_of(seen.back().bytes);
  EXPECT_GE(first, 1ULL << 63U);
  EXPECT_EQ(seen.back().bytes, packet(2, first, 8, challenge, down));
  EXPECT_EQ(sequence_of(answers_to(request).at(0)), first + 1);
  EXPECT_THAT(answers_to(packet(3, 0, 1, challenge, up)),
              ElementsAre(packet(4, 0, 1, little(0, 4) + little(16'384, 4), down)));
  EXPECT_THAT(answers_to(packet(5, 1000, 2, "\x48\x02\x00\x00\x00\x01\x04hi"s, up)),
              ElementsAre(packet(5, 1, 1, "\x61\x02\x00\x00\x00\x00\x00\x00\x01"s, down)));
  EXPECT_THAT(events.received[77].unreliable, ElementsAre("hi"));
  EXPECT_EQ(text_of(events.identities[77].given_data()), "red");
  answers_to(packet(6, 1001, 8, "", up));
  EXPECT_THAT(events.closes.at(77), testing::FieldsAre(CloseCause::closed, true, ""));
}

TEST_F(Netcode, OurClientConnectsToAServerWrittenFromTheStandard) {
  using namespace standard;
  const std::string ticket = text_of(token({protocol_id, raw_socket->address()}));
  const std::string up = ticket.substr(1085 + 15, 32);
  const std::string down = ticket.substr(1085 + 47, 32);
  const auto socket = network.open();
  NetcodeClient client{view(ticket), now};
  std::vector<std::string> payloads;
  const auto reply_to = [&](const std::string& datagram) {
    client.receive(raw_socket->address(), view(datagram), now,
                   [&](ByteView payload) { payloads.push_back(text_of(payload)); });
    client.keep_alive(now);
    socket->send(std::exchange(client.outgoing(), {}), now);
    return take(*raw_socket);
  };
  EXPECT_THAT(reply_to(packet(5, 0, 1, "early", down)), ElementsAre(request_of(ticket)));
  EXPECT_THAT(reply_to(packet(2, 1ULL << 63U, 8, noise(308, 1), down)),
              ElementsAre(packet(3, 0, 1, noise(308, 1), up)));
  EXPECT_THAT(reply_to(packet(4, 1, 1, little(0, 8), down)), ElementsAre(packet(4, 1, 1, little(0, 8), up)));
  client.send(view("ping"), now);
  EXPECT_THAT(reply_to(packet(5, 2, 1, "pong", down)), ElementsAre(packet(5, 2, 1, "ping", up)));
  reply_to(packet(5, 2, 1, "pong", down));
  reply_to(packet(6, 3, 1, "", up));
  EXPECT_EQ(client.state(), NetcodeClient::State::connected);
  reply_to(packet(6, 3, 1, "", down));
  EXPECT_EQ(client.state(), NetcodeClient::State::ended);
  EXPECT_THAT(payloads, ElementsAre("pong"));
  for (const Drop kind : {Drop::unexpected, Drop::replayed_packet, Drop::damaged})
    EXPECT_EQ(client.drops()[kind], 1);
}

TEST_F(Netcode, BadTokensAreCountedByCause) {
  const Key& key = options.admission.key;
  expect_dropped(mint_token(terms(1), random_key(), date()), Drop::wrong_key);
  expect_dropped(token({protocol_id + 1, server_socket->address()}), Drop::wrong_protocol);
  expect_dropped(token({protocol_id, Address::parse("10.9.8.7:4001")}), Drop::wrong_server);
  expect_dropped(mint_token(terms(1), key, epoch - 1us), Drop::token_before_start);
  expect_dropped(mint_token(terms(1), key, date() + 100ms), Drop::token_from_future);
  Bytes old = token(terms(1));
  now += 31s;
  expect_dropped(old, Drop::expired_token);
  old[29] ^= std::byte{0x40};
  old[30] = std::byte{0xff};
  expect_dropped(old, Drop::wrong_key);
  EXPECT_EQ(all_drops(), 7);
}

TEST_F(Netcode, AnswersToOneTokenDoNotRepeatTheirNumbersAfterARestart) {
  const std::string request = standard::request_of(text_of(token(terms(1))));
  const std::uint64_t first = standard::sequence_of(answers_to(request).at(0));
  start({server_socket.get()});
  EXPECT_NE(standard::sequence_of(answers_to(request).at(0)), first);
}

TEST_F(Netcode, WhatAClientSendsOnceItIsDismissedIsAcknowledgedButNotUnpacked) {
  Player& player = join(token(terms(1)), network.open(), {.max_message = 500'000});
  ASSERT_TRUE(run_until([&] { return player.client->is_connected(); }));
  // Unpacking it would find it too large, and end the link before it has sent what it holds.
  player.client->link().send(LinkChannel::reliable, view(std::string(500'000, 'a')));
  player.client->write(now);
  const std::string last = noise(60'000, 1);
  link_to(1).send(LinkChannel::reliable, view(last));
  link_to(1).close("kicked");
  ASSERT_TRUE(run_until([&] { return player.client->is_finished(); }));
  EXPECT_TRUE(player.received.reliable == std::vector{last});
  EXPECT_EQ(player.client->link().statistics().send_queue, 0);
}

TEST_F(Netcode, OneUserCannotTakeAllHandshakes) {
  options.admission.max_connections_of_user = 2;
  start({server_socket.get()});
  Player& first = connect(token(terms(1)));
  connect(token(terms(1)));
  const ClientConnection& third = *join(token(terms(1)), network.open()).client;
  connect(token(terms(2)));
  EXPECT_FALSE(third.is_connected());
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("max_connections_of_user is 2")));
  first.client->shut_down("", now);
  EXPECT_TRUE(run_until([&] { return third.is_connected(); }, 1s));
}

TEST_F(Netcode, ATokenIsGoodForOneAddressAndOneConnection) {
  const Bytes ticket = token(terms(1));
  const Address home = Address::parse("10.1.1.1:5000");
  Player& player = join(ticket, network.open(home));
  step();
  expect_dropped(ticket, Drop::replayed_token);
  ASSERT_TRUE(run_until([&] { return player.client->is_connected(); }));
  expect_dropped(ticket, Drop::replayed_token);
  player.client->shut_down("", now);
  players.clear();
  step();

  raw_socket = network.open(home);
  const std::vector<Seen> recording = seen;
  for (const Seen& datagram : recording) {
    if (datagram.from != home) continue;
    EXPECT_THAT(answers_to(datagram.bytes), IsEmpty());
  }
  expect_dropped(ticket, Drop::replayed_token);
  start({server_socket.get()});
  expect_dropped(ticket, Drop::token_before_start);
  EXPECT_EQ(events.received[1].opens, 1);
}

TEST_F(Netcode, ATokenThatHadToBeForgottenStaysRefused) {
  options.admission.max_remembered_tokens = 2;
  start({server_socket.get()});
  const Bytes first = token(terms(1));
  connect(first).client->shut_down("", now);
  connect(token(terms(2)));
  connect(token(terms(3)));
  expect_dropped(first, Drop::token_before_start);
}

TEST_F(Netcode, HandshakesAreLimitedAndAStaleOneMakesRoom) {
  options.admission.max_handshakes = 1;
  start({server_socket.get()});
  answers_to(standard::request_of(text_of(token({protocol_id, server_socket->address(), 1, {}, 30s, 2s}))));
  const Instant before = now;
  connect(token(terms(2)));
  EXPECT_GT(now - before, 2s);
  EXPECT_GT(server->drops()[Drop::too_many_handshakes], 0);
}

TEST_F(Netcode, AFullServerSaysSo) {
  options.admission.max_clients = 1;
  start({server_socket.get()});
  connect(token(terms(1)));
  const ClientConnection& late = *join(token(terms(2)), network.open()).client;
  ASSERT_TRUE(run_until([&] { return late.is_finished(); }, 1s));
  EXPECT_THAT(*late.close_status(),
              testing::FieldsAre(CloseCause::denied, true, "the server at 10.9.8.7:4000 is full"));
  EXPECT_EQ(server->drops()[Drop::server_full], 1);
}

TEST_F(Netcode, EveryDamagedOrRepeatedPacketIsDroppedAndCounted) {
  const std::string ticket = text_of(token(terms(1)));
  const std::string up = ticket.substr(1085 + 15, 32);
  const auto expect_only_whole_one_taken = [&](const std::string& whole) {
    const std::uint64_t before = all_drops();
    for (std::size_t place = 0; place < whole.size(); ++place) {
      std::string damaged = whole;
      damaged[place] ^= static_cast<char>(1U << (place % 8));
      send_datagram(*raw_socket, server_socket->address(), damaged);
      send_datagram(*raw_socket, server_socket->address(), whole.substr(0, place));
    }
    EXPECT_THAT(answers_to(whole + 'x'), IsEmpty());
    EXPECT_EQ(all_drops() - before, 2 * whole.size() + 1);
    return answers_to(whole).at(0);
  };
  const std::string challenge = standard::body_of(expect_only_whole_one_taken(standard::request_of(ticket)),
                                                  ticket.substr(1085 + 47, 32));
  EXPECT_THAT(answers_to(standard::packet(3, 0, 1, noise(308, 1), up)), IsEmpty());
  expect_only_whole_one_taken(standard::packet(3, 1, 1, challenge, up));
  const std::string payload = standard::packet(5, 2, 1, "\x48\x02\x00\x00\x00\x01\x04hi"s, up);
  expect_only_whole_one_taken(payload);
  answers_to(payload);
  answers_to(standard::packet(4, 2000, 2, standard::little(0, 8), up));
  answers_to(standard::packet(6, 3, 1, "", up));
  EXPECT_EQ(server->drops()[Drop::replayed_packet], 2);
  EXPECT_THAT(events.received[1].unreliable, ElementsAre("hi"));
  EXPECT_THAT(events.closes, IsEmpty());
}

TEST_F(Netcode, AnAddressThatIsNotProvenGetsFewerBytesThanItSent) {
  options.admission.max_clients = 1;
  start({server_socket.get()});
  const std::string request = standard::request_of(text_of(token(terms(1))));
  EXPECT_THAT(answers_to(request), ElementsAre(testing::SizeIs(333)));
  connect(token(terms(2)));
  EXPECT_THAT(answers_to(request), ElementsAre(testing::SizeIs(25)));
  for (unsigned prefix = 0; prefix < 256; ++prefix) {
    for (const std::size_t size : {0, 17, 25, 325, 1077})
      send_datagram(*raw_socket, server_socket->address(), static_cast<char>(prefix) + noise(size, prefix));
  }
  run_for(15s);
  EXPECT_THAT(take(*raw_socket), IsEmpty());
}

TEST_F(Netcode, ManyClientsGetAllTheirMessagesOverABadPathAndNoNonceRepeats) {
  network.set_conditions({.delay = 1s, .jitter = 100ms, .loss = 0.25, .duplication = 0.25});
  std::vector<std::string> sent;
  for (std::uint64_t user = 0; user < 8; ++user) join(token(terms(user)), network.open());
  ASSERT_TRUE(run_until([&] { return events.present.size() == players.size(); }));
  for (std::size_t count = 0; count < 300; ++count, step()) {
    sent.push_back(noise(count, count));
    for (std::uint64_t user = 0; user < players.size(); ++user) {
      link_to(user).send(LinkChannel::reliable, view(sent.back()));
      players[user].client->link().send(LinkChannel::reliable, view(sent.back()));
    }
  }
  run_for(30s);
  for (std::uint64_t user = 0; user < players.size(); ++user) {
    EXPECT_TRUE(players[user].received.reliable == sent);
    EXPECT_TRUE(events.received[user].reliable == sent);
  }
  EXPECT_GT(server->drops()[Drop::replayed_packet], 100);
  players[0].client->shut_down("", now);
  server->shut_down("", now, events);

  // Each client has a key for each direction.
  std::set<std::tuple<std::uint8_t, std::uint8_t, std::uint64_t>> nonces;
  std::set<unsigned> types;
  for (const auto& [from, to, bytes] : seen) {
    if (bytes[0] == 0) continue;
    types.insert(bytes[0] & 0x0f);
    EXPECT_TRUE(
        nonces.emplace(from.host[3] + from.host[1], to.host[3] + to.host[1], standard::sequence_of(bytes))
            .second);
  }
  EXPECT_THAT(types, ElementsAre(2, 3, 4, 5, 6));
}

TEST_F(Netcode, AnotherVersionIsRefusedAndBothSidesLearnBothNumbers) {
  network.set_conditions({.delay = 50ms, .loss = 0.2});
  const Player& player = join(token(terms(1)), network.open(), {.version = 9});
  ASSERT_TRUE(run_until([&] { return player.client->is_finished(); }));
  const auto both_numbers = AllOf(HasSubstr("version 9"), HasSubstr("version 2"));
  EXPECT_THAT(*player.client->close_status(),
              testing::FieldsAre(CloseCause::wrong_version, true, both_numbers));
  EXPECT_THAT(events.refusals.at(1), testing::FieldsAre(CloseCause::wrong_version, false, both_numbers));
  EXPECT_EQ(player.received.opens + events.received[1].opens, 0);
}

TEST_F(Netcode, AQuietConnectionLastsAndACutOneTimesOutOnBothSides) {
  ClientConnection& client = *connect(token(terms(1))).client;
  run_for(60s);
  network.set_conditions({.loss = 1});
  run_for(9s);
  EXPECT_TRUE(client.is_connected());
  EXPECT_THAT(events.closes, IsEmpty());
  run_for(2s);
  EXPECT_THAT(events.closes.at(1),
              testing::FieldsAre(CloseCause::timed_out, false, "the client was silent for 10 s"));
  EXPECT_FALSE(client.link().send(LinkChannel::reliable, view("anyone?")));
  client.link().close("a later reason");
  EXPECT_THAT(*client.close_status(),
              testing::FieldsAre(CloseCause::timed_out, false, HasSubstr("silent for 10 s")));
  EXPECT_THAT([&] { server->link(0); }, ThrowsMessage<UsageError>(HasSubstr("not connected")));
}

TEST_F(Netcode, AClientThatIsNeverAnsweredSaysWhyItGaveUp) {
  const ClientConnection& unheard = *join(mint_token(terms(1), random_key(), date()), network.open()).client;
  const ClientConnection& expired =
      *join(token({protocol_id, raw_socket->address(), 2, {}, 2s}), network.open()).client;
  ASSERT_TRUE(run_until([&] { return unheard.is_finished() && expired.is_finished(); }, 11s));
  EXPECT_THAT(unheard.close_status()->reason, HasSubstr("does not accept the token"));
  EXPECT_EQ(expired.close_status()->cause, CloseCause::token_expired);
}

TEST_F(Netcode, AUserConnectsAgainWhileTheirOldConnectionLingers) {
  connect(token(terms(1))).is_frozen = true;
  connect(token(terms(1)));
  EXPECT_EQ(events.present.size(), 2);
}

TEST_F(Netcode, EachWayOfLeavingBringsItsReasonToTheOtherSide) {
  for (std::uint64_t user = 0; user < 4; ++user) connect(token(terms(user)));
  link_to(0).send(LinkChannel::reliable, view("last"));
  link_to(0).close("kicked");
  players[1].client->link().close("bored");
  players[2].client->shut_down("quit", now);
  run_for(500ms);
  EXPECT_THAT(players[0].received.reliable, ElementsAre("last"));
  EXPECT_THAT(events.closes.at(1), testing::FieldsAre(CloseCause::closed, true, "bored"));
  EXPECT_THAT(events.closes.at(2), testing::FieldsAre(CloseCause::closed, true, "quit"));
  server->shut_down("restarting", now, events);
  step();
  for (const Player& player : players) ASSERT_TRUE(player.client->is_finished());
  EXPECT_THAT(*players[0].client->close_status(), testing::FieldsAre(CloseCause::closed, true, "kicked"));
  EXPECT_THAT(*players[3].client->close_status(), testing::FieldsAre(CloseCause::closed, true, "restarting"));
  EXPECT_THAT(events.present, IsEmpty());
}

TEST_F(Netcode, UnusableTokensAndKeysAreRefusedWithTheirCause) {
  const auto refused = [](const char* cause) { return ThrowsMessage<InputError>(HasSubstr(cause)); };
  EXPECT_THAT([&] { token({.game_data = view(noise(241, 1))}); }, refused("241 bytes; the limit is 240"));
  EXPECT_THAT([&] { token({.lifetime = 0s}); }, refused("lifetime"));
  EXPECT_THAT([&] { token({.timeout = 0s}); }, refused("timeout"));
  EXPECT_THAT([] { ConnectToken::parse(view("short")); }, refused("must be 2048"));
  for (const auto& [place, cause] :
       {std::pair{11, "netcode 1.02"}, {28, "expires before"}, {1089, "addresses"}, {1093, "IPv6"}}) {
    Bytes ticket = token(terms(1));
    ticket[place] = std::byte{33};
    EXPECT_THAT([&] { ConnectToken::parse(ticket); }, refused(cause));
  }
  EXPECT_EQ(parse_key(key_text(options.admission.key)), options.admission.key);
  EXPECT_THAT([] { parse_key(std::string(62, 'a') + "zz"); }, refused("64 hexadecimal digits"));
  options.admission.key = {};
  EXPECT_THAT([&] { start({server_socket.get()}); }, ThrowsMessage<UsageError>(HasSubstr("needs a key")));
}

}  // namespace
}  // namespace shardless::transport
