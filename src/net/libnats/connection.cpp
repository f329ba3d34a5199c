#include "net/libnats/connection.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <mutex>

namespace shardless::net {
namespace {

constexpr std::int64_t connect_ms = 2000;
constexpr std::int64_t request_ms = 2000;
constexpr std::int64_t write_ms = 1000;
/// A silent server is given up after three of these.
constexpr std::int64_t ping_ms = 1000;
constexpr int unanswered_pings = 2;
constexpr std::int64_t reconnect_ms = 100;
constexpr std::int64_t close_ms = 1000;
/// A subscription drops what comes past either. There is room for the full windows of several peers.
constexpr int pending_messages = 1 << 20;
constexpr int pending_bytes = 256 << 20;
constexpr std::int64_t header_room = 128;
constexpr std::int64_t least_server_payload = 1024;

using Options = Owned<natsOptions, natsOptions_Destroy>;
using Message = Owned<natsMsg, natsMsg_Destroy>;

/// Of this thread's last call, without the place in libnats's source.
std::string last_error_text(natsStatus status) {
  natsStatus last = NATS_OK;
  const char* const text = nats_GetLastError(&last);
  if (text == nullptr || last != status) return natsStatus_GetText(status);
  const char* const place_end = text[0] == '(' ? std::strstr(text, "): ") : nullptr;
  return place_end != nullptr ? place_end + 3 : text;
}

void expect_ok(natsStatus status) {
  if (status != NATS_OK) throw Error("libnats failed: " + last_error_text(status));
}

/// libnats has threads and memory for the whole process, which must go before its own exit handler runs.
struct Library {
  Library() {
    // The game may have opened it too.
    const natsStatus status = nats_Open(-1);
    if (status != NATS_ILLEGAL_STATE) expect_ok(status);
  }
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library() { nats_CloseAndWait(close_ms); }
};

void expect_readable(const std::string& file, std::string_view what) {
  std::ifstream stream{file};
  if (stream && stream.peek() != EOF) return;
  throw InputError(fmt::format("cannot use {} as the NATS {}: {}", file, what,
                               stream.eof() ? "it is empty" : std::strerror(errno)));
}

void expect_credentials(const std::string& file) {
  expect_readable(file, "credentials");
  // libnats would send the first line of any other file to the server, be it a seed or a private key.
  std::string start(std::size_t{64} << 10U, '\0');
  std::ifstream{file}.read(start.data(), std::ssize(start));
  const std::size_t seed = start.find("BEGIN USER NKEY SEED");
  if (seed == std::string::npos || start.find("BEGIN NATS USER JWT") > seed)
    throw InputError(
        fmt::format("cannot use {} as the NATS credentials: it lacks a user's JWT or seed", file));
}

void set_security(natsOptions* to, const NatsAddress& address, const NatsOptions& from) {
  if (from.certificate.empty() != from.key.empty())
    throw InputError("a NATS client certificate and its key go together, and only one is given");
  if (!from.credentials.empty()) {
    expect_credentials(from.credentials);
    expect_ok(natsOptions_SetUserCredentialsFromFiles(to, from.credentials.c_str(), nullptr));
  }
  const bool insists = std::ranges::any_of(
      address.servers, [](const std::string& server) { return server.starts_with("tls:"); });
  if (insists || !from.certificate_authority.empty() || !from.certificate.empty())
    expect_ok(natsOptions_SetSecure(to, true));
  const auto expect_loaded = [](natsStatus status) {
    if (status != NATS_OK) throw InputError("cannot set up TLS for NATS: " + last_error_text(status));
  };
  if (!from.certificate_authority.empty()) {
    expect_readable(from.certificate_authority, "certificate authority");
    expect_loaded(natsOptions_LoadCATrustedCertificates(to, from.certificate_authority.c_str()));
  }
  if (!from.certificate.empty()) {
    expect_readable(from.certificate, "certificate");
    expect_readable(from.key, "key");
    expect_loaded(natsOptions_LoadCertificatesChain(to, from.certificate.c_str(), from.key.c_str()));
  }
}

Options options_for(const NatsAddress& address, const NatsOptions& from) {
  static const Library library;
  natsOptions* to = nullptr;
  expect_ok(natsOptions_Create(&to));
  Options options{to};
  std::vector<const char*> servers;
  for (const std::string& server : address.servers) servers.push_back(server.c_str());
  expect_ok(natsOptions_SetServers(to, servers.data(), static_cast<int>(servers.size())));
  expect_ok(natsOptions_SetName(to, "shardless"));
  expect_ok(natsOptions_SetSendAsap(to, true));
  expect_ok(natsOptions_SetTimeout(to, connect_ms));
  expect_ok(natsOptions_SetWriteDeadline(to, write_ms));
  expect_ok(natsOptions_SetPingInterval(to, ping_ms));
  expect_ok(natsOptions_SetMaxPingsOut(to, unanswered_pings));
  expect_ok(natsOptions_SetMaxReconnect(to, -1));
  expect_ok(natsOptions_SetReconnectWait(to, reconnect_ms));
  expect_ok(natsOptions_SetReconnectJitter(to, reconnect_ms, reconnect_ms));
  // What waits for a new connection is stale by then. 0 would mean 8 MiB.
  expect_ok(natsOptions_SetReconnectBufSize(to, 1));
  expect_ok(natsOptions_SetFailRequestsOnDisconnect(to, true));
  // Its own handler prints each message that is dropped.
  expect_ok(
      natsOptions_SetErrorHandler(to, [](natsConnection*, natsSubscription*, natsStatus, void*) {}, nullptr));
  set_security(to, address, from);
  return options;
}

[[noreturn]] void refuse_connection(const std::string& name, natsStatus status) {
  const std::string cause = last_error_text(status);
  const std::string failure = "cannot connect to " + name;
  if (status == NATS_CONNECTION_AUTH_FAILED ||
      absl::StrContains(absl::AsciiStrToLower(cause), "authorization"))
    throw InputError(failure + ": the server refuses these credentials, or wants some");
  if (status == NATS_SECURE_CONNECTION_WANTED) throw InputError(failure + ": the server does not offer TLS");
  const bool is_about_certificate =
      absl::StrContains(cause, "cert") || absl::StrContains(cause, "unknown ca");
  if (status == NATS_SSL_ERROR || is_about_certificate)
    throw InputError(fmt::format("{}: TLS failed: {}", failure, cause));
  throw Unavailable(fmt::format("{}: {}", failure, cause));
}

class LibnatsSubscription final : public Broker::Subscription {
 public:
  LibnatsSubscription(natsConnection* connection, const std::string& subject, Broker::Handler handler,
                      std::shared_ptr<EndedSubscriptions> ended)
      : ended_(std::move(ended)) {
    listener_->handler = std::move(handler);
    // libnats may still deliver after an unsubscribe, so it has a share of its own until it says that it is
    // done.
    auto share = std::make_unique<Share>(listener_);
    natsSubscription* made = nullptr;
    expect_ok(natsConnection_Subscribe(&made, connection, subject.c_str(), deliver, share.get()));
    subscription_.reset(made);
    natsSubscription_SetOnCompleteCB(
        made, [](void* done) { delete static_cast<Share*>(done); }, share.release());
    natsSubscription_SetPendingLimits(made, pending_messages, pending_bytes);
  }

