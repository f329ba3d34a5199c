#pragma once

#include "protocol/reliability/link.hpp"
#include "transport/netcode_server.hpp"

#include <deque>

namespace shardless::transport {

using protocol::Link;
using protocol::LinkChannel;
using protocol::LinkOptions;
using protocol::no_state;
using protocol::StateWriter;

struct ServerOptions {
  AdmissionOptions admission{};
  LinkOptions link{};
  /// See `SpentTokens`. A server whose key does not outlast it needs none.
  std::string spent_tokens_file{};
};

/// A netcode server with a link to each client.
///
/// Each tick, call `receive`, and then for every client `link(client).update` and `write`, and `flush`.
/// Threads may use the links of different clients, and call `write` for them and `flush`, at the same time,
/// but not during `receive` or `shut_down`. To dismiss a client, close its link.
class ConnectionServer {
 public:
  /// Its calls may use any client's link, unless a reader makes them. See `Link::Handler` and
  /// `NetcodeServer`.
  class Handler {
   public:
    virtual void on_connect(ClientIndex client, const TokenUserData& identity) = 0;
    /// A message may be about to come, even if the client is not connected. Any reader may call it.
    virtual void expect(ClientIndex /*client*/, PrefetchStep /*what*/) const {}
    virtual void on_message(ClientIndex client, LinkChannel channel, ByteView message) = 0;
    virtual bool on_state(ClientIndex client, std::uint64_t packet, ByteView section) = 0;
    /// Once for each `on_connect`, whichever side ended it. After this call, the index means nothing.
    virtual void on_disconnect(ClientIndex client, const CloseStatus& status) = 0;
    /// A client had a valid token but never connected, as one of another version.
    virtual void on_refusal(std::uint64_t user, const CloseStatus& status) = 0;

    /// Whether this connected client's reader may call `on_steady_message` and `on_state` for it, while other
    /// readers do so for theirs. It must not become true while they run.
    virtual bool is_steady(ClientIndex /*client*/) const { return false; }
    virtual void on_steady_message(std::size_t /*reader*/, ClientIndex client, LinkChannel channel,
                                   ByteView message) {
      on_message(client, channel, message);
    }
    /// In each `receive`, after the readers' calls and before all others.
    virtual void on_readers_done() {}

   protected:
    ~Handler() = default;
  };

  /// The sockets must outlive it. Only tokens issued after `started` are taken.
  ConnectionServer(const ServerOptions& options, std::vector<Socket*> sockets, UnixTime started);

  /// Reads the sockets, and looks after the clients that are still connecting or already leaving.
  void receive(Instant now, UnixTime date, Handler& handler, Spread spread = on_this_thread);
  std::size_t readers() const { return netcode_.readers(); }
  /// Throws `UsageError` unless the client is connected.
  Link& link(ClientIndex client);
  /// Seals as many packets as the client's link has to send. `state` is asked for a section for each.
  void write(ClientIndex client, Instant now, SendBatch& outbox, StateWriter state = no_state);
  void flush(SendBatch& outbox, Instant now) { netcode_.flush(outbox, now); }
  /// Tells all clients the reason and drops them, without waiting for queued messages.
  void shut_down(const std::string& reason, Instant now, Handler& handler);
  void prefetch(ClientIndex client, PrefetchStep what) const;

  /// For all that is kept of a client, which must go before the server does.
  HugePool& memory() { return netcode_.memory(); }
  const Peer& peer(ClientIndex client) const { return netcode_.peer(client); }
  /// Its token's time-out. `Duration::max()` if it has none.
  Duration silence_limit_of(ClientIndex client) const { return netcode_.silence_limit_of(client); }
  Drops drops() const { return netcode_.drops(); }
  /// What the log should say of refused tokens and lost packets. Take them after each `receive`.
  std::vector<std::string> take_warnings() { return netcode_.take_warnings(); }

 private:
  class Dispatch;
  class LinkDispatch;
  /// What the handler has been told.
  enum class Stage : std::uint8_t { handshaking, connected, closing };
  struct alignas(cache_line) ClientState {
    HugePool::Owned<Link> link;
    std::uint64_t user = 0;
    Stage stage = Stage::handshaking;
    /// Kept here, since asking the link would mean waiting for it to reach the cache.
    protocol::InFlightPackets::Places busy_places{};
  };

  void prefetch_link(ClientIndex client, PrefetchStep what) const;
  void write_packets(ClientIndex client, Instant now, SendBatch& outbox, StateWriter state);
  void update_client(ClientIndex client, Instant now, Handler& handler);
  void report_end(ClientIndex client, const CloseStatus& status, Handler& handler);
  void drop(ClientIndex client, Instant now);

  LinkOptions link_options_;
  NetcodeServer netcode_;
  std::vector<ClientState> clients_;
  /// Whether each client is connecting or leaving. Its link has the flag's address.
  std::deque<bool> is_in_transit_;
  SendBatch outbox_;
  Instant next_update_ = Instant::min();
};

}  // namespace shardless::transport
