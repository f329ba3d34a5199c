#include "support/temporary_folder.hpp"
#include "transport/sockets.hpp"
#include "transport/udp/udp_socket.hpp"
#include "transport/web.hpp"
#include "transport/web/web_client.hpp"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

namespace shardless::transport {
namespace {

using namespace std::string_literals;
using testing::StartsWith;

CloseStatus failure_of(Rig& rig, std::unique_ptr<Socket> socket) {
  const ClientConnection& client = *rig.join(rig.token(rig.terms(99)), std::move(socket)).client;
  return step_until(rig, [&] { return client.is_finished(); }) ? *client.close_status() : CloseStatus{};
}

/// Writes a self-signed certificate for one IP address, as NAME.crt and NAME.key.
void make_certificate(const std::string& name, const std::string& host) {
  EVP_PKEY* const key = EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519");
  X509* const certificate = X509_new();
  X509_set_version(certificate, X509_VERSION_3);
  X509_gmtime_adj(X509_getm_notBefore(certificate), -3600);
  X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
  X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>("test"), -1, -1, 0);
  X509_set_issuer_name(certificate, X509_get_subject_name(certificate));
  X509_set_pubkey(certificate, key);
  X509_EXTENSION* const names =
      X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, ("IP:" + host).c_str());
  X509_add_ext(certificate, names, -1);
  X509_sign(certificate, key, nullptr);
  BIO* file = BIO_new_file((name + ".crt").c_str(), "w");
  PEM_write_bio_X509(file, certificate);
  BIO_free(file);
  file = BIO_new_file((name + ".key").c_str(), "w");
  PEM_write_bio_PrivateKey(file, key, nullptr, nullptr, 0, nullptr, nullptr);
  BIO_free(file);
  X509_EXTENSION_free(names);
  X509_free(certificate);
  EVP_PKEY_free(key);
}

/// Polls until the socket reports the end of a stream, and returns the reason.
std::string next_hang_up(Socket& socket) {
  std::string said;
  EXPECT_TRUE(eventually([&] {
    socket.receive({}, [](const Address&, ByteView) {});
    socket.take_hang_ups([&](const Address&, std::string_view reason) { said = reason; });
    return !said.empty();
  }));
  return said;
}

TEST(WebSocket, ClientsConnectOverIpv4AndIpv6AndAWrongPathIsReported) {
  for (const Address& address : {loopback, Address::parse("[::1]:0")}) {
    WebServer web{{.address = address}};
    Rig rig;
    rig.start({&web.websocket("/play")});
    expect_whole_session(rig, connect_websocket(url_of(web, "ws", "/play")), web.address());
    EXPECT_THAT(failure_of(rig, connect_websocket(url_of(web, "ws", "/work"))),
                testing::FieldsAre(CloseCause::carrier_lost, false, HasSubstr("cannot open the WebSocket")));
  }
}

TEST(WebSocket, OverTlsOnlyATrustedCertificateForTheRightHostIsTaken) {
  const support::TemporaryFolder folder;
  make_certificate(folder.path("ours"), "127.0.0.1");
  make_certificate(folder.path("other"), "127.0.0.2");
  const WebClientOptions trusts_ours{.authorities_file = folder.path("ours.crt")};
  const WebClientOptions trusts_other{.authorities_file = folder.path("other.crt")};
  WebServer web{{.certificate_file = folder.path("ours.crt"), .private_key_file = folder.path("ours.key")}};
  Rig rig;
  rig.start({&web.websocket("/play")});
  expect_whole_session(rig, connect_websocket(url_of(web, "wss", "/play"), trusts_ours), web.address());
  EXPECT_EQ(fetch(url_of(web, "https", "/play"), {}, trusts_ours).status, 426);
  EXPECT_THAT(failure_of(rig, connect_websocket(url_of(web, "wss", "/play"), trusts_other)).reason,
              HasSubstr("its certificate is refused"));
  EXPECT_EQ(failure_of(rig, connect_websocket(url_of(web, "ws", "/play"))).cause, CloseCause::carrier_lost);

  const WebServer misnamed{
      {.certificate_file = folder.path("other.crt"), .private_key_file = folder.path("other.key")}};
  EXPECT_THAT([&] { fetch(url_of(misnamed, "https", "/"), {}, trusts_other); },
              ThrowsMessage<Error>(HasSubstr("IP address mismatch")));
  const auto serve_with = [&](const char* key) {
    return [&folder, key] {
      WebServer{{.certificate_file = folder.path("ours.crt"), .private_key_file = folder.path(key)}};
    };
  };
  EXPECT_THAT(serve_with("other.key"), ThrowsMessage<InputError>(HasSubstr("other.key")));
  EXPECT_THAT(serve_with("absent.key"), ThrowsMessage<InputError>(HasSubstr("No such file")));
}

