#pragma once

#include "protocol/close_status.hpp"
#include "protocol/netcode/handshake.hpp"
#include "transport/huge_pool.hpp"
#include "transport/socket.hpp"
#include "transport/spent_token_file.hpp"

#include <absl/container/flat_hash_map.h>

namespace shardless::transport {

using protocol::AdmissionOptions;
using protocol::CloseStatus;
using protocol::Drops;
using protocol::DropWarnings;
using protocol::Handshake;
using protocol::PacketOpener;
using protocol::PacketSealer;
using protocol::Peer;
using protocol::PeerHash;
using protocol::PrivateToken;
using protocol::SealedPacket;
using protocol::silence_limit;
using protocol::TokenUserData;
using protocol::UnixTime;

/// Below `max_clients`. It is used again after its client has gone.
using ClientIndex = std::uint32_t;

/// The two steps that bring a client into the cache: first what points to its state, and a little later that.
enum class PrefetchStep : std::uint8_t { slot, state };

/// Calls `body` for each index below `count`, on any threads, and waits for all.
using Spread = FunctionRef<void(std::size_t count, FunctionRef<void(std::size_t index)> body)>;

inline constexpr auto on_this_thread = [](std::size_t count, FunctionRef<void(std::size_t)> body) {
  for (std::size_t index = 0; index < count; ++index) body(index);
};

/// Sealed packets that wait to be flushed. Each thread that sends has its own.
class SendBatch {
 private:
  friend class NetcodeServer;

  std::vector<Datagrams> by_socket_;
};

/// A server by the netcode 1.02 standard. Threads may call `send` for different clients, and `flush`, at the
/// same time, but not during any other call.
///
/// Each part of each socket has a *reader*, and the readers may run at the same time. A reader hands over the
/// payloads of its own *steady* clients. All else waits until the readers are done, for the calling thread.
class NetcodeServer {
 public:
  class Handler {
   public:
    virtual void on_connect(ClientIndex client) = 0;
    /// A packet that claims to be from this client is about to be read. Any reader may call it.
    virtual void expect(ClientIndex client, PrefetchStep what) const = 0;
    /// It is called by the client's reader, and must not become true while the readers run.
    virtual bool is_steady(ClientIndex client) const = 0;
    /// `reader` is set if it is a reader that calls.
    virtual void on_payload(ClientIndex client, ByteView payload, std::optional<std::size_t> reader) = 0;
    virtual void on_readers_done() = 0;
    /// Not for a client that was given to `disconnect`.
    virtual void on_disconnect(ClientIndex client, const CloseStatus& status) = 0;

   protected:
    ~Handler() = default;
  };

  /// The sockets must outlive it. Only tokens issued after `started` are taken.
  NetcodeServer(AdmissionOptions options, std::vector<Socket*> sockets, UnixTime started,
                std::string spent_tokens_file);

  /// Reads the sockets, answers handshakes, and sees to keep-alives and timeouts.
  void update(Instant now, UnixTime date, Handler& handler, Spread spread);
  /// `payload` has 1 to `max_payload` bytes.
  void send(ClientIndex client, ByteView payload, Instant now, SendBatch& outbox);
  void flush(SendBatch& outbox, Instant now);
  void disconnect(ClientIndex client, Instant now);
  void prefetch(ClientIndex client, PrefetchStep what) const;

  /// For all that is kept of a client.
  HugePool& memory() { return memory_; }
  const TokenUserData& identity(ClientIndex client) const { return slot(client).identity; }
  const Peer& peer(ClientIndex client) const { return slot(client).peer; }
  const Socket& socket(ClientIndex client) const { return *sockets_[peer(client).socket]; }
  std::size_t readers() const { return readers_.size(); }
  std::size_t clients() const { return by_peer_.size(); }
  Duration silence_limit_of(ClientIndex client) const { return slot(client).silence_limit; }
  /// With those of its sockets.
  Drops drops() const;
  std::vector<std::string> take_warnings() { return warnings_.take(); }

 private:
  static constexpr std::size_t inbox_size = 64;
  /// For each socket. What would pass it is dropped, as it would be by the socket's own buffer.
  static constexpr std::size_t max_postponed_bytes = std::size_t{16} << 20U;

  struct alignas(cache_line) Reader {
    std::uint32_t index;
    std::uint32_t socket;
    std::size_t part;
    /// Datagrams are read in batches, so that their clients can be fetched ahead.
    Datagrams inbox{};
    Datagrams postponed{};
    Drops drops{};
  };

  struct Slot {
    Peer peer;
    /// Whether the client is known to have had a keep-alive, which ends its handshake.
    bool is_confirmed;
    /// No other may open its packets, even if some come by another part, as to another of our addresses.
    std::uint32_t reader;
    Instant last_sent;
    Instant last_received;
    Duration silence_limit;
    PacketSealer sealer;
    PacketOpener opener;
    std::uint64_t client_id;
    TokenUserData identity;
  };

  Slot& slot(ClientIndex client) const;
  Datagrams& batch_for(const Peer& peer, SendBatch& outbox) const;
  void read(Reader& reader, Instant now, Handler& handler);
  void read_inbox(Reader& reader, Instant now, Handler& handler);
  bool read_if_steady(Reader& reader, ClientIndex client, ByteView datagram, Instant now, Handler& handler);
  void read_postponed(Reader& reader, Instant now, Handler& handler);
  void receive(const Reader& reader, const Peer& peer, ByteView datagram, Instant now, Handler& handler);
  void receive_from(ClientIndex client, const SealedPacket& packet, Instant now, Handler& handler,
                    Reader* reader);
  void take_hang_ups(std::uint32_t socket, Instant now, Handler& handler);
  ClientIndex add_client(const Reader& reader, const Peer& peer, const PrivateToken& token, Instant now);
  void send_keep_alive(ClientIndex client, Instant now, SendBatch& outbox);
  void watch_clients(Instant now, Handler& handler);
  void watch_sockets(Instant now);
  void free_slot(ClientIndex client, Instant now);

  Drops drops_;
  DropWarnings warnings_;
  SpentTokenFile spent_tokens_;
  Handshake handshake_;
  std::vector<Socket*> sockets_;
  HugePool memory_;
  std::vector<HugePool::Owned<Slot>> slots_;
  std::vector<ClientIndex> free_slots_;
  absl::flat_hash_map<Peer, ClientIndex, PeerHash> by_peer_;
  std::vector<Reader> readers_;
  SendBatch outbox_;
  Instant next_watch_ = Instant::min();
  Instant next_socket_watch_ = Instant::min();
  Drops logged_drops_;
};

}  // namespace shardless::transport
