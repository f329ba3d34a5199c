#pragma once

#include "transport/memory/delay_line.hpp"

#include <unordered_map>

namespace shardless::transport {

using protocol::AddressHash;

/// Sockets within one process. The same seed and the same calls, in the same order, give the same deliveries.
/// It must outlive its sockets.
class MemoryNetwork {
 public:
  /// Sees each datagram as it is sent, and returns false to drop it. It must not use the network.
  using Filter = std::function<bool(const Address& from, const Address& to, ByteView bytes)>;

  explicit MemoryNetwork(std::uint64_t seed, const PathConditions& conditions = {});

  /// A socket at an address of its own.
  std::unique_ptr<Socket> open();
  /// Throws `UsageError` if the address is taken.
  std::unique_ptr<Socket> open(const Address& address);

  /// For what is sent from now on.
  void set_conditions(const PathConditions& conditions);
  void set_filter(Filter filter);

 private:
  class Port;

  std::mutex mutex_;
  Random random_;
  PathConditions conditions_;
  Filter filter_;
  std::unordered_map<Address, DelayLine, AddressHash> inboxes_;
  std::uint32_t opened_ = 0;
};

}  // namespace shardless::transport
