#pragma once

#include "base/system/clock.hpp"
#include "protocol/datagrams.hpp"
#include "protocol/drops.hpp"

#include <shardless/detail/base/function_ref.hpp>

namespace shardless::transport {

using protocol::Address;
using protocol::Datagrams;
using protocol::Drops;
using protocol::max_datagram;
using protocol::SpanWriter;

using detail::FunctionRef;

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

  /// Whether datagrams of one size to one peer cost less if they follow each other in a batch.
  virtual bool joins_datagrams() const { return false; }

  /// What arrives may be divided into parts, each with its own peers. Their number never changes.
  virtual std::size_t parts() const { return 1; }
  /// `receive` for one part. Threads may call it for different parts at the same time.
  virtual void receive_part(std::size_t /*part*/, Instant now, OnDatagram on_datagram) {
    receive(now, on_datagram);
  }

  // The rest matters only where each peer has a stream, as with WebSocket.

  /// The peer has shown a valid token. The stream of one that does not is soon closed.
  virtual void admit(const Address& /*peer*/) {}
  /// Closes the peer's stream after what has been sent to it.
  virtual void hang_up(const Address& /*peer*/, Instant /*now*/) {}
  /// Reports the streams that ended, other than by `hang_up`, after the last datagram that `receive` gave of
  /// them.
  virtual void take_hang_ups(OnHangUp /*on_hang_up*/) {}
};

}  // namespace shardless::transport
