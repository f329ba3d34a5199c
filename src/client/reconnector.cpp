#include "client/reconnector.hpp"

#include "transport/memory/impaired_socket.hpp"
#include "transport/udp/udp_socket.hpp"
#include "transport/web/web_client.hpp"

#include <fmt/format.h>

namespace shardless {
namespace {

std::uint64_t random_number() {
  std::uint64_t number = 0;
  protocol::fill_randomly(std::as_writable_bytes(std::span{&number, 1}));
  return number;
}

}  // namespace

TicketSource development_tickets(const DevelopmentServer& server) {
  // A browser's numbers hold it exactly.
  const std::uint64_t user = server.user != UserId{} ? server.user.value : (random_number() >> 12U) + 1;
  return [server, user] {
    const transport::Url url = transport::Url::parse(server.url);
    const char* const secure = url.is_secure ? "s" : "";
    const transport::HttpResponse answer =
        transport::fetch(fmt::format("http{}://{}/token?user={}", secure, url.authority, user));
    if (answer.status != 200)
      throw Error(
          fmt::format("{} gives no development token: {}", url.authority, answer.body.substr(0, 200)));
    const auto token = std::as_bytes(std::span{answer.body});
    return Ticket{{token.begin(), token.end()},
                  server.websocket ? fmt::format("ws{}://{}/play", secure, url.authority) : ""};
  };
}

namespace client_side {

transport::PathConditions conditions_of(const NetworkConditions& conditions) {
  if (!(std::abs(conditions.delay_ms) < 1e9 && std::abs(conditions.jitter_ms) < 1e9))
    throw InputError("a delay or jitter must be below 1e9 ms");
  const transport::PathConditions converted{from_seconds(conditions.delay_ms / 1000),
                                            from_seconds(conditions.jitter_ms / 1000), conditions.loss,
                                            conditions.duplication};
  converted.check();
  return converted;
}

Reconnector::Reconnector(const ClientOptions& options, const ClientPlatform& platform,
                         const protocol::LinkOptions& link)
    : options_(&options), platform_(&platform), link_(link) {
  conditions_of(options.conditions);
  if (!(options.patience_seconds >= 0 && options.extra_delay_seconds >= 0 &&
        std::isfinite(options.extra_delay_seconds)))
    throw UsageError("patience_seconds and extra_delay_seconds must be numbers from 0 up");
  if (!options.tickets) throw UsageError("ClientOptions::tickets is empty");
}

void Reconnector::begin(Instant now) {
  attempts_ = 0;
  next_attempt_ = now;
  deadline_ = now + from_seconds(std::min(options_->patience_seconds, 1e9));
}

void Reconnector::note_failure(Instant now) {
  constexpr int max_doublings = 4;
  next_attempt_ = now + (std::chrono::milliseconds{125} * (1U << std::min(attempts_++, max_doublings)));
}

std::unique_ptr<transport::Socket> Reconnector::open_socket(const Ticket& ticket) const {
  std::unique_ptr<transport::Socket> socket;
  if (platform_->open_socket) {
    socket = platform_->open_socket();
  } else if (!ticket.websocket.empty()) {
    socket = transport::connect_websocket(ticket.websocket, {options_->authorities_file});
  } else {
    const protocol::Address gateway = protocol::ConnectToken::parse(ticket.token).parameters.servers.at(0);
    const protocol::Address own{gateway.is_loopback() ? gateway.host : decltype(gateway.host){}, 0,
                                gateway.family};
    socket = std::make_unique<transport::UdpSocket>(
        own, transport::UdpOptions{.buffer_bytes = std::size_t{1} << 20U, .joins_received = true});
  }
  const NetworkConditions& path = options_->conditions;
  if (path.delay_ms + path.jitter_ms + path.loss + path.duplication == 0) return socket;
  const std::uint64_t seed =
      platform_->open_socket ? protocol::AddressHash{}(socket->address()) : random_number();
  return std::make_unique<transport::ImpairedSocket>(std::move(socket), conditions_of(path), seed);
}

std::unique_ptr<transport::ClientConnection> Reconnector::poll(Instant now, std::string& problem) {
  if (now < next_attempt_) return nullptr;
  if (!ticket_.valid())
    ticket_ =
        std::async(platform_->open_socket ? std::launch::deferred : std::launch::async, options_->tickets);
  if (ticket_.wait_for(Duration{}) == std::future_status::timeout) return nullptr;
  try {
    const Ticket ticket = ticket_.get();
    return std::make_unique<transport::ClientConnection>(ticket.token, open_socket(ticket), now, link_);
  } catch (const std::exception& error) {
    problem = error.what();
  } catch (...) {
    problem = "the ticket source has thrown something that is no std::exception";
  }
  note_failure(now);
  return nullptr;
}

}  // namespace client_side
}  // namespace shardless
