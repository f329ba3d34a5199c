#pragma once

#include "world/query/state_hash.hpp"
#include "world/tick/shared_failure.hpp"

#include <shardless/world/frame.hpp>

namespace shardless {

/// What a worker of a cluster tells the first one at the end of each tick, and of the start.
struct TickReport {
  TickStatistics statistics{};
  FaultReport faults{};
  std::map<std::string, double> seconds_late{};
  std::optional<SharedFailure> failure{};
  /// What its cells took.
  double seconds = 0;

  static void describe(auto& field) {
    field("statistics", &TickReport::statistics);
    field("faults", &TickReport::faults);
    field("seconds_late", &TickReport::seconds_late);
    field("failure", &TickReport::failure);
    field("seconds", &TickReport::seconds);
  }
};

/// The rest of a cluster's world, as its first worker sees it. What it returns by reference lasts until the
/// next tick.
class RemoteWorkers {
 public:
  RemoteWorkers(const Plan& plan, ClusterLink& link) : plan_(&plan), link_(&link) {}

  void step(const std::vector<WorldInput>& inputs);
  void stop_on_faults() { link_->order(Order::stop_on_faults, {}); }
  /// Waits for their reports of the tick.
  std::vector<TickReport> reports();

  StateHash hash();
  /// By the number of the layer.
  std::vector<CellInfo> cells(std::size_t layer);
  /// Copies of their entities, with all components. They are fetched once for each tick.
  const Store& entities();
  /// The same with no components but these.
  const Store& entities_with_only(const ComponentSet& components);
  const MessageBuffers& in_flight(ChannelIndex channel);

 private:
  std::vector<Bytes> query(Order order, const Bytes& details = {});
  std::unique_ptr<Store> fetch_entities(const Bytes& details);
  void read_messages(std::span<const std::byte> bytes, MessageBuffers& into) const;

  const Plan* plan_;
  ClusterLink* link_;
  std::unique_ptr<Store> entities_;
  absl::flat_hash_map<ComponentSet, std::unique_ptr<Store>> narrow_entities_;
  std::map<ChannelIndex, MessageBuffers> in_flight_by_channel_;
};

}  // namespace shardless
