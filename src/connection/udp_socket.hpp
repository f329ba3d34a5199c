#pragma once

#include "connection/socket.hpp"

#include <atomic>

namespace shardless::connection {

struct UdpOptions {
  /// For each direction. A datagram takes 1 to 2 KiB of it, and a gateway gets one from every client at once.
  std::size_t buffer_bytes = std::size_t{16} << 20U;
  /// `receive` returns after about so many datagrams, so that a flood cannot hold its caller.
  std::size_t max_datagrams_per_receive = 65'536;
};

class UdpSocket final : public Socket {
 public:
  /// Port 0 picks a free one, and [::] takes IPv4 too. Throws `Error` if the address cannot be bound.
  explicit UdpSocket(const Address& address, const UdpOptions& options = {});
  ~UdpSocket() override;

  Address address() const override { return address_; }
  void send(const Datagrams& batch, Instant now) override;
  void receive(Instant now, OnDatagram on_datagram) override;
  std::uint64_t dropped() const override { return dropped_; }

  /// How much of `buffer_bytes` the system granted for receiving. Linux stops at net.core.rmem_max.
  std::size_t receive_buffer_bytes() const;

 private:
  /// The system's own. There is one file for Linux, and one for all other systems.
  struct Handle;

  UdpOptions options_;
  Address address_;
  std::unique_ptr<Handle> handle_;
  std::atomic<std::uint64_t> dropped_ = 0;
};

}  // namespace shardless::connection
