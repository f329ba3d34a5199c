#pragma once

#include "protocol/reliability/byte_queue.hpp"
#include "transport/socket.hpp"
#include "transport/web/open_connections.hpp"
#include "transport/web/web_stream.hpp"

#include <condition_variable>
#include <unordered_map>

namespace shardless::transport {

using protocol::AddressHash;

/// WebSockets as the peers of one socket, with a datagram in each binary message. The `Socket` calls only
/// move bytes between queues; the streams are served by whichever one thread runs their context.
class WebSocketHub final : public Socket {
 public:
  struct Limits {
    std::size_t max_websocket_queue;
    /// How many datagrams of one peer wait for `receive`. More are dropped.
    std::size_t max_unread;
    /// For the opening handshake and `admit`.
    Duration max_wait;
  };
  using Upgrade = beast::http::request<beast::http::string_body>;
  using Entry = std::unique_ptr<OpenConnections::Entry>;

  WebSocketHub(WebExecutor executor, const Address& address, const Limits& limits)
      : executor_(std::move(executor)), address_(address), limits_(limits) {}

  // For the context's thread.
  void accept(const Address& peer, WebStream stream, const Upgrade& upgrade, Entry entry);
  void connect(const Address& peer, WebStream stream, const Url& url);

  /// Waits until the streams that were hung up have closed.
  void wait_for_hung_up(Duration longest);

  Address address() const override { return address_; }
  void send(const Datagrams& batch, Instant now) override;
  void receive(Instant now, OnDatagram on_datagram) override;
  Drops drops() const override;
  bool reaches_browsers() const override { return true; }
  void admit(const Address& peer) override;
  void hang_up(const Address& peer, Instant now) override;
  void take_hang_ups(OnHangUp on_hang_up) override;

 private:
  class WebSocketPeer;
  using HangUps = std::vector<std::pair<Address, std::string>>;

  std::shared_ptr<WebSocketPeer> add(const Address& peer, WebStream stream, Entry entry);
  void wake(const std::shared_ptr<WebSocketPeer>& websocket);

  WebExecutor executor_;
  Address address_;
  Limits limits_;

  /// It also guards each peer's `Shared`.
  mutable std::mutex mutex_;
  std::unordered_map<Address, std::shared_ptr<WebSocketPeer>, AddressHash> peers_;
  std::vector<std::shared_ptr<WebSocketPeer>> woken_;
  Datagrams unread_;
  HangUps ended_;
  std::uint64_t receives_ = 0;
  Drops drops_;
  std::size_t closing_ = 0;
  std::condition_variable closed_;

  /// Only the context's thread uses it.
  std::vector<std::shared_ptr<WebSocketPeer>> waking_;
  // Only the thread that receives uses these.
  Datagrams reading_;
  HangUps reportable_;
};

}  // namespace shardless::transport
