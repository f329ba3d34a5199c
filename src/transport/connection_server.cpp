#include "transport/connection_server.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

namespace shardless::transport {

using protocol::close_packet_copies;
using protocol::ignore_outcome;
using protocol::max_payload;

/// Takes one `receive`'s events from netcode through the links to the handler.
class ConnectionServer::Dispatch final : public NetcodeServer::Handler, public Link::Handler {
 public:
  Dispatch(ConnectionServer& server, ConnectionServer::Handler& handler, Instant now)
      : server_(&server), handler_(&handler), now_(now) {}

  void on_connect(ClientIndex client) override {
    if (client >= server_->clients_.size()) server_->clients_.resize(client + 1);
    LinkOptions options = server_->link_options_;
    if (server_->netcode_.socket(client).reaches_browsers()) options.compresses = false;
    server_->clients_[client] = {server_->memory().make<Link>(options, now_),
                                 server_->netcode_.identity(client).user, Stage::handshaking};
  }

  void expect(ClientIndex client, PrefetchStep what) const override {
    server_->prefetch_link(client, what);
    handler_->expect(client, what);
  }

  void on_payload(ClientIndex client, ByteView payload) override {
    client_ = client;
    server_->clients_[client].link->receive(payload, now_, *this);
  }

  void on_disconnect(ClientIndex client, const CloseStatus& status) override {
    server_->report_end(client, server_->clients_[client].link->close_status().value_or(status), *handler_);
    server_->clients_[client] = {};
  }

  void on_open() override {
    server_->clients_[client_].stage = Stage::connected;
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
      netcode_(options.admission, std::move(sockets), started, options.spent_tokens_file) {
  link_options_.check();
}

void ConnectionServer::receive(Instant now, UnixTime date, Handler& handler) {
  Dispatch dispatch{*this, handler, now};
  netcode_.update(now, date, dispatch);
  // A gateway may poll far more often than it ticks, and this visits every client.
  if (now < next_update_) return;
  next_update_ = now + std::chrono::milliseconds{10};
  for (ClientIndex client = 0; client < clients_.size(); ++client) {
    if (clients_[client].link) update_client(client, now, handler);
  }
  flush(outbox_, now);
}

void ConnectionServer::prefetch_link(ClientIndex client, PrefetchStep what) const {
  what == PrefetchStep::slot ? prefetch_memory(&clients_[client])
                             : prefetch_memory(clients_[client].link.get(), sizeof(Link));
}

void ConnectionServer::prefetch(ClientIndex client, PrefetchStep what) const {
  netcode_.prefetch(client, what);
  prefetch_link(client, what);
}

void ConnectionServer::update_client(ClientIndex client, Instant now, Handler& handler) {
  Link& link = *clients_[client].link;
  if (link.close_status()) report_end(client, *link.close_status(), handler);
  if (clients_[client].stage == Stage::connected) return;
  link.update(now, ignore_outcome);
  // The client speaks first.
  if (clients_[client].stage == Stage::handshaking) return;
  write_packets(client, now, outbox_, no_state);
  if (link.is_finished()) drop(client, now);
}

void ConnectionServer::report_end(ClientIndex client, const CloseStatus& status, Handler& handler) {
  ClientState& entry = clients_[client];
  if (entry.stage == Stage::connected) handler.on_disconnect(client, status);
  if (entry.stage == Stage::handshaking) handler.on_refusal(entry.user, status);
  entry.stage = Stage::closing;
}

void ConnectionServer::drop(ClientIndex client, Instant now) {
  flush(outbox_, now);
  netcode_.disconnect(client, now);
  clients_[client] = {};
}

Link& ConnectionServer::link(ClientIndex client) {
  if (client >= clients_.size() || clients_[client].stage != Stage::connected)
    throw UsageError(fmt::format("client {} is not connected", client));
  return *clients_[client].link;
}

void ConnectionServer::write(ClientIndex client, Instant now, SendBatch& outbox, StateWriter state) {
  // In its last moments a client is written to by `receive`, after the handler has been told.
  if (!link(client).close_status()) write_packets(client, now, outbox, state);
}

void ConnectionServer::write_packets(ClientIndex client, Instant now, SendBatch& outbox, StateWriter state) {
  std::array<std::byte, max_payload> packet;
  while (const std::size_t size = clients_[client].link->write(packet, now, state))
    netcode_.send(client, {packet.data(), size}, now, outbox);
}

void ConnectionServer::shut_down(const std::string& reason, Instant now, Handler& handler) {
  for (ClientIndex client = 0; client < clients_.size(); ++client) {
    Link* const link = clients_[client].link.get();
    if (link == nullptr) continue;
    link->close(reason);
    report_end(client, *link->close_status(), handler);
    std::array<std::byte, max_payload> packet;
    const std::size_t size = link->write_close(packet);
    for (int copy = 0; copy < close_packet_copies; ++copy)
      netcode_.send(client, {packet.data(), size}, now, outbox_);
    drop(client, now);
  }
}

}  // namespace shardless::transport
