#include "transport/memory/memory_network.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

namespace shardless::transport {

using protocol::Drop;

class MemoryNetwork::Port final : public Socket {
 public:
  Port(MemoryNetwork& network, const Address& address, DelayLine& inbox)
      : network_(&network), address_(address), inbox_(&inbox) {}

  ~Port() override {
    const std::lock_guard lock{network_->mutex_};
    network_->inboxes_.erase(address_);
  }

  Address address() const override { return address_; }

  void send(const Datagrams& batch, Instant now) override {
    const std::lock_guard lock{network_->mutex_};
    for (std::size_t index = 0; index < batch.size(); ++index) {
      if (network_->filter_ && !network_->filter_(address_, batch.peer(index), batch.bytes(index))) continue;
      const auto inbox = network_->inboxes_.find(batch.peer(index));
      if (inbox == network_->inboxes_.end()) continue;
      inbox->second.push(address_, batch.bytes(index), now, network_->conditions_, network_->random_);
    }
  }

  void receive(Instant now, OnDatagram on_datagram) override {
    due_.clear();
    {
      const std::lock_guard lock{network_->mutex_};
      inbox_->take_due(now, due_);
    }
    for (std::size_t index = 0; index < due_.size(); ++index)
      on_datagram(due_.peer(index), due_.bytes(index));
  }

  Drops drops() const override {
    const std::lock_guard lock{network_->mutex_};
    Drops drops;
    drops.count(Drop::receive_buffer_full, inbox_->dropped());
    return drops;
  }

 private:
  MemoryNetwork* network_;
  Address address_;
  DelayLine* inbox_;
  Datagrams due_;
};

MemoryNetwork::MemoryNetwork(std::uint64_t seed, const PathConditions& conditions) : random_(seed) {
  set_conditions(conditions);
}

std::unique_ptr<Socket> MemoryNetwork::open() {
  Address address{.host = {10}, .port = 50'000};
  {
    const std::lock_guard lock{mutex_};
    do {
      ++opened_;
      for (unsigned place = 0; place < 3; ++place) address.host[3 - place] = opened_ >> (8 * place);
    } while (inboxes_.contains(address));
  }
  return open(address);
}

std::unique_ptr<Socket> MemoryNetwork::open(const Address& address) {
  const std::lock_guard lock{mutex_};
  const auto [inbox, is_new] = inboxes_.try_emplace(address);
  if (!is_new) throw UsageError(fmt::format("the network already has a socket at {}", address.text()));
  return std::make_unique<Port>(*this, address, inbox->second);
}

void MemoryNetwork::set_conditions(const PathConditions& conditions) {
  conditions.check();
  const std::lock_guard lock{mutex_};
  conditions_ = conditions;
}

void MemoryNetwork::set_filter(Filter filter) {
  const std::lock_guard lock{mutex_};
  filter_ = std::move(filter);
}

}  // namespace shardless::transport
