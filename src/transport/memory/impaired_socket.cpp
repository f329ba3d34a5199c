#include "transport/memory/impaired_socket.hpp"

#include <utility>

namespace shardless::transport {

using protocol::Drop;

ImpairedSocket::ImpairedSocket(std::unique_ptr<Socket> inner, const PathConditions& conditions,
                               std::uint64_t seed)
    : inner_(std::move(inner)), random_(seed) {
  set_conditions(conditions);
}

void ImpairedSocket::set_conditions(const PathConditions& conditions) {
  conditions.check();
  const std::lock_guard lock{mutex_};
  conditions_ = conditions;
}

void ImpairedSocket::send(const Datagrams& batch, Instant now) {
  const std::lock_guard lock{mutex_};
  for (std::size_t index = 0; index < batch.size(); ++index)
    outward_.push(batch.peer(index), batch.bytes(index), now, conditions_, random_);
  send_due(now);
}

void ImpairedSocket::send_due(Instant now) {
  outward_.take_due(now, outgoing_);
  if (outgoing_.size() != 0) inner_->send(outgoing_, now);
  outgoing_.clear();
}

void ImpairedSocket::receive(Instant now, OnDatagram on_datagram) {
  incoming_.clear();
  {
    const std::lock_guard lock{mutex_};
    send_due(now);
    inner_->receive(now, [&](const Address& from, ByteView bytes) {
      inward_.push(from, bytes, now, conditions_, random_);
    });
    inward_.take_due(now, incoming_);
    inner_->take_hang_ups([&](const Address& peer, std::string_view reason) {
      // A stream's end must not overtake its last datagrams.
      inward_.take_all_of(peer, incoming_);
      hang_ups_.emplace_back(peer, reason);
    });
  }
  for (std::size_t index = 0; index < incoming_.size(); ++index)
    on_datagram(incoming_.peer(index), incoming_.bytes(index));
}

Drops ImpairedSocket::drops() const {
  const std::lock_guard lock{mutex_};
  Drops drops = inner_->drops();
  drops.count(Drop::send_buffer_full, outward_.dropped());
  drops.count(Drop::receive_buffer_full, inward_.dropped());
  return drops;
}

void ImpairedSocket::hang_up(const Address& peer, Instant now) {
  const std::lock_guard lock{mutex_};
  outward_.take_all_of(peer, outgoing_);
  send_due(now);
  inner_->hang_up(peer, now);
}

void ImpairedSocket::take_hang_ups(OnHangUp on_hang_up) {
  for (const auto& [peer, reason] : std::exchange(hang_ups_, {})) on_hang_up(peer, reason);
}

}  // namespace shardless::transport
