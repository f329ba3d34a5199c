#pragma once

#include "cluster/wire/wire_interconnect.hpp"

namespace shardless::cluster {

inline constexpr Lane orders_lane = 0;
inline constexpr Lane replies_lane = 1;
/// Between the threads that write a snapshot.
inline constexpr Lane snapshot_lane = 2;
inline constexpr Lane first_layer_lane = 3;

/// Connects the workers of a world, over NATS and MPI alike.
class WireLink final : public ClusterLink {
 public:
  explicit WireLink(Wire& wire) : wire_(&wire), tree_(wire.self(), wire.workers()) {}

  Wire& wire() const { return *wire_; }
  WorkerIndex self() const override { return wire_->self(); }
  WorkerIndex workers() const override { return wire_->workers(); }
  Interconnect& interconnect(std::size_t layer) override;

  void order(Order order, const Bytes& details) override;
  /// On the others: waits for it.
  std::pair<Order, Bytes> next_order();
  std::vector<Bytes> collect(Bytes reply) override;

 private:
  void pass_down(const Bytes& message);

  Wire* wire_;
  ReductionTree tree_;
  std::map<std::size_t, WireInterconnect> interconnects_;
};

}  // namespace shardless::cluster