TEST(WebSocket, ATokenSpentOnOneTransportIsRefusedOnTheOther) {
  UdpSocket udp{loopback};
  WebServer web{{}};
  Rig rig;
  rig.start({&udp, &web.websocket("/play")});
  const auto open = [&](bool is_web) -> std::unique_ptr<Socket> {
    return is_web ? connect_websocket(url_of(web, "ws", "/play")) : std::make_unique<UdpSocket>(loopback);
  };
  for (const bool web_first : {false, true}) {
    const std::uint64_t user = web_first ? 1 : 2;
    const Bytes ticket = rig.token(rig.terms(user));
    ClientConnection& first = *rig.join(ticket, open(web_first)).client;
    ASSERT_TRUE(step_until(rig, [&] { return first.is_connected(); }));
    first.shut_down("done", rig.now);
    ASSERT_TRUE(step_until(rig, [&] { return rig.events.closes.contains(user); }));
    EXPECT_EQ(rig.events.closes[user].reason, "done");
    const ClientConnection& second = *rig.join(ticket, open(!web_first)).client;
    ASSERT_TRUE(step_until(rig, [&] { return second.is_finished(); }));
    EXPECT_THAT(second.close_status()->reason, HasSubstr("has seen the token before"));
    EXPECT_EQ(rig.events.received[user].opens, 1);
    rig.players.clear();
  }
}

