#include "transport/connection_server.hpp"

#include <shardless/core/error.hpp>

#include <fmt/core.h>

namespace shardless::transport {

using protocol::ignore_outcome;
using protocol::last_words_copies;
using protocol::max_payload;

/// Takes one `receive`'s events from netcode through the links to the handler.
class ConnectionServer::Dispatch final : public NetcodeServer::Handler, public Link::Handler {
 public:
  Dispatch(ConnectionServer& server, ConnectionServer::Handler& handler, Instant now)
      : server_(&server), handler_(&handler), now_(now) {}

  void on_connect(ClientIndex client) override {
    if (client >= server_->seats_.size()) server_->seats_.resize(client + 1);
    LinkOptions options = server_->link_options_;
    if (server_->netcode_.socket(client).reaches_browsers()) options.compresses = false;
    server_->seats_[client] = {server_->memory().make<Link>(options, now_),
                               server_->netcode_.identity(client).user, Stage::greeting};
  }

  void expect(ClientIndex client, PrefetchStep what) const override {
    server_->fetch_link(client, what);
    handler_->expect(client, what);
  }

  void on_payload(ClientIndex client, ByteView payload) override {
    client_ = client;
    server_->seats_[client].link->receive(payload, now_, *this);
  }

  void on_disconnect(ClientIndex client, const CloseStatus& ending) override {
    server_->report_end(client, server_->seats_[client].link->ending().value_or(ending), *handler_);
    server_->seats_[client] = {};
  }

  void on_open() override {
    server_->seats_[client_].stage = Stage::connected;
    handler_->on_connect(client_, server_->netcode_.identity(client_));
  }

  void on_message(LinkChannel channel, ByteView message) override {
    handler_->on_message(client_, channel, message);
  }

  bool on_state(std::uint64_t packet, ByteView section) override {
    return handler_->on_state(client_, packet, section);
  }

 private:
  ConnectionServer* server_;
  ConnectionServer::Handler* handler_;
  Instant now_;
  ClientIndex client_ = 0;
};

ConnectionServer::ConnectionServer(const ServerOptions& options, std::vector<Socket*> sockets,
                                   UnixTime started)
    : link_options_(options.link),
      netcode_(options.admission, std::move(sockets), started, std::move(options.spent_tokens_file)) {
  link_options_.check();
}

void ConnectionServer::receive(Instant now, UnixTime date, Handler& handler) {
  Dispatch dispatch{*this, handler, now};
  netcode_.update(now, date, dispatch);
  // A gateway may poll far more often than it ticks, and this visits every client.
  if (now < next_tending_) return;
  next_tending_ = now + std::chrono::milliseconds{10};
  for (ClientIndex client = 0; client < seats_.size(); ++client) {
    if (seats_[client].link) tend(client, now, handler);
  }
  flush(outbox_, now);
}

void ConnectionServer::fetch_link(ClientIndex client, PrefetchStep what) const {
  what == PrefetchStep::seat ? fetch_ahead(&seats_[client])
                             : fetch_ahead(seats_[client].link.get(), sizeof(Link));
}

void ConnectionServer::fetch(ClientIndex client, PrefetchStep what) const {
  netcode_.fetch(client, what);
  fetch_link(client, what);
}

void ConnectionServer::tend(ClientIndex client, Instant now, Handler& handler) {
  Link& link = *seats_[client].link;
  if (link.ending()) report_end(client, *link.ending(), handler);
  if (seats_[client].stage == Stage::connected) return;
  link.update(now, ignore_outcome);
  // The client speaks first.
  if (seats_[client].stage == Stage::greeting) return;
  write_packets(client, now, outbox_, no_state);
  if (link.is_finished()) drop(client, now);
}

void ConnectionServer::report_end(ClientIndex client, const CloseStatus& ending, Handler& handler) {
  ClientState& seat = seats_[client];
  if (seat.stage == Stage::connected) handler.on_disconnect(client, ending);
  if (seat.stage == Stage::greeting) handler.on_refusal(seat.user, ending);
  seat.stage = Stage::leaving;
}

void ConnectionServer::drop(ClientIndex client, Instant now) {
  flush(outbox_, now);
  netcode_.disconnect(client, now);
  seats_[client] = {};
}

Link& ConnectionServer::link(ClientIndex client) {
  if (client >= seats_.size() || seats_[client].stage != Stage::connected)
    throw UsageError(fmt::format("client {} is not connected", client));
  return *seats_[client].link;
}

void ConnectionServer::write(ClientIndex client, Instant now, SendBatch& outbox, StateWriter state) {
  // In its last moments a client is written to by `receive`, after the handler has been told.
  if (!link(client).ending()) write_packets(client, now, outbox, state);
}

void ConnectionServer::write_packets(ClientIndex client, Instant now, SendBatch& outbox, StateWriter state) {
  std::array<std::byte, max_payload> packet;
  while (const std::size_t size = seats_[client].link->write(packet, now, state))
    netcode_.send(client, {packet.data(), size}, now, outbox);
}

void ConnectionServer::shut_down(const std::string& reason, Instant now, Handler& handler) {
  for (ClientIndex client = 0; client < seats_.size(); ++client) {
    Link* const link = seats_[client].link.get();
    if (link == nullptr) continue;
    link->close(reason);
    report_end(client, *link->ending(), handler);
    std::array<std::byte, max_payload> packet;
    const std::size_t size = link->write_last_words(packet);
    for (int copy = 0; copy < last_words_copies; ++copy)
      netcode_.send(client, {packet.data(), size}, now, outbox_);
    drop(client, now);
  }
}

}  // namespace shardless::transport
