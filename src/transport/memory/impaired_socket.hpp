#pragma once

#include "transport/memory/delay_line.hpp"

namespace shardless::transport {

/// Puts a real socket behind a bad path. The conditions apply in each direction, and held datagrams move on
/// only when the socket is used, so poll it often.
class ImpairedSocket final : public Socket {
 public:
  ImpairedSocket(std::unique_ptr<Socket> inner, const PathConditions& conditions, std::uint64_t seed);

  void set_conditions(const PathConditions& conditions);

  Address address() const override { return inner_->address(); }
  void send(const Datagrams& batch, Instant now) override;
  void receive(Instant now, OnDatagram on_datagram) override;
  Drops drops() const override;
  bool reaches_browsers() const override { return inner_->reaches_browsers(); }
  void admit(const Address& peer) override { inner_->admit(peer); }
  /// What is still held for the peer leaves at once.
  void hang_up(const Address& peer, Instant now) override;
  void take_hang_ups(OnHangUp on_hang_up) override;

 private:
  void send_due(Instant now);

  std::unique_ptr<Socket> inner_;
  mutable std::mutex mutex_;
  PathConditions conditions_;
  Random random_;
  DelayLine outward_;
  DelayLine inward_;
  Datagrams outgoing_;
  Datagrams incoming_;
  std::vector<std::pair<Address, std::string>> hang_ups_;
};

}  // namespace shardless::transport