TEST(WebSocket, AStalledReaderIsClosedAtItsLimitAndTheOthersMissNoTick) {
  WebServer web{{}};
  Rig rig;
  rig.start({&web.websocket("/play")});
  constexpr std::uint64_t stalled = 9;
  for (std::uint64_t user = 0; user <= stalled; ++user)
    rig.join(rig.token({Rig::protocol_id, web.address(), user, {}, 600s, 600s}),
             connect_websocket(url_of(web, "ws", "/play")));
  ASSERT_TRUE(step_until(rig, [&] { return rig.events.present.size() == 10; }));
  rig.players[stalled].is_frozen = true;

  const std::string message = noise(100'000 / 30, 1);
  std::size_t longest_queue = 0;
  for (std::size_t ticks = 1; ticks <= 330; ++ticks) {
    for (const auto& [client, user] : rig.events.present) {
      rig.server->link(client).send(LinkChannel::reliable, view(message));
      longest_queue = std::max(longest_queue, rig.server->link(client).statistics().send_queue);
    }
    rig.now += tick;
    // Time stands still, so each message must get through within its own tick.
    ASSERT_TRUE(eventually([&] {
      rig.step({});
      for (std::uint64_t user = 0; user < stalled; ++user) {
        if (rig.players[user].received.reliable.size() < ticks ||
            rig.link_to(user).statistics().send_queue != 0)
          return false;
      }
      return true;
    }));
  }
  EXPECT_THAT(longest_queue, AllOf(testing::Gt(1'000'000), testing::Le(1 << 20)));
  EXPECT_THAT(
      rig.events.closes,
      ElementsAre(testing::Pair(stalled, testing::FieldsAre(CloseCause::overflow, false,
                                                            HasSubstr("max_send_queue, which is 1048576")))));
}

TEST(ConnectionServer, ThreadsWriteToDifferentClientsAtOnceOnEveryTransport) {
  MemoryNetwork network{1};
  const auto memory = network.open();
  UdpSocket udp{loopback};
  WebServer web{{}};
  Rig rig;
  rig.options.admission.public_addresses = {udp.address(), memory->address()};
  rig.start({&udp, memory.get(), &web.websocket("/play")});
  for (std::uint64_t user = 0; user < 6; user += 3) {
    rig.join(rig.token(rig.terms(user)), std::make_unique<UdpSocket>(loopback));
    rig.join(rig.token({Rig::protocol_id, memory->address(), user + 1}), network.open());
    rig.join(rig.token(rig.terms(user + 2)), connect_websocket(url_of(web, "ws", "/play")));
  }
  ASSERT_TRUE(step_until(rig, [&] { return rig.events.present.size() == 6; }));
  const std::vector<std::string> messages(10, std::string(600, 'a') + noise(600, 1));
  const auto serve = [&](std::uint64_t half) {
    SendBatch outbox;
    for (const std::string& message : messages) {
      for (const auto& [client, user] : rig.events.present) {
        if (user / 3 != half) continue;
        rig.server->link(client).send(LinkChannel::reliable, view(message));
        rig.server->link(client).update(rig.now, ignore_outcome);
        rig.server->write(client, rig.now, outbox);
      }
      rig.server->flush(outbox, rig.now);
    }
  };
  std::thread other{serve, 0};
  serve(1);
  other.join();
  for (const Rig::Player& player : rig.players) {
    ASSERT_TRUE(step_until(rig, [&] { return player.received.reliable.size() >= messages.size(); }));
    EXPECT_TRUE(player.received.reliable == messages);
  }
}

TEST(WebSocket, AVanishedClientIsNoticedWithoutATimeout) {
  WebServer web{{}};
  Rig rig;
  rig.start({&web.websocket("/play")});
  rig.join(rig.token(rig.terms(1)), connect_websocket(url_of(web, "ws", "/play")));
  ASSERT_TRUE(step_until(rig, [&] { return rig.events.present.size() == 1; }));
  rig.players.clear();
  ASSERT_TRUE(step_until(rig, [&] { return rig.events.present.empty(); }));
  EXPECT_EQ(rig.events.closes.at(1).cause, CloseCause::carrier_lost);
}

TEST(WebSocket, EachBinaryMessageIsOneDatagramAndAReaderThatFallsBehindIsClosed) {
  WebServer web{{.max_websocket_queue = 10'000}};
  Socket& socket = web.websocket("/play");
  PlainStream stream{web};
  ASSERT_THAT(stream.upgrade(), StartsWith("HTTP/1.1 101"));
  stream.write("\x82\x84\0\0\0\0ping"s);
  Datagrams batch;
  ASSERT_TRUE(eventually([&] {
    socket.receive({}, [&](const Address& from, ByteView bytes) { batch.add(from, bytes); });
    return batch.size() == 1;
  }));
  socket.admit(batch.peer(0));
  socket.send(batch, {});
  EXPECT_EQ(stream.read("ping"), "\x82\x04ping");
  for (int count = 0; count < 10; ++count) batch.add(Address{batch.peer(0)}, view(noise(1200, 1)));
  socket.send(batch, {});
  EXPECT_THAT(next_hang_up(socket), HasSubstr("max_websocket_queue, which is 10000"));
}

TEST(WebSocket, TextAnOversizedMessageOrNoTokenEndsIt) {
  WebServer web{{}};
  Socket& socket = web.websocket("/play");
  for (const auto& [frame, reason] :
       {std::pair{"\x81\x81\0\0\0\0x"s, "text message"}, {"\x82\xfe\x04\xca\0\0\0\0"s, "limit"}}) {
    {
      PlainStream stream{web};
      stream.upgrade();
      stream.write(frame).read();
    }
    EXPECT_THAT(next_hang_up(socket), HasSubstr(reason));
  }
  WebServer short_timeout{{.idle_timeout = 100ms}};
  short_timeout.websocket("/play");
  PlainStream stream{short_timeout};
  stream.upgrade();
  EXPECT_EQ(stream.read(), "");
}

TEST(WebSocket, ConnectionsWithoutATokenMakeWayForAPlayerAndNeverEndOne) {
  WebServer web{{.idle_timeout = 10min, .max_anonymous_connections = 3}};
  Rig rig;
  rig.start({&web.websocket("/play")});
  std::deque<PlainStream> anonymous;
  for (std::uint64_t user = 1; user <= 2; ++user) {
    for (int count = 0; count < 3; ++count) {
      ASSERT_THAT(anonymous.emplace_back(web).upgrade(), StartsWith("HTTP/1.1 101"));
      anonymous.emplace_back(web).write("GET / HT");
    }
    rig.join(rig.token({Rig::protocol_id, web.address(), user, {}, 600s, 600s}),
             connect_websocket(url_of(web, "ws", "/play")));
    ASSERT_TRUE(step_until(rig, [&] { return rig.events.present.size() == user; }));
  }
  for (std::size_t index = 0; index + 2 < anonymous.size(); ++index) EXPECT_EQ(anonymous[index].read(), "");
  EXPECT_THAT(rig.events.closes, IsEmpty());
}

TEST(WebSocket, OneWithoutATokenGetsLittleRoomInEitherDirection) {
  WebServer web{{}};
  Socket& socket = web.websocket("/play");
  PlainStream stream{web};
  stream.upgrade();
  for (int count = 0; count < 100; ++count) stream.write("\x82\x84\0\0\0\0ping"s);
  ASSERT_TRUE(eventually([&] { return socket.drops()[Drop::too_many_handshakes] == 96; }));
  Datagrams batch;
  socket.receive({}, [&](const Address& from, ByteView) {
    for (int count = 0; count < 25; ++count) batch.add(from, view(noise(1200, 1)));
  });
  socket.send(batch, {});
  EXPECT_EQ(socket.drops()[Drop::too_many_handshakes], 96 + 95);
}

}  // namespace
}  // namespace shardless::transport
