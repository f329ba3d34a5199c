#pragma once

#include "transport/socket.hpp"

namespace shardless::simulation {

/// Stands where the kernel's buffers would, so that a simulated network's own work is not timed as its
/// user's.
class BufferedSocket final : public transport::Socket {
 public:
  explicit BufferedSocket(std::unique_ptr<Socket> inner) : inner_(std::move(inner)) {}

  /// Before its user receives.
  void fill(Instant now) {
    inner_->receive(now, [&](const protocol::Address& from, ByteView bytes) { arrived_.add(from, bytes); });
  }
  /// After its user has sent.
  void drain(Instant now) {
    inner_->send(leaving_, now);
    leaving_.clear();
    arrived_.clear();
  }

  protocol::Address address() const override { return inner_->address(); }
  protocol::Drops drops() const override { return inner_->drops(); }

  /// For one thread at a time.
  void send(const protocol::Datagrams& batch, Instant /*now*/) override {
    for (std::size_t index = 0; index < batch.size(); ++index)
      leaving_.add(batch.peer(index), batch.bytes(index));
  }

  void receive(Instant /*now*/, OnDatagram on_datagram) override {
    for (std::size_t index = 0; index < arrived_.size(); ++index)
      on_datagram(arrived_.peer(index), arrived_.bytes(index));
    arrived_.clear();
  }

 private:
  std::unique_ptr<Socket> inner_;
  protocol::Datagrams arrived_;
  protocol::Datagrams leaving_;
};

}  // namespace shardless::simulation
