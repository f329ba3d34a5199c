#include "transport/connection_server.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

namespace shardless::transport {

using protocol::close_packet_copies;
using protocol::ignore_outcome;
using protocol::max_payload;

/// Takes the events of one payload from its link to the handler.
class ConnectionServer::LinkDispatch final : public Link::Handler {
 public:
  LinkDispatch(ConnectionServer& server, ConnectionServer::Handler& handler, ClientIndex client,
               std::optional<std::size_t> reader)
      : server_(&server), handler_(&handler), client_(client), reader_(reader) {}

  void on_open() override {
    server_->clients_[client_].stage = Stage::connected;
    server_->is_in_transit_[client_] = false;
    handler_->on_connect(client_, server_->netcode_.identity(client_));
  }

  void on_message(LinkChannel channel, ByteView message) override {
    reader_ ? handler_->on_steady_message(*reader_, client_, channel, message)
            : handler_->on_message(client_, channel, message);
  }

  bool on_state(std::uint64_t packet, ByteView section) override {
    return handler_->on_state(client_, packet, section);
  }

 private:
  ConnectionServer* server_;
  ConnectionServer::Handler* handler_;
  ClientIndex client_;
  std::optional<std::size_t> reader_;
};

/// Takes one `receive`'s events from netcode to the links and the handler.
class ConnectionServer::Dispatch final : public NetcodeServer::Handler {
 public:
  Dispatch(ConnectionServer& server, ConnectionServer::Handler& handler, Instant now)
      : server_(&server), handler_(&handler), now_(now) {}

  void on_connect(ClientIndex client) override {
    // A twentieth more bytes cost far less than a datagram that goes through the system alone.
    constexpr std::uint8_t max_padding = 64;
    if (client >= server_->clients_.size()) {
      server_->clients_.resize(client + 1);
      server_->is_in_transit_.resize(client + 1);
    }
    const Socket& socket = server_->netcode_.socket(client);
    LinkOptions options = server_->link_options_;
    if (socket.reaches_browsers()) options.compresses = false;
    if (socket.joins_datagrams()) options.max_padding = max_padding;
    server_->clients_[client] = {server_->memory().make<Link>(options, now_),
                                 server_->netcode_.identity(client).user, Stage::handshaking};
    server_->is_in_transit_[client] = true;
    server_->clients_[client].link->flag_end_in(server_->is_in_transit_[client]);
  }

  void expect(ClientIndex client, PrefetchStep what) const override {
    server_->prefetch_link(client, what);
    handler_->expect(client, what);
  }

  bool is_steady(ClientIndex client) const override {
    return server_->clients_[client].stage == Stage::connected && handler_->is_steady(client);
  }

  void on_payload(ClientIndex client, ByteView payload, std::optional<std::size_t> reader) override {
    LinkDispatch dispatch{*server_, *handler_, client, reader};
    server_->clients_[client].link->receive(payload, now_, dispatch);
  }

  void on_readers_done() override { handler_->on_readers_done(); }

  void on_disconnect(ClientIndex client, const CloseStatus& status) override {
    server_->report_end(client, server_->clients_[client].link->close_status().value_or(status), *handler_);
    server_->clients_[client] = {};
  }

 private:
  ConnectionServer* server_;
  ConnectionServer::Handler* handler_;
  Instant now_;
};

ConnectionServer::ConnectionServer(const ServerOptions& options, std::vector<Socket*> sockets,
                                   UnixTime started)
    : link_options_(options.link),
      netcode_(options.admission, std::move(sockets), started, options.spent_tokens_file) {
  link_options_.check();
}

void ConnectionServer::receive(Instant now, UnixTime date, Handler& handler, Spread spread) {
  Dispatch dispatch{*this, handler, now};
  netcode_.update(now, date, dispatch, spread);
  // A gateway may poll far more often than it ticks, and this reads a flag of every client.
  if (now < next_update_) return;
  next_update_ = now + std::chrono::milliseconds{10};
  for (ClientIndex client = 0; const bool is_in_transit : is_in_transit_) {
    if (is_in_transit && clients_[client].link) update_client(client, now, handler);
    ++client;
  }
  flush(outbox_, now);
}

void ConnectionServer::prefetch_link(ClientIndex client, PrefetchStep what) const {
  if (what == PrefetchStep::slot) return prefetch_memory(&clients_[client]);
  if (const Link* const link = clients_[client].link.get()) link->prefetch();
  for (const void* const place : clients_[client].busy_places) prefetch_memory(place, 2 * cache_line);
}

void ConnectionServer::prefetch(ClientIndex client, PrefetchStep what) const {
  netcode_.prefetch(client, what);
  prefetch_link(client, what);
}

void ConnectionServer::update_client(ClientIndex client, Instant now, Handler& handler) {
  Link& link = *clients_[client].link;
  if (link.close_status()) report_end(client, *link.close_status(), handler);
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
  if (!link(client).has_ended()) write_packets(client, now, outbox, state);
}

void ConnectionServer::write_packets(ClientIndex client, Instant now, SendBatch& outbox, StateWriter state) {
  std::array<std::byte, max_payload> packet;
  while (const std::size_t size = clients_[client].link->write(packet, now, state))
    netcode_.send(client, {packet.data(), size}, now, outbox);
  clients_[client].busy_places = clients_[client].link->busy_places();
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
