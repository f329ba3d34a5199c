#pragma once

#include "connection/address.hpp"
#include "connection/drops.hpp"
#include "connection/wire.hpp"
#include "core/clock.hpp"

#include <shardless/core/function_ref.hpp>

namespace shardless::connection {

using detail::FunctionRef;

/// A batch of datagrams, each with its peer. Clearing it keeps the memory.
class Datagrams {
 public:
  /// Room for the next datagram, which `commit` adds.
  std::span<std::byte> prepare() {
    if (bytes_.size() < used_ + max_datagram) bytes_.resize(2 * used_ + max_datagram);
    return {bytes_.data() + used_, max_datagram};
  }

  void commit(const Address& peer, std::size_t size) {
    entries_.push_back({peer, static_cast<std::uint32_t>(size), used_});
    used_ += size;
  }

  /// `bytes` are at most `max_datagram`.
  void add(const Address& peer, ByteView bytes) {
    SpanWriter{prepare()}.raw(bytes);
    commit(peer, bytes.size());
  }

  void clear() {
    entries_.clear();
    used_ = 0;
  }

  std::size_t size() const { return entries_.size(); }
  std::size_t total_bytes() const { return used_; }
  const Address& peer(std::size_t index) const { return entries_[index].peer; }
  ByteView bytes(std::size_t index) const {
    return {bytes_.data() + entries_[index].offset, entries_[index].size};
  }

 private:
  struct Entry {
    Address peer;
    std::uint32_t size;
    std::size_t offset;
  };

  std::vector<Entry> entries_;
  Bytes bytes_;
  std::size_t used_ = 0;
};

/// Carries datagrams, which may be lost, doubled or reordered. No call waits. Threads may call `send` at the
/// same time as each other; the other calls are for one thread at a time.
class Socket {
 public:
  using OnDatagram = FunctionRef<void(const Address& from, ByteView bytes)>;
  using OnHangUp = FunctionRef<void(const Address& peer, std::string_view reason)>;

  Socket() = default;
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  virtual ~Socket() = default;

  virtual Address address() const = 0;
  virtual void send(const Datagrams& batch, Instant now) = 0;
  /// Hands over what has arrived. `on_datagram` may send.
  virtual void receive(Instant now, OnDatagram on_datagram) = 0;
  /// The datagrams that it has dropped itself, for want of room or of a route.
  virtual Drops drops() const = 0;
  /// Whether a peer may be a browser, which cannot read compressed messages.
  virtual bool reaches_browsers() const { return false; }

  // The rest matters only where each peer has a stream, as with WebSocket.

  /// The peer has shown a valid token. The stream of one that does not is soon closed.
  virtual void admit(const Address& /*peer*/) {}
  /// Closes the peer's stream after what has been sent to it.
  virtual void hang_up(const Address& /*peer*/, Instant /*now*/) {}
  /// Reports the streams that ended, other than by `hang_up`, after the last datagram that `receive` gave of
  /// them.
  virtual void take_hang_ups(OnHangUp /*on_hang_up*/) {}
};

}  // namespace shardless::connection
