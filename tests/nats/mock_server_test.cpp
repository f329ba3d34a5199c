// What a real server does only under load or on a bad network.

#include "cluster/processes/certificates.hpp"
#include "nats/support.hpp"
#include "support/process_matchers.hpp"

#include <fmt/format.h>
#include <netinet/in.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <future>
#include <list>
#include <thread>

namespace shardless::test {
namespace {

/// Listens on loopback, and hands each client to `serve`. It closes no client's socket until it ends.
class MockServer {
 public:
  MockServer(int port, std::function<void(int socket)> serve) {
    const sockaddr_in address{AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}, {}};
    const int yes = 1;
    if (setsockopt(listener_.number(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
        bind(listener_.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
        listen(listener_.number(), SOMAXCONN) != 0)
      throw std::runtime_error{"cannot listen"};
    thread_ = std::jthread{[this, serve = std::move(serve)] {
      for (int client = 0; (client = accept4(listener_.number(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
        serve(clients_.emplace_back(client, "accept a client").number());
        ++served;
      }
    }};
  }
  ~MockServer() { stop_listening(); }

  void stop_listening() { shutdown(listener_.number(), SHUT_RDWR); }

  std::atomic<int> served = 0;

 private:
  Descriptor listener_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "open a socket"};
  std::list<Descriptor> clients_;
  std::jthread thread_;
};

void write_to(int socket, std::string_view text) { send(socket, text.data(), text.size(), MSG_NOSIGNAL); }

/// A mock that does no more stalls in the handshake.
void ask_for_tls(int socket) { write_to(socket, "INFO {\"max_payload\":1048576,\"tls_required\":true}\r\n"); }

/// Answers every request so, until the client hangs up.
void answer_with(int socket, const std::string& header, const std::string& body) {
  write_to(socket, "INFO {\"max_payload\":1048576,\"headers\":true,\"proto\":1}\r\n");
  std::string line;
  for (char character = 0; recv(socket, &character, 1, 0) == 1;) {
    line += character;
    if (character != '\n') continue;
    std::string verb;
    std::string subject;
    std::string inbox;
    std::istringstream{std::exchange(line, {})} >> verb >> subject >> inbox;
    if (verb == "PING") write_to(socket, "PONG\r\n");
    if (verb == "PUB")
      write_to(socket, fmt::format("HMSG {} 1 {} {}\r\n{}{}\r\n", inbox, header.size(),
                                   header.size() + body.size(), header, body));
  }
}

std::string address_at(const nats::ReservedPort& port) {
  return fmt::format("nats://127.0.0.1:{}", port.number());
}

TEST(MockNats, TooManyRequestsIsATransientFailure) {
  for (const char* body :
       {R"({"error":{"code":429,"err_code":10167,"description":"too many requests"}})", ""}) {
    const nats::ReservedPort port;
    const MockServer server{port.number(), [&](int socket) {
                              answer_with(socket, "NATS/1.0 429 Too Many Requests\r\n\r\n", body);
                            }};
    EXPECT_THAT([&] { connect_to(address_at(port))->append("s.a", {}, 0); },
                ThrowsMessage<nats::Unavailable>(HasSubstr("too many requests")));
  }
}

/// Lets the client in, and then ends its own half of the connection without closing TLS, as a crash does.
/// Returns OpenSSL's reason for the end of the other half.
int vanish_under_tls(int socket, const support::TemporaryFolder& certificates) {
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context{SSL_CTX_new(TLS_server_method()),
                                                                  SSL_CTX_free};
  SSL_CTX_use_certificate_chain_file(context.get(), certificates.path("server.pem").c_str());
  SSL_CTX_use_PrivateKey_file(context.get(), certificates.path("server.key").c_str(), SSL_FILETYPE_PEM);
  const std::unique_ptr<SSL, decltype(&SSL_free)> tls{SSL_new(context.get()), SSL_free};
  SSL_set_fd(tls.get(), socket);
  ask_for_tls(socket);
  SSL_accept(tls.get());
  std::string received;
  for (char character = 0; SSL_read(tls.get(), &character, 1) == 1;) {
    received += character;
    if (received.ends_with("PING\r\n")) SSL_write(tls.get(), "PONG\r\n", 6);
    if (received.ends_with("vanish")) {
      // The mock's own alert would raise SIGPIPE.
      SSL_set0_wbio(tls.get(), BIO_new(BIO_s_null()));
      shutdown(socket, SHUT_WR);
    }
  }
  return ERR_GET_REASON(ERR_get_error());
}

// libnats would write it on its reader's thread, while other threads write to the same TLS state.
TEST(MockNats, AServerThatVanishesUnderTlsIsSentNoAlert) {
  const support::TemporaryFolder folder;
  support::make_certificates(folder);
  const nats::ReservedPort port;
  std::promise<int> reason;
  MockServer server{port.number(), [&](int socket) { reason.set_value(vanish_under_tls(socket, folder)); }};
  const auto broker = connect_to(address_at(port), {.certificate_authority = folder.path("authority.pem")});
  server.stop_listening();
  broker->publish("vanish", {});
  EXPECT_THAT(reason.get_future().get(), testing::AnyOf(0, SSL_R_UNEXPECTED_EOF_WHILE_READING));
}

TEST(MockNatsSlowly, AStalledTlsHandshakeHeedsNatsPatienceAndSigterm) {
  const nats::ReservedPort port;
  const MockServer server{port.number(), ask_for_tls};
  support::Process short_timeout{
      {WALKERS_PROGRAM, "--cluster", address_at(port), "--ticks", "1", "--nats-patience", "1"}};
  support::Process stopped{{WALKERS_PROGRAM, "--cluster", address_at(port), "--ticks", "1"}};
  support::wait_until("both handshakes to stall", [&] { return server.served >= 2; });
  stopped.send_signal(SIGTERM);
  EXPECT_THAT(short_timeout.wait(), support::Failed("the handshake with nats://127.0.0.1"));
  EXPECT_THAT(stopped.wait(), support::Succeeded());
}

TEST(MockNatsSlowly, AHandshakeThatStallsInAReconnectHoldsUpNoCallAndIsLeftBehind) {
  RealNats nats;
  const auto broker = nats.connect();
  const std::string address = nats.servers.address();
  nats.servers.kill();
  MockServer server{std::stoi(address.substr(address.rfind(':') + 1)), ask_for_tls};
  ASSERT_TRUE(nats.eventually([&] { return server.served > 0; }));
  broker->publish("news", {});
  EXPECT_THROW(broker->has_stream("s"), nats::Unavailable);
  server.stop_listening();
  nats.servers.restart();
  EXPECT_FALSE(nats.with_retries([&] { return broker->has_stream("s"); }));
}

/// The server hangs up only after the exit handlers that connecting has registered.
[[noreturn]] void exit_while_a_handshake_ends() {
  static const nats::ReservedPort port;
  static std::optional<MockServer> server;
  std::atexit([] {
    server.reset();
    std::this_thread::sleep_for(std::chrono::milliseconds{300});
  });
  server.emplace(port.number(), ask_for_tls);
  try {
    connect_to(address_at(port));
  } catch (const nats::Unavailable& error) {
    fmt::print(stderr, "{}\n", error.what());
  }
  std::exit(0);
}

TEST(MockNatsSlowly, AHandshakeThatWasLeftBehindMayEndWhileTheProcessExits) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_while_a_handshake_ends(), testing::ExitedWithCode(0), "did not end within");
}

/// The reply is destroyed only after the exit handlers that connecting has registered, as one may be that a
/// subscription's thread still holds.
[[noreturn]] void receive_while_the_process_exits() {
  static const nats::ReservedPort port;
  static const MockServer server{port.number(),
                                 [](int socket) { answer_with(socket, "NATS/1.0\r\n\r\n", R"({"seq":7})"); }};
  static std::shared_ptr<nats::Broker> broker;
  std::atexit([] {
    fmt::print(stderr, "stored as {}\n", broker->append("s.a", {}, 0).value());
    broker.reset();
    std::this_thread::sleep_for(std::chrono::milliseconds{300});
  });
  broker = connect_to(address_at(port));
  std::exit(0);
}

// A leak changes the exit code under AddressSanitizer.
TEST(MockNats, AMessageThatComesWhileTheProcessExitsIsNotLeaked) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(receive_while_the_process_exits(), testing::ExitedWithCode(0), "stored as 7");
}

}  // namespace
}  // namespace shardless::test
