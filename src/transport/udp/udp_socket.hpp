#pragma once

#include "transport/socket.hpp"

namespace shardless::transport {

struct UdpOptions {
  /// Is asked of the system for each direction. A datagram takes 1 to 2 KiB of it, and a gateway gets one
  /// from every client at once.
  std::size_t buffer_bytes = std::size_t{16} << 20U;
  /// `receive` returns after about so many datagrams, so that a flood cannot hold its caller.
  std::size_t max_datagrams_per_receive = 65'536;
  /// If Linux grants one socket less than this for receiving, up to 32 share the port and its peers.
  std::size_t least_receive_bytes = 0;
  /// At least so many share it on Linux, up to 32: one for each thread that sends or receives.
  std::size_t least_sockets = 1;
  /// Whether Linux is to pass on datagrams of one size to one peer as one piece, which is cut up as late as
  /// can be (UDP_SEGMENT).
  bool joins_sent = true;
  /// Whether it is to hand such a piece over uncut (UDP_GRO). That suits a socket with one peer, since it
  /// reads only two pieces in a call.
  bool joins_received = false;
  /// Of datagrams that wait for room in the system's buffer.
  std::size_t max_queued_bytes = std::size_t{16} << 20U;
  /// One that has waited for longer is of less use than those behind it.
  Duration longest_wait = std::chrono::milliseconds{250};
};

/// On Linux, an answer leaves from the address that its peer wrote to, and datagrams for which the system has
/// no room wait in a `SendQueue`.
class UdpSocket final : public Socket {
 public:
  /// Port 0 picks a free one, and [::] takes IPv4 too. Throws `Error` if the address cannot be bound.
  explicit UdpSocket(const Address& address, const UdpOptions& options = {});
  ~UdpSocket() override;

  Address address() const override { return address_; }
  void send(const Datagrams& batch, Instant now) override;
  void receive(Instant now, OnDatagram on_datagram) override;
  Drops drops() const override;
  bool joins_datagrams() const override;
  /// The system's sockets. Linux picks one by a hash of both addresses.
  std::size_t parts() const override;
  void receive_part(std::size_t part, Instant now, OnDatagram on_datagram) override;

  /// How much room the system granted for receiving. Linux stops at net.core.rmem_max for each socket.
  std::size_t receive_buffer_bytes() const;

 private:
  /// The system's own. There is one file for Linux, and one for all other systems.
  struct Handle;

  UdpOptions options_;
  Address address_;
  std::unique_ptr<Handle> handle_;
};

}  // namespace shardless::transport