  ~LibnatsSubscription() override {
    natsSubscription_Unsubscribe(subscription_.get());
    ended_->add(std::move(subscription_));
    const std::scoped_lock lock{listener_->mutex};
    listener_->handler = nullptr;
  }

 private:
  struct Listener {
    std::mutex mutex;
    Broker::Handler handler;
  };
  using Share = std::shared_ptr<Listener>;

  static void deliver(natsConnection* /*connection*/, natsSubscription* /*subscription*/, natsMsg* received,
                      void* share) {
    const Message message{received};
    Listener& listener = **static_cast<Share*>(share);
    const std::scoped_lock lock{listener.mutex};
    if (!listener.handler) return;
    listener.handler(std::as_bytes(
        std::span{natsMsg_GetData(received), static_cast<std::size_t>(natsMsg_GetDataLength(received))}));
  }

  Share listener_ = std::make_shared<Listener>();
  std::shared_ptr<EndedSubscriptions> ended_;
  EndedSubscriptions::Subscription subscription_;
};

}  // namespace

void EndedSubscriptions::add(Subscription subscription) {
  const std::scoped_lock lock{mutex_};
  subscriptions_.push_back(std::move(subscription));
}

void EndedSubscriptions::free_after(const std::function<bool()>& flush) {
  std::vector<Subscription> earlier;
  {
    const std::scoped_lock lock{mutex_};
    earlier.swap(subscriptions_);
  }
  if (flush()) return;
  for (Subscription& subscription : earlier) add(std::move(subscription));
}

Connection::Connection(const NatsAddress& address, const NatsOptions& options, ConnectionLog log)
    : name_(address.text()), log_(std::move(log)) {
  if (address.servers.empty()) throw UsageError("a NATS address needs a server");
  const Options settings = options_for(address, options);
  natsConnection* made = nullptr;
  const natsStatus status = natsConnection_Connect(&made, settings.get());
  connection_.reset(made);
  if (status != NATS_OK) refuse_connection(name_, status);
  server_payload_ = natsConnection_GetMaxPayload(made);
  if (server_payload_ < least_server_payload) {
    throw InputError(fmt::format("{} has a max_payload of {} bytes; raise it to {} or more", name_,
                                 server_payload_.load(), least_server_payload));
  }
}

std::size_t Connection::max_payload() const {
  const std::int64_t now = natsConnection_GetMaxPayload(connection_.get());
  if (now >= least_server_payload) server_payload_ = now;
  return static_cast<std::size_t>(server_payload_ - header_room);
}

bool Connection::is_connected() {
  const bool connected = natsConnection_Status(connection_.get()) == NATS_CONN_STATUS_CONNECTED;
  if (was_connected_.exchange(connected) != connected && log_)
    log_(fmt::format("the connection to {} is {}", name_, connected ? "back" : "lost"));
  return connected;
}

void Connection::publish(const std::string& subject, std::span<const std::byte> message) {
  if (!is_connected() || message.size() > max_payload()) return;
  natsConnection_Publish(connection_.get(), subject.c_str(), message.data(),
                         static_cast<int>(message.size()));
}

std::unique_ptr<Broker::Subscription> Connection::subscribe(const std::string& subject,
                                                            Broker::Handler handler) {
  auto subscription =
      std::make_unique<LibnatsSubscription>(connection_.get(), subject, std::move(handler), ended_);
  // Once the server has it, it hears what any of that server's clients sends next.
  ended_->free_after(
      [&] { return is_connected() && natsConnection_FlushTimeout(connection_.get(), write_ms) == NATS_OK; });
  return subscription;
}

std::string Connection::request(const std::string& subject, std::span<const std::byte> message,
                                const std::optional<Header>& header) {
  // The server would close the connection for good.
  if (message.size() > max_payload())
    throw Error(fmt::format("{} takes {} bytes in a message, not {}", name_, max_payload(), message.size()));
  if (!is_connected()) fail(NATS_CONNECTION_DISCONNECTED);
  natsMsg* made = nullptr;
  expect_ok(natsMsg_Create(&made, subject.c_str(), nullptr, reinterpret_cast<const char*>(message.data()),
                           static_cast<int>(message.size())));
  const Message question{made};
  if (header) expect_ok(natsMsgHeader_Set(made, header->name, header->value.c_str()));
  natsMsg* received = nullptr;
  const natsStatus status = natsConnection_RequestMsg(&received, connection_.get(), made, request_ms);
  const Message reply{received};
  if (status != NATS_OK) fail(status);
  return {natsMsg_GetData(received), static_cast<std::size_t>(natsMsg_GetDataLength(received))};
}

void Connection::fail(natsStatus status) const {
  const char* complaint = nullptr;
  const natsStatus last = natsConnection_GetLastError(connection_.get(), &complaint);
  // libnats stops reconnecting only if a server turns it away, as when its credentials have expired.
  if (natsConnection_IsClosed(connection_.get()))
    throw Error(fmt::format("{} has closed the connection for good: {}", name_, complaint));
  if (status == NATS_NO_RESPONDERS)
    throw Unavailable(name_ + " has no JetStream, or no leader for this world's streams just now");
  if (status != NATS_TIMEOUT) throw Unavailable(fmt::format("the connection to {} is lost", name_));
  throw Unavailable(fmt::format("{} did not answer within {} ms{}", name_, request_ms,
                                last == NATS_NOT_PERMITTED ? "; it denies this user a subject" : ""));
}

}  // namespace shardless::net
