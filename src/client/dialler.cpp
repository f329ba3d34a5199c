#include "client/dialler.hpp"

#include "connection/impaired_socket.hpp"
#include "connection/udp_socket.hpp"
#include "connection/web_client.hpp"

#include <fmt/core.h>

namespace shardless {
namespace {

std::uint64_t random_number() {
  std::uint64_t number = 0;
  connection::fill_randomly(std::as_writable_bytes(std::span{&number, 1}));
  return number;
}

}  // namespace

TicketSource development_tickets(const DevelopmentServer& server) {
  // A browser's numbers hold it exactly.
  const std::uint64_t user = server.user != UserId{} ? server.user.value : (random_number() >> 12U) + 1;
  return [server, user] {
    const connection::Url url = connection::Url::parse(server.url);
    const char* const secure = url.is_secure ? "s" : "";
    const connection::HttpResponse answer =
        connection::fetch(fmt::format("http{}://{}/token?user={}", secure, url.authority, user));
    if (answer.status != 200)
      throw Error(
          fmt::format("{} gives no development token: {}", url.authority, answer.body.substr(0, 200)));
    const auto token = std::as_bytes(std::span{answer.body});
    return Ticket{{token.begin(), token.end()},
                  server.websocket ? fmt::format("ws{}://{}/play", secure, url.authority) : ""};
  };
}

namespace client_side {

connection::Conditions conditions_of(const NetworkConditions& conditions) {
  if (!(std::abs(conditions.delay_ms) < 1e9 && std::abs(conditions.jitter_ms) < 1e9))
    throw InputError("a delay or jitter must be below 1e9 ms");
  const connection::Conditions converted{from_seconds(conditions.delay_ms / 1000),
                                         from_seconds(conditions.jitter_ms / 1000), conditions.loss,
                                         conditions.duplication};
  converted.check();
  return converted;
}

Dialler::Dialler(const ClientOptions& options, const Surroundings& surroundings,
                 const connection::LinkOptions& link)
    : options_(&options), surroundings_(&surroundings), link_(link) {
  conditions_of(options.conditions);
  if (!(options.patience_seconds >= 0 && options.extra_delay_seconds >= 0 &&
        std::isfinite(options.extra_delay_seconds)))
    throw UsageError("patience_seconds and extra_delay_seconds must be numbers from 0 up");
  if (!options.tickets) throw UsageError("ClientOptions::tickets is empty");
}

void Dialler::begin(Instant now) {
  attempts_ = 0;
  next_attempt_ = now;
  deadline_ = now + from_seconds(std::min(options_->patience_seconds, 1e9));
}

void Dialler::note_failure(Instant now) {
  constexpr int max_doublings = 4;
  next_attempt_ = now + (std::chrono::milliseconds{125} * (1U << std::min(attempts_++, max_doublings)));
}

std::unique_ptr<connection::Socket> Dialler::open_socket(const Ticket& ticket) const {
  std::unique_ptr<connection::Socket> socket;
  if (surroundings_->open_socket) {
    socket = surroundings_->open_socket();
  } else if (!ticket.websocket.empty()) {
    socket = connection::connect_websocket(ticket.websocket, {options_->authorities_file});
  } else {
    const connection::Address gateway = connection::ConnectToken::parse(ticket.token).terms.servers.at(0);
    const connection::Address own{gateway.is_loopback() ? gateway.host : decltype(gateway.host){}, 0,
                                  gateway.family};
    socket = std::make_unique<connection::UdpSocket>(
        own, connection::UdpOptions{.buffer_bytes = std::size_t{1} << 20U});
  }
  const NetworkConditions& path = options_->conditions;
  if (path.delay_ms + path.jitter_ms + path.loss + path.duplication == 0) return socket;
  const std::uint64_t seed =
      surroundings_->open_socket ? connection::AddressHash{}(socket->address()) : random_number();
  return std::make_unique<connection::ImpairedSocket>(std::move(socket), conditions_of(path), seed);
}

std::unique_ptr<connection::Client> Dialler::poll(Instant now, std::string& problem) {
  if (now < next_attempt_) return nullptr;
  if (!ticket_.valid())
    ticket_ = std::async(surroundings_->open_socket ? std::launch::deferred : std::launch::async,
                         options_->tickets);
  if (ticket_.wait_for(Duration{}) == std::future_status::timeout) return nullptr;
  try {
    const Ticket ticket = ticket_.get();
    return std::make_unique<connection::Client>(ticket.token, open_socket(ticket), now, link_);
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
