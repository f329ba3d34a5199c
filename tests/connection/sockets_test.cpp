#include "connection/impaired_socket.hpp"
#include "connection/rig.hpp"
#include "connection/udp_socket.hpp"
#include "connection/web_client.hpp"
#include "connection/web_server.hpp"
#include "support/temporary_folder.hpp"

#include <netinet/in.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <sched.h>
#include <sys/socket.h>
#include <unistd.h>

#include <thread>

namespace shardless::connection {
namespace {

using namespace std::string_literals;
using testing::StartsWith;

const Address loopback = Address::parse("127.0.0.1:0");

[[nodiscard]] bool eventually(FunctionRef<bool()> holds) {
  const auto deadline = std::chrono::steady_clock::now() + 2min;
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(200us);
  }
  return true;
}

/// The rig's time passes no faster than the machine's, so a slow thread is not taken for a dead peer.
[[nodiscard]] bool step_until(Rig& rig, FunctionRef<bool()> holds) {
  return eventually([&] {
    rig.step(200us);
    return holds();
  });
}

/// Connects, exchanges large messages both ways, and is dismissed.
void expect_whole_visit(Rig& rig, std::unique_ptr<Socket> socket, const Address& server) {
  const std::uint64_t user = rig.players.size();
  const Rig::Player& player =
      rig.join(rig.token({Rig::protocol_id, server, user, {}, 600s, 600s}), std::move(socket));
  const std::vector<std::string> messages{noise(20'000, 1), "small"};
  for (const std::string& message : messages) player.client->link().send(Channel::reliable, view(message));
  ASSERT_TRUE(step_until(
      rig, [&] { return rig.guests.heard[user].reliable.size() == 2 || player.client->ending(); }));
  ASSERT_EQ(player.client->ending(), nullptr) << player.client->ending()->reason;
  for (const std::string& message : messages) rig.link_to(user).send(Channel::reliable, view(message));
  ASSERT_TRUE(step_until(rig, [&] { return player.heard.reliable.size() == 2; }));
  rig.link_to(user).close("goodbye");
  ASSERT_TRUE(step_until(rig, [&] { return player.client->is_finished(); }));
  EXPECT_TRUE(rig.guests.heard[user].reliable == messages);
  EXPECT_TRUE(player.heard.reliable == messages);
  EXPECT_THAT(*player.client->ending(), testing::FieldsAre(Cause::closed, true, "goodbye"));
}

Ending failure_of(Rig& rig, std::unique_ptr<Socket> socket) {
  const Client& client = *rig.join(rig.token(rig.terms(99)), std::move(socket)).client;
  return step_until(rig, [&] { return client.is_finished(); }) ? *client.ending() : Ending{};
}

std::string url_of(const WebServer& web, const std::string& scheme, const std::string& path) {
  return scheme + "://" + web.address().text() + path;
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

/// A TCP connection that says exactly what it is given.
class PlainStream {
 public:
  explicit PlainStream(const WebServer& web) : handle_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const timeval patience{120, 0};
    setsockopt(handle_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    const sockaddr_in server{AF_INET, htons(web.address().port), {htonl(INADDR_LOOPBACK)}, {}};
    EXPECT_EQ(connect(handle_, reinterpret_cast<const sockaddr*>(&server), sizeof server), 0);
  }
  PlainStream(const PlainStream&) = delete;
  PlainStream& operator=(const PlainStream&) = delete;
  ~PlainStream() { close(handle_); }

  PlainStream& say(const std::string& text) {
    send(handle_, text.data(), text.size(), MSG_NOSIGNAL);
    return *this;
  }

  /// Up to and with `end`, or else until the server closes.
  std::string hear(std::string_view end = {}) const {
    std::string text;
    for (char letter = 0; end.empty() || !text.ends_with(end); text += letter) {
      const auto size = recv(handle_, &letter, 1, 0);
      EXPECT_FALSE(size < 0 && errno == EAGAIN) << "the server neither spoke nor closed";
      if (size <= 0) break;
    }
    return text;
  }

  std::string upgrade() {
    return say("GET /play HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
               "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n")
        .hear("\r\n\r\n");
  }

 private:
  int handle_;
};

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

TEST(Address, ItsTextReadsBackAndAnythingElseIsRefused) {
  for (const char* const text : {"127.0.0.1:4000", "[::1]:65535", "[2001:db8::7]:0"})
    EXPECT_EQ(Address::parse(text).text(), text);
  EXPECT_EQ(Address::parse("[::ffff:10.0.0.1]:1"), Address::parse("10.0.0.1:1"));
  for (const char* const text :
       {"", "127.0.0.1", "::1:80", "[1.2.3.4]:80", "1.2.3.4:65536", "localhost:80", "[fe80::1%1]:80"})
    EXPECT_THAT([&] { Address::parse(text); }, ThrowsMessage<InputError>(HasSubstr("address"))) << text;
}

TEST(Udp, ClientsVisitOverIpv4AndIpv6) {
  UdpSocket v4{loopback};
  UdpSocket v6{Address::parse("[::1]:0")};
  Rig rig;
  rig.options.admission.public_addresses = {v4.address(), v6.address()};
  rig.start({&v4, &v6});
  expect_whole_visit(rig, std::make_unique<UdpSocket>(loopback), v4.address());
  expect_whole_visit(rig, std::make_unique<UdpSocket>(Address::parse("[::1]:0")), v6.address());
}

TEST(Udp, AnImpairedSocketDelaysAndLosesButTheVisitSucceeds) {
  UdpSocket door{loopback};
  Rig rig;
  rig.start({&door});
  const Conditions conditions{.delay = 20ms, .loss = 0.1, .duplication = 0.2};
  expect_whole_visit(rig,
                     std::make_unique<ImpairedSocket>(std::make_unique<UdpSocket>(loopback), conditions, 1),
                     door.address());
  EXPECT_GT(rig.players[0].client->link().statistics().round_trip, 35ms);
  EXPECT_GT(rig.server->drops()[Drop::replayed_packet], 0);
}

TEST(Udp, ABatchArrivesInOrderPastADatagramThatCannotBeSent) {
  UdpSocket from{loopback};
  UdpSocket to{loopback};
  Datagrams batch;
  std::vector<std::string> sent;
  for (std::size_t size = 1; size <= 150; ++size) {
    batch.add(to.address(), view(sent.emplace_back(noise(size == 150 ? max_datagram : size, size))));
    if (size == 70) batch.add(Address::parse("::1", to.address().port), view("of another family"));
  }
  from.send(batch, {});
  std::vector<std::string> arrived;
  ASSERT_TRUE(eventually([&] {
    to.receive({}, [&](const Address& peer, ByteView bytes) {
      arrived.push_back(peer == from.address() ? text_of(bytes) : "");
    });
    return arrived.size() >= sent.size();
  }));
  EXPECT_TRUE(arrived == sent);
  EXPECT_EQ(from.drops()[Drop::send_failed], 1);
  EXPECT_THAT([&] { UdpSocket{to.address()}; },
              ThrowsMessage<Error>(AllOf(HasSubstr(to.address().text()), HasSubstr("in use"))));
}

TEST(Udp, AServerOnAllAddressesAnswersEachClientFromTheOneThatItWroteTo) {
  for (const char* const all : {"0.0.0.0", "::"}) {
    UdpSocket door{Address::parse(all, 0)};
    Rig rig;
    for (const char* const host : {"127.0.0.2", "127.0.0.3", "127.0.0.1", "::1"}) {
      const Address address = Address::parse(host, door.address().port);
      if (address.family <= door.address().family) rig.options.admission.public_addresses.push_back(address);
    }
    rig.start({&door});
    for (const Address& address : rig.options.admission.public_addresses) {
      expect_whole_visit(rig, std::make_unique<UdpSocket>(Address{.family = address.family}), address);
      EXPECT_EQ(rig.players.back().client->drops()[Drop::unknown_peer], 0);
    }
  }
}

TEST(Udp, SocketsShareAPortToMakeUpForASmallBufferAndOverflowsAreCounted) {
  constexpr std::size_t senders = 100;
  const auto arrivals_at = [](UdpSocket& door) {
    Datagrams batch;
    batch.add(door.address(), view("hello"));
    for (std::size_t count = 0; count < senders; ++count) UdpSocket{loopback}.send(batch, {});
    std::size_t arrived = 0;
    EXPECT_TRUE(eventually([&] {
      door.receive({}, [&](const Address&, ByteView) { ++arrived; });
      return arrived + door.drops()[Drop::receive_buffer_full] == senders;
    }));
    return arrived;
  };
  UdpSocket alone{loopback, {.buffer_bytes = 16'000}};
  EXPECT_LT(arrivals_at(alone), senders);
  UdpSocket shared{loopback, {.buffer_bytes = 16'000, .least_receive_bytes = 500'000}};
  EXPECT_EQ(arrivals_at(shared), senders);
  EXPECT_THAT([&] { UdpSocket(shared.address(), {.least_receive_bytes = 1U << 30U}); },
              ThrowsMessage<Error>(HasSubstr("in use")));
}

/// Runs it in a network namespace whose loopback has this rate. Returns whether the system allows that.
bool on_link_of(const std::string& rate, FunctionRef<void()> body) {
  bool is_allowed = false;
  std::thread{[&] {
    const std::string setup =
        "PATH=$PATH:/usr/sbin; ip link set lo up && tc qdisc add dev lo root tbf burst 4k limit 10m rate " +
        rate;
    is_allowed = unshare(CLONE_NEWNET) == 0 && std::system(setup.c_str()) == 0;
    if (is_allowed) body();
  }}.join();
  return is_allowed;
}

/// Sends numbered datagrams in a few bursts that the send buffer cannot hold, and returns how many arrive.
std::size_t arrivals_of_bursts(std::size_t datagrams, std::size_t max_queued_bytes, Duration longest_wait) {
  UdpSocket from{
      loopback, {.buffer_bytes = 30'000, .max_queued_bytes = max_queued_bytes, .longest_wait = longest_wait}};
  UdpSocket to{loopback};
  Datagrams batch;
  for (std::size_t number = 1; number <= datagrams; ++number) {
    batch.add(to.address(), view(std::to_string(number) + std::string(200, ' ')));
    if (number % 50 != 0) continue;
    from.send(batch, {});
    batch.clear();
  }
  std::vector<int> numbers;
  EXPECT_TRUE(eventually([&] {
    to.receive({}, [&](const Address&, ByteView bytes) { numbers.push_back(std::stoi(text_of(bytes))); });
    return numbers.size() + from.drops()[Drop::send_buffer_full] == datagrams;
  }));
  return numbers.size();
}

TEST(Udp, ABurstThatTheSendBufferCannotHoldIsQueuedAndWhatTheLinkCannotCarryIsCounted) {
  const bool has_run = on_link_of("100kbit", [] {
    EXPECT_LT(arrivals_of_bursts(200, 0, 10min), 200);
    EXPECT_LT(arrivals_of_bursts(200, 1U << 20U, 50ms), 200);
  });
  if (!has_run) GTEST_SKIP() << "it needs ip, tc and the right to make a network namespace";
  on_link_of("20mbit", [] { EXPECT_EQ(arrivals_of_bursts(200, 1U << 20U, 10min), 200); });
}

TEST(WebSocket, ClientsVisitOverIpv4AndIpv6AndAWrongPathIsReported) {
  for (const Address& address : {loopback, Address::parse("[::1]:0")}) {
    WebServer web{{.address = address}};
    Rig rig;
    rig.start({&web.websocket("/play")});
    expect_whole_visit(rig, connect_websocket(url_of(web, "ws", "/play")), web.address());
    EXPECT_THAT(failure_of(rig, connect_websocket(url_of(web, "ws", "/work"))),
                testing::FieldsAre(Cause::carrier_lost, false, HasSubstr("cannot open the WebSocket")));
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
  expect_whole_visit(rig, connect_websocket(url_of(web, "wss", "/play"), trusts_ours), web.address());
  EXPECT_EQ(fetch(url_of(web, "https", "/play"), {}, trusts_ours).status, 426);
  EXPECT_THAT(failure_of(rig, connect_websocket(url_of(web, "wss", "/play"), trusts_other)).reason,
              HasSubstr("its certificate is refused"));
  EXPECT_EQ(failure_of(rig, connect_websocket(url_of(web, "ws", "/play"))).cause, Cause::carrier_lost);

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

TEST(WebSocket, ATokenSpentOnOneCarrierIsRefusedOnTheOther) {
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
    Client& first = *rig.join(ticket, open(web_first)).client;
    ASSERT_TRUE(step_until(rig, [&] { return first.is_connected(); }));
    first.shut_down("done", rig.now);
    ASSERT_TRUE(step_until(rig, [&] { return rig.guests.endings.contains(user); }));
    EXPECT_EQ(rig.guests.endings[user].reason, "done");
    const Client& second = *rig.join(ticket, open(!web_first)).client;
    ASSERT_TRUE(step_until(rig, [&] { return second.is_finished(); }));
    EXPECT_THAT(second.ending()->reason, HasSubstr("has seen the token before"));
    EXPECT_EQ(rig.guests.heard[user].opens, 1);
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
  ASSERT_TRUE(step_until(rig, [&] { return rig.guests.present.size() == 10; }));
  rig.players[stalled].is_frozen = true;

  const std::string message = noise(100'000 / 30, 1);
  std::size_t longest_queue = 0;
  for (std::size_t ticks = 1; ticks <= 330; ++ticks) {
    for (const auto& [client, user] : rig.guests.present) {
      rig.server->link(client).send(Channel::reliable, view(message));
      longest_queue = std::max(longest_queue, rig.server->link(client).statistics().send_queue);
    }
    rig.now += tick;
    // Time stands still, so each message must get through within its own tick.
    ASSERT_TRUE(eventually([&] {
      rig.step({});
      for (std::uint64_t user = 0; user < stalled; ++user) {
        if (rig.players[user].heard.reliable.size() < ticks || rig.link_to(user).statistics().send_queue != 0)
          return false;
      }
      return true;
    }));
  }
  EXPECT_THAT(longest_queue, AllOf(testing::Gt(1'000'000), testing::Le(1 << 20)));
  EXPECT_THAT(
      rig.guests.endings,
      ElementsAre(testing::Pair(stalled, testing::FieldsAre(Cause::overflow, false,
                                                            HasSubstr("max_send_queue, which is 1048576")))));
}

TEST(Server, ThreadsWriteToDifferentClientsAtOnceOnEveryCarrier) {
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
  ASSERT_TRUE(step_until(rig, [&] { return rig.guests.present.size() == 6; }));
  const std::vector<std::string> messages(10, std::string(600, 'a') + noise(600, 1));
  const auto serve = [&](std::uint64_t half) {
    Outbox outbox;
    for (const std::string& message : messages) {
      for (const auto& [client, user] : rig.guests.present) {
        if (user / 3 != half) continue;
        rig.server->link(client).send(Channel::reliable, view(message));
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
    ASSERT_TRUE(step_until(rig, [&] { return player.heard.reliable.size() >= messages.size(); }));
    EXPECT_TRUE(player.heard.reliable == messages);
  }
}

TEST(WebSocket, AVanishedClientIsNoticedWithoutATimeout) {
  WebServer web{{}};
  Rig rig;
  rig.start({&web.websocket("/play")});
  rig.join(rig.token(rig.terms(1)), connect_websocket(url_of(web, "ws", "/play")));
  ASSERT_TRUE(step_until(rig, [&] { return rig.guests.present.size() == 1; }));
  rig.players.clear();
  ASSERT_TRUE(step_until(rig, [&] { return rig.guests.present.empty(); }));
  EXPECT_EQ(rig.guests.endings.at(1).cause, Cause::carrier_lost);
}

TEST(WebSocket, EachBinaryMessageIsOneDatagramAndAReaderThatFallsBehindIsClosed) {
  WebServer web{{.max_websocket_queue = 10'000}};
  Socket& socket = web.websocket("/play");
  PlainStream stream{web};
  ASSERT_THAT(stream.upgrade(), StartsWith("HTTP/1.1 101"));
  stream.say("\x82\x84\0\0\0\0ping"s);
  Datagrams batch;
  ASSERT_TRUE(eventually([&] {
    socket.receive({}, [&](const Address& from, ByteView bytes) { batch.add(from, bytes); });
    return batch.size() == 1;
  }));
  socket.admit(batch.peer(0));
  socket.send(batch, {});
  EXPECT_EQ(stream.hear("ping"), "\x82\x04ping");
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
      stream.say(frame).hear();
    }
    EXPECT_THAT(next_hang_up(socket), HasSubstr(reason));
  }
  WebServer impatient{{.idle_timeout = 100ms}};
  impatient.websocket("/play");
  PlainStream stream{impatient};
  stream.upgrade();
  EXPECT_EQ(stream.hear(), "");
}

TEST(Http, AnAnswerMayComeFromAnotherThreadOrNeverOrAfterTheServerHasGone) {
  Respond kept;
  std::optional<std::jthread> helper;
  {
    WebServer web{{}};
    web.route_slowly("GET", "/soon", [&](const HttpRequest&, const Respond& respond) {
      helper.emplace([respond] {
        respond({200, "first"});
        respond({200, "second"});
      });
      return Fallback{1min, {503, "late"}};
    });
    web.route_slowly("GET", "/never", [&](const HttpRequest&, Respond respond) {
      kept = std::move(respond);
      return Fallback{10ms, {503, "late"}};
    });
    EXPECT_EQ(fetch(url_of(web, "http", "/soon")).body, "first");
    EXPECT_EQ(fetch(url_of(web, "http", "/never")).body, "late");
  }
  kept({200, "to nobody"});
}

TEST(Http, RequestsReachTheirRoutesDecoded) {
  WebServer web{{}};
  web.route("POST", "/echo", [](const HttpRequest& request) {
    return HttpResponse{201, request.query.at("a b") + request.body + std::string{request.header("x-name")}};
  });
  web.route("GET", "/files/*", [](const HttpRequest& request) { return HttpResponse{200, request.path}; });
  web.route("GET", "/files/deep/*", [](const HttpRequest&) { return HttpResponse{200, "deep"}; });
  web.route("GET", "/picky", [](const HttpRequest&) -> HttpResponse { throw InputError("no such user"); });
  web.route("GET", "/broken", [](const HttpRequest&) -> HttpResponse { throw Error("a secret"); });
  web.route("GET", "/redirect", [](const HttpRequest& request) {
    return HttpResponse{.status = 302, .headers = {{"location", request.query.at("to")}}};
  });
  const auto answer = [&](const std::string& path, const HttpRequest& request = {}) {
    const HttpResponse response = fetch(url_of(web, "http", path), request);
    return std::to_string(response.status) + ' ' + response.body;
  };
  EXPECT_EQ(answer("/echo?a+b=%31", {.method = "POST", .headers = {{"X-Name", "3"}}, .body = "2"}),
            "201 123");
  EXPECT_EQ(answer("/files/a%20b+c"), "200 /files/a b+c");
  EXPECT_EQ(answer("/files/deep/x"), "200 deep");
  EXPECT_EQ(answer("/files/x", {.method = "HEAD"}), "200 ");
  EXPECT_EQ(answer("/echo"), "405 this path takes only POST\n");
  EXPECT_THAT(answer("/nothing"), StartsWith("404"));
  EXPECT_EQ(answer("/picky"), "400 no such user\n");
  EXPECT_EQ(answer("/broken"), "500 the server failed to answer\n");
  EXPECT_EQ(answer("/redirect?to=here"), "302 ");
  EXPECT_THAT(answer("/redirect?to=here%0d%0aset-cookie:x"), StartsWith("500"));
  for (const char* const path : {"/files/../x", "/files/%2e%2e", "/files/a%5cb", "/files/%00", "/files/%4"})
    EXPECT_THAT(answer(path), StartsWith("400")) << path;
  PlainStream stream{web};
  stream.say("GET /files/1 HTTP/1.1\r\n\r\nGET /files/2 HTTP/1.1\r\nConnection: close\r\n\r\n");
  EXPECT_THAT(stream.hear(), AllOf(HasSubstr("/files/1"), testing::EndsWith("/files/2")));
}

TEST(Http, ARequestPastALimitIsRefusedWithTheSettingsName) {
  WebServer web{{.max_header_bytes = 1000, .max_body_bytes = 100}};
  web.route("POST", "/", [](const HttpRequest& request) { return HttpResponse{200, request.body}; });
  const auto answer = [&](const std::string& rest) {
    return PlainStream{web}.say("POST / HTTP/1.1\r\nConnection: close\r\n" + rest).hear();
  };
  const auto too_large = AllOf(StartsWith("HTTP/1.1 413"), HasSubstr("max_body_bytes, which is 100"));
  const auto too_long = AllOf(StartsWith("HTTP/1.1 431"), HasSubstr("max_header_bytes, which is 1000"));
  EXPECT_THAT(answer("Content-Length: 100\r\n\r\n" + std::string(100, 'x')), StartsWith("HTTP/1.1 200"));
  EXPECT_THAT(answer("Content-Length: 101\r\n\r\n" + std::string(101, 'x')), too_large);
  EXPECT_THAT(answer("Content-Length: 99999999999\r\n\r\n"), too_large);
  EXPECT_THAT(answer("Transfer-Encoding: chunked\r\n\r\n65\r\n" + std::string(101, 'x') + "\r\n0\r\n\r\n"),
              too_large);
  EXPECT_THAT(answer("X: " + std::string(1000, 'x') + "\r\n\r\n"), too_long);
  std::string many;
  for (int count = 0; count < 1000; ++count) many += "X: y\r\n";
  EXPECT_THAT(answer(many + "\r\n"), too_long);
  EXPECT_THAT(answer("no colon\r\n\r\n"), StartsWith("HTTP/1.1 400"));
  EXPECT_THAT(
      [&] {
        fetch(url_of(web, "http", "/"), {.method = "POST", .body = "eleven long"}, {.max_body_bytes = 10});
      },
      ThrowsMessage<Error>(HasSubstr("max_body_bytes, which is 10")));
}

TEST(Http, ConnectionsAreLimitedAndASlowOneIsClosed) {
  const WebServer small{{.max_connections = 1}};
  const std::string request = "GET / HTTP/1.1\r\n\r\n";
  {
    PlainStream first{small};
    EXPECT_EQ(first.say(request).hear("404"), "HTTP/1.1 404");
    EXPECT_EQ(PlainStream{small}.say(request).hear("404"), "");
  }
  EXPECT_TRUE(eventually([&] { return !PlainStream{small}.say(request).hear("404").empty(); }));
  const WebServer impatient{{.idle_timeout = 50ms}};
  EXPECT_EQ(PlainStream{impatient}.say("GET / HT").hear(), "");
  EXPECT_THAT([&] { WebServer{{.address = small.address()}}; }, ThrowsMessage<Error>(HasSubstr("in use")));
}

TEST(Http, ALargeBodyThatNoRouteTakesIsNotWaitedFor) {
  WebServer web{{}};
  web.route("GET", "/*", [](const HttpRequest&) { return HttpResponse{200, "page"}; });
  for (const auto& [line, status] : {std::pair{"POST /x", "405"}, {"GET /x", "200"}, {"POST /../x", "400"}}) {
    for (const char* const size : {"Content-Length: 1000000", "Transfer-Encoding: chunked"}) {
      EXPECT_THAT(PlainStream{web}.say(line + " HTTP/1.1\r\n"s + size + "\r\n\r\n").hear(),
                  StartsWith("HTTP/1.1 "s + status));
    }
  }
}

TEST(Http, UnfinishedBodiesAreLimitedInAllAndSmallOnesStillPass) {
  WebServer web{{.max_all_request_bytes = 50'000}};
  web.route("POST", "/", [](const HttpRequest&) { return HttpResponse{}; });
  const auto post = [&](std::size_t size) {
    return fetch(url_of(web, "http", "/"), {.method = "POST", .body = std::string(size, 'x')});
  };
  {
    // The server has read the second header by the time that it serves another connection.
    PlainStream unfinished{web};
    unfinished.say("GET / HTTP/1.1\r\n\r\nPOST / HTTP/1.1\r\nContent-Length: 40000\r\n\r\nx").hear("POST\n");
    EXPECT_EQ(post(100).status, 200);
    EXPECT_THAT(post(20'000).body, HasSubstr("max_all_request_bytes, which is 50000"));
  }
  EXPECT_TRUE(eventually([&] { return post(50'000).status == 200; }));
}

TEST(Http, UnreadResponsesAreLimitedInAllAndEqualOnesCountOnce) {
  WebServer web{{.max_all_response_bytes = 30'000'000}};
  web.route("GET", "/*", [](const HttpRequest& request) {
    return HttpResponse{200, std::string(20'000'000, request.path[1])};
  });
  const auto head_of = [](PlainStream& stream, const std::string& path) {
    return stream.say("GET " + path + " HTTP/1.1\r\n\r\n").hear("\r\n\r\n");
  };
  {
    std::deque<PlainStream> stalled;
    for (int count = 0; count < 3; ++count)
      EXPECT_THAT(head_of(stalled.emplace_back(web), "/a"), StartsWith("HTTP/1.1 200"));
    EXPECT_THAT(fetch(url_of(web, "http", "/b")).body,
                HasSubstr("max_all_response_bytes, which is 30000000"));
  }
  EXPECT_TRUE(eventually([&] {
    PlainStream stream{web};
    return head_of(stream, "/b").starts_with("HTTP/1.1 200");
  }));
}

TEST(Http, ARushOfSlowRequestsLeavesWebSocketsTheirTurns) {
  constexpr int rush = 20;
  const std::string request = "GET /slow HTTP/1.1\r\n\r\n";
  std::deque<PlainStream> streams;
  std::atomic<int> handled = 0;
  std::atomic<int> handled_before_ping = rush;
  WebServer web{{.idle_timeout = 10min}};
  Socket& socket = web.websocket("/play");
  PlainStream player{web};
  player.upgrade();
  for (int count = 0; count < rush; ++count) streams.emplace_back(web).say(request).hear("path\n");
  // It acts for the peers, so that all requests are there before the player's message.
  web.route("GET", "/slow", [&](const HttpRequest&) {
    for (std::size_t index = 1; handled == 0 && index < rush; ++index) streams[index].say(request);
    if (handled == 1) player.say("\x82\x84\0\0\0\0ping"s);
    socket.receive({}, [&](const Address&, ByteView) { handled_before_ping = handled.load(); });
    std::this_thread::sleep_for(10ms);
    ++handled;
    return HttpResponse{};
  });
  streams[0].say(request);
  ASSERT_TRUE(eventually([&] { return handled == rush; }));
  EXPECT_LT(handled_before_ping, rush / 2);
}

TEST(Http, AHeaderOfManySmallFieldsIsRefused) {
  const WebServer web{{}};
  std::string request = "GET / HTTP/1.1\r\n";
  for (int count = 0; count < 101; ++count) request += "a:\r\n";
  EXPECT_THAT(PlainStream{web}.say(request + "\r\n").hear(), HasSubstr("max_header_fields, which is 100"));
}

TEST(WebSocket, ConnectionsWithoutATokenMakeWayForAPlayerAndNeverEndOne) {
  WebServer web{{.idle_timeout = 10min, .max_anonymous_connections = 3}};
  Rig rig;
  rig.start({&web.websocket("/play")});
  std::deque<PlainStream> strangers;
  for (std::uint64_t user = 1; user <= 2; ++user) {
    for (int count = 0; count < 3; ++count) {
      ASSERT_THAT(strangers.emplace_back(web).upgrade(), StartsWith("HTTP/1.1 101"));
      strangers.emplace_back(web).say("GET / HT");
    }
    rig.join(rig.token({Rig::protocol_id, web.address(), user, {}, 600s, 600s}),
             connect_websocket(url_of(web, "ws", "/play")));
    ASSERT_TRUE(step_until(rig, [&] { return rig.guests.present.size() == user; }));
  }
  for (std::size_t index = 0; index + 2 < strangers.size(); ++index) EXPECT_EQ(strangers[index].hear(), "");
  EXPECT_THAT(rig.guests.endings, IsEmpty());
}

TEST(WebSocket, OneWithoutATokenGetsLittleRoomInEitherDirection) {
  WebServer web{{}};
  Socket& socket = web.websocket("/play");
  PlainStream stream{web};
  stream.upgrade();
  for (int count = 0; count < 100; ++count) stream.say("\x82\x84\0\0\0\0ping"s);
  ASSERT_TRUE(eventually([&] { return socket.drops()[Drop::too_many_handshakes] == 96; }));
  Datagrams batch;
  socket.receive({}, [&](const Address& from, ByteView) {
    for (int count = 0; count < 25; ++count) batch.add(from, view(noise(1200, 1)));
  });
  socket.send(batch, {});
  EXPECT_EQ(socket.drops()[Drop::too_many_handshakes], 96 + 95);
}

TEST(Http, ARequestIsLocalOnlyIfItsPeerHostAndOriginAllAre) {
  const auto is_local = [](const HttpHeaders& headers, const char* peer = "127.0.0.1:1") {
    return is_local_request({.headers = headers, .peer = Address::parse(peer)});
  };
  for (const std::string host : {"localhost", "localhost:80", "127.0.0.1:8080", "[::1]:8080", "[::1]"}) {
    EXPECT_TRUE(is_local({{"host", host}}, "[::1]:1")) << host;
    EXPECT_TRUE(is_local({{"host", host}, {"origin", "http://" + host}})) << host;
    EXPECT_FALSE(is_local({{"host", host}}, "10.0.0.1:1")) << host;
  }
  for (const std::string host :
       {"", "game.example", "localhost.example", "127.0.0.1.example", "localhost@game.example",
        "game.example@localhost", "0.0.0.0", "localhost, game.example"}) {
    EXPECT_FALSE(is_local({{"host", host}})) << host;
    EXPECT_FALSE(is_local({{"host", "localhost"}, {"origin", "https://" + host}})) << host;
  }
  EXPECT_FALSE(is_local({{"host", "localhost"}, {"origin", "null"}}));
  EXPECT_FALSE(is_local({{"host", "localhost"}, {"x-forwarded-for", "10.0.0.1"}}));
}

TEST(Http, UrlsAreSplitOrRefused) {
  EXPECT_THAT(Url::parse("wss://game.example?a#b"),
              testing::FieldsAre(true, "game.example", "game.example", 443, "/?a"));
  EXPECT_THAT(Url::parse("ws://[::1]:81/play"), testing::FieldsAre(false, "[::1]:81", "::1", 81, "/play"));
  for (const char* const url :
       {"ftp://a/", "ws:a", "ws://", "ws://a:70000", "ws://me@a/", "ws://::1/", "ws://a/b c"})
    EXPECT_THAT([&] { Url::parse(url); }, ThrowsMessage<InputError>(HasSubstr("URL"))) << url;
}

}  // namespace
}  // namespace shardless::connection
