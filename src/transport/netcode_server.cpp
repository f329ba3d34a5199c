#include "transport/netcode_server.hpp"

#include <shardless/core/error.hpp>

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>

namespace shardless::transport {

using protocol::Address;
using protocol::CloseCause;
using protocol::disconnect_copies;
using protocol::Drop;
using protocol::max_datagram;
using protocol::netcode_interval;
using protocol::PacketType;

NetcodeServer::NetcodeServer(AdmissionOptions options, std::vector<Socket*> sockets, UnixTime started,
                             std::string spent_tokens_file)
    : spent_tokens_(std::move(spent_tokens_file), options.max_remembered_tokens),
      handshake_(std::move(options), started, spent_tokens_, drops_, warnings_),
      sockets_(std::move(sockets)) {
  for (std::uint32_t socket = 0; socket < sockets_.size(); ++socket) {
    for (std::size_t part = 0; part < sockets_[socket]->parts(); ++part)
      readers_.push_back({static_cast<std::uint32_t>(readers_.size()), socket, part});
  }
}

void NetcodeServer::update(Instant now, UnixTime date, Handler& handler, Spread spread) {
  handshake_.set_time(now, date);
  spread(readers_.size(), [&](std::size_t index) { read(readers_[index], now, handler); });
  handler.on_readers_done();
  for (Reader& reader : readers_) read_postponed(reader, now, handler);
  for (std::uint32_t socket = 0; socket < sockets_.size(); ++socket) take_hang_ups(socket, now, handler);
  if (now >= next_watch_) {
    next_watch_ = now + netcode_interval / 2;
    handshake_.forget_stale_handshakes();
    watch_clients(now, handler);
  }
  if (now >= next_socket_watch_) watch_sockets(now);
  flush(outbox_, now);
}

Drops NetcodeServer::drops() const {
  Drops all = drops_;
  for (const Socket* socket : sockets_) all.add(socket->drops());
  for (const Reader& reader : readers_) all.add(reader.drops);
  return all;
}

void NetcodeServer::watch_sockets(Instant now) {
  const bool is_first = std::exchange(next_socket_watch_, now + std::chrono::seconds{1}) == Instant::min();
  const Drops all = drops();
  if (is_first) logged_drops_ = all;
  for (const auto& loss :
       {std::pair{Drop::receive_buffer_full,
                  "they came faster than they were read; net.core.rmem_max sets the room for them"},
        std::pair{Drop::send_buffer_full, "the network takes them more slowly than they are sent"}}) {
    const std::uint64_t count = all[loss.first] - logged_drops_[loss.first];
    if (count == 0) continue;
    warnings_.add(loss.first, now, [&] {
      logged_drops_.count(loss.first, count);
      return fmt::format("{} packets were dropped: {}", count, loss.second);
    });
  }
}

void NetcodeServer::prefetch(ClientIndex client, PrefetchStep what) const {
  if (what == PrefetchStep::slot) return prefetch_memory(&slots_[client]);
  prefetch_memory(slots_[client].get(), offsetof(Slot, client_id));
}

void NetcodeServer::read(Reader& reader, Instant now, Handler& handler) {
  sockets_[reader.socket]->receive_part(reader.part, now, [&](const Address& from, ByteView datagram) {
    if (datagram.size() > max_datagram) return reader.drops.count(Drop::malformed);
    by_peer_.prefetch({reader.socket, from});
    reader.inbox.add(from, datagram);
    if (reader.inbox.size() == inbox_size) read_inbox(reader, now, handler);
  });
  if (reader.inbox.size() != 0) read_inbox(reader, now, handler);
}

void NetcodeServer::read_inbox(Reader& reader, Instant now, Handler& handler) {
  constexpr std::size_t ahead = 2;
  Datagrams& inbox = reader.inbox;
  std::array<std::optional<ClientIndex>, inbox_size + ahead> senders;
  const auto expect = [&](std::size_t index, PrefetchStep what) {
    if (!senders[index]) return;
    prefetch(*senders[index], what);
    handler.expect(*senders[index], what);
  };
  for (std::size_t index = 0; index < inbox.size(); ++index) {
    if (const auto known = by_peer_.find({reader.socket, inbox.peer(index)}); known != by_peer_.end())
      senders[index] = known->second;
    expect(index, PrefetchStep::slot);
  }
  for (std::size_t index = 0; index < ahead; ++index) expect(index, PrefetchStep::state);
  // If the handler throws, no datagram may be left to be read twice.
  const absl::Cleanup clear = [&] { inbox.clear(); };
  for (std::size_t index = 0; index < inbox.size(); ++index) {
    expect(index + ahead, PrefetchStep::state);
    if (senders[index] && read_if_steady(reader, *senders[index], inbox.bytes(index), now, handler)) continue;
    if (reader.postponed.total_bytes() < max_postponed_bytes / sockets_[reader.socket]->parts()) {
      reader.postponed.add(inbox.peer(index), inbox.bytes(index));
    } else {
      reader.drops.count(Drop::receive_buffer_full);
    }
  }
}

bool NetcodeServer::read_if_steady(Reader& reader, ClientIndex client, ByteView datagram, Instant now,
                                   Handler& handler) {
  if (slots_[client]->reader != reader.index || !handler.is_steady(client)) return false;
  const auto packet = SealedPacket::parse(datagram);
  if (!packet || (packet->type != PacketType::payload && packet->type != PacketType::keep_alive))
    return false;
  receive_from(client, *packet, now, handler, &reader);
  return true;
}

void NetcodeServer::read_postponed(Reader& reader, Instant now, Handler& handler) {
  Datagrams& postponed = reader.postponed;
  const absl::Cleanup clear = [&] { postponed.clear(); };
  for (std::size_t index = 0; index < postponed.size(); ++index)
    receive(reader, {reader.socket, postponed.peer(index)}, postponed.bytes(index), now, handler);
}

void NetcodeServer::take_hang_ups(std::uint32_t socket, Instant now, Handler& handler) {
  sockets_[socket]->take_hang_ups([&](const Address& address, std::string_view reason) {
    const auto known = by_peer_.find({socket, address});
    if (known == by_peer_.end()) return;
    const ClientIndex client = known->second;
    free_slot(client, now);
    handler.on_disconnect(client, {CloseCause::carrier_lost, false, std::string{reason}});
  });
}

void NetcodeServer::receive(const Reader& reader, const Peer& peer, ByteView datagram, Instant now,
                            Handler& handler) {
  const auto known = by_peer_.find(peer);
  if (!datagram.empty() && datagram[0] == std::byte{0}) {
    if (known != by_peer_.end()) return drops_.count(Drop::already_connected);
    return handshake_.on_request(peer, datagram, batch_for(peer, outbox_));
  }
  const auto packet = SealedPacket::parse(datagram);
  if (!packet) return drops_.count(Drop::malformed);
  if (packet->type < PacketType::response) return drops_.count(Drop::unexpected);
  if (known != by_peer_.end()) return receive_from(known->second, *packet, now, handler, nullptr);
  if (packet->type != PacketType::response) return drops_.count(Drop::unknown_peer);
  if (const auto token = handshake_.on_response(peer, *packet, batch_for(peer, outbox_)))
    handler.on_connect(add_client(reader, peer, *token, now));
}

void NetcodeServer::receive_from(ClientIndex client, const SealedPacket& packet, Instant now,
                                 Handler& handler, Reader* reader) {
  // Keep-alives already answer a client that repeats its response.
  if (packet.type == PacketType::response) return drops_.count(Drop::already_connected);
  Slot& from = slot(client);
  PacketOpener::Buffer buffer;
  const auto body = from.opener.open(packet, buffer, reader != nullptr ? reader->drops : drops_);
  if (!body) return;
  if (packet.type == PacketType::disconnect) {
    free_slot(client, now);
    return handler.on_disconnect(client, {CloseCause::closed, true, {}});
  }
  from.last_received = now;
  from.is_confirmed = true;
  if (packet.type == PacketType::payload)
    handler.on_payload(client, *body,
                       reader != nullptr ? std::optional<std::size_t>{reader->index} : std::nullopt);
}

ClientIndex NetcodeServer::add_client(const Reader& reader, const Peer& peer, const PrivateToken& token,
                                      Instant now) {
  if (free_slots_.empty()) {
    free_slots_.push_back(slots_.size());
    slots_.emplace_back();
  }
  const ClientIndex client = free_slots_.back();
  free_slots_.pop_back();
  const std::uint64_t protocol_id = handshake_.options().protocol_id;
  slots_[client] = memory_.make<Slot>(Slot{.peer = peer,
                                           .is_confirmed = false,
                                           .reader = reader.index,
                                           .last_sent = now,
                                           .last_received = now,
                                           .silence_limit = silence_limit(token.parameters),
                                           .sealer = {protocol_id, token.parameters.server_to_client},
                                           .opener = {protocol_id, token.parameters.client_to_server},
                                           .client_id = token.client_id,
                                           .identity = token.user_data});
  by_peer_.emplace(peer, client);
  sockets_[peer.socket]->admit(peer.address);
  send_keep_alive(client, now, outbox_);
  return client;
}

void NetcodeServer::watch_clients(Instant now, Handler& handler) {
  for (ClientIndex client = 0; client < slots_.size(); ++client) {
    if (constexpr std::size_t ahead = 16; client + ahead < slots_.size())
      prefetch_memory(slots_[client + ahead].get());
    const Slot* const watched = slots_[client].get();
    if (watched == nullptr) continue;
    if (now - watched->last_received > watched->silence_limit) {
      const CloseStatus status{
          CloseCause::timed_out, false,
          fmt::format("the client was silent for {} s", in_seconds(watched->silence_limit))};
      free_slot(client, now);
      handler.on_disconnect(client, status);
    } else if (now - watched->last_sent >= netcode_interval) {
      send_keep_alive(client, now, outbox_);
    }
  }
}

void NetcodeServer::send(ClientIndex client, ByteView payload, Instant now, SendBatch& outbox) {
  Slot& to = slot(client);
  if (!to.is_confirmed) send_keep_alive(client, now, outbox);
  to.sealer.seal(PacketType::payload, payload, to.peer.address, batch_for(to.peer, outbox));
  to.last_sent = now;
}

void NetcodeServer::send_keep_alive(ClientIndex client, Instant now, SendBatch& outbox) {
  Slot& to = slot(client);
  const std::array<std::uint32_t, 2> body{client, handshake_.options().max_clients};
  to.sealer.seal(PacketType::keep_alive, std::as_bytes(std::span{body}), to.peer.address,
                 batch_for(to.peer, outbox));
  to.last_sent = now;
}

void NetcodeServer::flush(SendBatch& outbox, Instant now) {
  for (std::size_t socket = 0; socket < outbox.by_socket_.size(); ++socket) {
    Datagrams& batch = outbox.by_socket_[socket];
    if (batch.size() != 0) sockets_[socket]->send(batch, now);
    batch.clear();
  }
}

void NetcodeServer::disconnect(ClientIndex client, Instant now) {
  Slot& to = slot(client);
  for (int copy = 0; copy < disconnect_copies; ++copy)
    to.sealer.seal(PacketType::disconnect, {}, to.peer.address, batch_for(to.peer, outbox_));
  flush(outbox_, now);
  free_slot(client, now);
}

void NetcodeServer::free_slot(ClientIndex client, Instant now) {
  const auto gone = std::move(slots_[client]);
  sockets_[gone->peer.socket]->hang_up(gone->peer.address, now);
  handshake_.release(gone->client_id);
  by_peer_.erase(gone->peer);
  free_slots_.push_back(client);
}

NetcodeServer::Slot& NetcodeServer::slot(ClientIndex client) const {
  if (client >= slots_.size() || !slots_[client])
    throw UsageError(fmt::format("client {} is not connected", client));
  return *slots_[client];
}

Datagrams& NetcodeServer::batch_for(const Peer& peer, SendBatch& outbox) const {
  if (outbox.by_socket_.size() < sockets_.size()) outbox.by_socket_.resize(sockets_.size());
  return outbox.by_socket_[peer.socket];
}

}  // namespace shardless::transport
