#include "nats/libnats/session.hpp"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>
#include <openssl/ssl.h>

#include <cstring>
#include <fstream>
#include <utility>

namespace shardless::nats {
namespace {

constexpr std::int64_t connect_ms = 2000;
constexpr std::int64_t write_ms = 1000;
/// A silent server is given up after three of these.
constexpr std::int64_t ping_ms = 1000;
constexpr int unanswered_pings = 2;
/// A subscription drops what comes past either. There is room for the full windows of several peers.
constexpr int pending_messages = 1 << 20;
constexpr int pending_bytes = 256 << 20;

using Options = Owned<natsOptions, natsOptions_Destroy>;
using Message = Owned<natsMsg, natsMsg_Destroy>;
using SharedListener = std::shared_ptr<Listener>;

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

/// A handshake that was left behind may end while the process exits, and needs OpenSSL then. Only the
/// process's first call to OpenSSL can ask for that.
[[maybe_unused]] const int keeps_openssl_at_exit = OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);

thread_local bool is_connecting = false;

/// OpenSSL answers a connection that ends without a close with an alert. libnats's reader would write that
/// with no lock against other writers (https://github.com/nats-io/nats.c/pull/913). NATS frames its messages,
/// so one that is cut short is noticed all the same.
void adjust_tls_context(void* context, void* /*data*/, CRYPTO_EX_DATA* /*all*/, int /*index*/,
                        long /*number*/, void* /*pointer*/) {
  if (is_connecting) SSL_CTX_set_options(static_cast<SSL_CTX*>(context), SSL_OP_IGNORE_UNEXPECTED_EOF);
}

/// It is never closed. That would stop the thread that frees messages while others may still destroy some.
/// libnats's own exit handler leaves an open library alone.
void open_library() {
  // The game may have opened it too.
  const natsStatus status = nats_Open(-1);
  if (status != NATS_ILLEGAL_STATE) expect_ok(status);
  // libnats hides its contexts, but OpenSSL shows each new one to this callback.
  SSL_CTX_get_ex_new_index(0, nullptr, adjust_tls_context, nullptr, nullptr);
}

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

void set_security(natsOptions* to, const NatsEndpoint& server, const NatsOptions& from) {
  if (from.certificate.empty() != from.key.empty())
    throw InputError("a NATS client certificate and its key go together, and only one is given");
  if (!from.credentials.empty()) {
    expect_credentials(from.credentials);
    expect_ok(natsOptions_SetUserCredentialsFromFiles(to, from.credentials.c_str(), nullptr));
  }
  const NatsSecret& secret = server.secret;
  if (!secret.token.empty()) expect_ok(natsOptions_SetToken(to, secret.token.c_str()));
  if (!secret.user.empty())
    expect_ok(natsOptions_SetUserInfo(to, secret.user.c_str(), secret.password.c_str()));
  if (!server.certified_host.empty())
    expect_ok(natsOptions_SetExpectedHostname(to, server.certified_host.c_str()));
  if (server.url.starts_with("tls:") || !from.certificate_authority.empty() || !from.certificate.empty())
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

Options options_for(const NatsEndpoint& server, const NatsOptions& from) {
  static std::once_flag opening;
  std::call_once(opening, open_library);
  natsOptions* to = nullptr;
  expect_ok(natsOptions_Create(&to));
  Options options{to};
  expect_ok(natsOptions_SetURL(to, server.url.c_str()));
  expect_ok(natsOptions_SetName(to, "shardless"));
  expect_ok(natsOptions_SetSendAsap(to, true));
  expect_ok(natsOptions_SetTimeout(to, connect_ms));
  expect_ok(natsOptions_SetWriteDeadline(to, write_ms));
  expect_ok(natsOptions_SetPingInterval(to, ping_ms));
  expect_ok(natsOptions_SetMaxPingsOut(to, unanswered_pings));
  expect_ok(natsOptions_SetAllowReconnect(to, false));
  // Its own handler prints each message that is dropped.
  expect_ok(
      natsOptions_SetErrorHandler(to, [](natsConnection*, natsSubscription*, natsStatus, void*) {}, nullptr));
  set_security(to, server, from);
  return options;
}

[[noreturn]] void refuse_connection(const std::string& name, natsStatus status) {
  const std::string cause = last_error_text(status);
  const std::string failure = "cannot connect to " + name;
  if (status == NATS_CONNECTION_AUTH_FAILED ||
      absl::StrContains(absl::AsciiStrToLower(cause), "authorization"))
    throw CredentialsRefused(failure + ": the server refuses these credentials, or wants some");
  if (status == NATS_SECURE_CONNECTION_WANTED) throw InputError(failure + ": the server does not offer TLS");
  const bool is_about_certificate =
      absl::StrContains(cause, "cert") || absl::StrContains(cause, "unknown ca");
  if (status == NATS_SSL_ERROR || is_about_certificate)
    throw InputError(fmt::format("{}: TLS failed: {}", failure, cause));
  throw Unavailable(fmt::format("{}: {}", failure, cause));
}

void deliver(natsConnection* /*connection*/, natsSubscription* /*subscription*/, natsMsg* received,
             void* share) {
  const Message message{received};
  Listener& listener = **static_cast<SharedListener*>(share);
  const std::scoped_lock lock{listener.mutex};
  if (listener.handler) listener.handler(*received);
}

/// With the brackets of an IPv6 address.
std::string host_of(const std::string& url) {
  const std::size_t start = url.find("://") + 3;
  return url.substr(start, url.rfind(':') - start);
}

bool is_ip_address(std::string_view host) {
  return host.starts_with('[') || host.find_first_not_of("0123456789.") == std::string_view::npos;
}

}  // namespace

std::span<const std::byte> bytes_of(const natsMsg& message) {
  return std::as_bytes(
      std::span{natsMsg_GetData(&message), static_cast<std::size_t>(natsMsg_GetDataLength(&message))});
}

LibnatsSession::LibnatsSession(NatsEndpoint server, const NatsOptions& options, const std::string& name)
    : server_(std::move(server)) {
  is_connecting = true;
  const absl::Cleanup finish = [] { is_connecting = false; };
  const Options settings = options_for(server_, options);
  natsConnection* made = nullptr;
  const natsStatus status = natsConnection_Connect(&made, settings.get());
  connection_.reset(made);
  if (status != NATS_OK) refuse_connection(name, status);
}

// Closing waits for the reader, after which the subscriptions can go.
LibnatsSession::~LibnatsSession() { close(); }

void LibnatsSession::close() { natsConnection_Close(connection_.get()); }
bool LibnatsSession::is_open() const { return !natsConnection_IsClosed(connection_.get()); }
std::int64_t LibnatsSession::max_payload() const { return natsConnection_GetMaxPayload(connection_.get()); }

std::uint64_t LibnatsSession::messages_received() const {
  natsStatistics* made = nullptr;
  expect_ok(natsStatistics_Create(&made));
  const Owned<natsStatistics, natsStatistics_Destroy> statistics{made};
  std::uint64_t count = 0;
  natsConnection_GetStats(connection_.get(), made);
  natsStatistics_GetCounts(made, &count, nullptr, nullptr, nullptr, nullptr);
  return count;
}

bool LibnatsSession::was_denied_a_subject() const {
  const char* message = nullptr;
  return natsConnection_GetLastError(connection_.get(), &message) == NATS_NOT_PERMITTED;
}

std::vector<NatsEndpoint> LibnatsSession::other_servers() const {
  char** urls = nullptr;
  int count = 0;
  if (natsConnection_GetDiscoveredServers(connection_.get(), &urls, &count) != NATS_OK) return {};
  const std::string scheme = server_.url.substr(0, server_.url.find(':'));
  const std::string own_host = server_.certified_host.empty() ? host_of(server_.url) : server_.certified_host;
  std::vector<NatsEndpoint> servers;
  // libnats leaves them for the caller to free.
  for (char* found : std::span{urls, static_cast<std::size_t>(count)}) {
    const std::string url = scheme + std::strchr(found, ':');
    std::free(found);
    // Servers tell of each other by IP address, whereas a certificate is most often for a name.
    const bool borrows_name = is_ip_address(host_of(url)) && !is_ip_address(own_host);
    servers.push_back({url, server_.secret, borrows_name ? own_host : ""});
  }
  std::free(urls);
  return servers;
}

void LibnatsSession::publish(const std::string& subject, std::span<const std::byte> message) {
  natsConnection_Publish(connection_.get(), subject.c_str(), message.data(),
                         static_cast<int>(message.size()));
}

bool LibnatsSession::send(const NatsRequest& request, const std::string& reply_subject) {
  natsMsg* made = nullptr;
  expect_ok(natsMsg_Create(&made, request.subject.c_str(), reply_subject.c_str(), request.body.data(),
                           static_cast<int>(request.body.size())));
  const Message message{made};
  if (request.header) expect_ok(natsMsgHeader_Set(made, request.header->name, request.header->value.c_str()));
  return natsConnection_PublishMsg(connection_.get(), made) == NATS_OK;
}

void LibnatsSession::subscribe(const std::shared_ptr<Listener>& listener) {
  // libnats may still deliver after an unsubscribe, so it has a share of its own until it says that it is
  // done.
  auto share = std::make_unique<SharedListener>(listener);
  natsSubscription* made = nullptr;
  const natsStatus status =
      natsConnection_Subscribe(&made, connection_.get(), listener->subject.c_str(), deliver, share.get());
  if (status == NATS_CONNECTION_CLOSED) return;
  expect_ok(status);
  natsSubscription_SetOnCompleteCB(
      made, [](void* done) { delete static_cast<SharedListener*>(done); }, share.release());
  natsSubscription_SetPendingLimits(made, pending_messages, pending_bytes);
  const std::scoped_lock lock{mutex_};
  subscriptions_[listener.get()].reset(made);
}

void LibnatsSession::unsubscribe(const Listener& listener) {
  const std::scoped_lock lock{mutex_};
  auto entry = subscriptions_.extract(&listener);
  if (!entry) return;
  natsSubscription_Unsubscribe(entry.mapped().get());
  ended_.push_back(std::move(entry.mapped()));
}

bool LibnatsSession::flush(std::chrono::milliseconds limit) {
  std::unique_lock lock{mutex_};
  std::vector<Subscription> earlier = std::exchange(ended_, {});
  lock.unlock();
  if (natsConnection_FlushTimeout(connection_.get(), limit.count()) == NATS_OK) return true;
  lock.lock();
  std::ranges::move(earlier, std::back_inserter(ended_));
  return false;
}

}  // namespace shardless::nats
