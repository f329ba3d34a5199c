#include "server/gateways/remote_gateway_links.hpp"

#include "cluster/wire/broker_wire.hpp"
#include "replication/world_endpoint.hpp"
#include "server/gateways/gateway_lanes.hpp"

#include <fmt/format.h>

namespace shardless::server {
namespace {

using cluster::RemoteGatewayLink;
using replication::GatewayId;

std::unique_ptr<cluster::Wire> open_wire(const RemoteGatewayLink::Dependencies& given, GatewayId gateway) {
  return std::make_unique<cluster::BrokerWire>(given.broker, given.clock,
                                               given.subjects.feed(given.epoch, gateway), given.link.self(),
                                               given.link.workers() + 1);
}

void send_delta(cluster::Wire& wire, const replication::TickDelta& delta) {
  wire.send(wire.workers() - 1, deltas_lane, encode(delta));
}

class WorkerGatewayLink final : public RemoteGatewayLink {
 public:
  WorkerGatewayLink(const replication::ReplicationSchema& schema, Dependencies given)
      : schema_(&schema), cluster_(std::move(given)) {}

  void attach(const World& world) override { publisher_.emplace(*schema_, world); }

  /// All inputs go through the first worker.
  std::vector<persistence::GatewayRecord> take_inputs(const World& /*world*/,
                                                      std::uint64_t /*durable_tick*/) override {
    return {};
  }

  void publish(const World& world, const persistence::TickRecord& /*record*/) override {
    for (const auto& [gateway, delta] : publisher_->make_deltas(world.tick()))
      send_delta(*wires_.at(gateway), delta);
  }

  void apply(const Bytes& details) override {
    for (const replication::PublishOrder& order : decode<std::vector<replication::PublishOrder>>(details)) {
      publisher_->apply(order);
      if (order.ends) {
        wires_.erase(order.gateway);
      } else if (!wires_.contains(order.gateway)) {
        wires_.emplace(order.gateway, open_wire(cluster_, order.gateway));
      }
    }
  }

 private:
  const replication::ReplicationSchema* schema_;
  Dependencies cluster_;
  std::optional<replication::DeltaPublisher> publisher_;
  std::map<GatewayId, std::unique_ptr<cluster::Wire>> wires_;
};

class CoordinatorGatewayLink final : public RemoteGatewayLink {
 public:
  CoordinatorGatewayLink(const replication::ReplicationSchema& schema, Dependencies given)
      : schema_(&schema), cluster_(std::move(given)) {}

  void attach(const World& world) override {
    next_tick_ = world.tick() + 1;
    endpoint_.emplace(*schema_, world);
    // They may have missed ticks of the journal, and hold inputs that it lacks.
    const Instant deadline = cluster_.clock.now() + cluster_.lease;
    while (!poll_gateways() && cluster_.clock.now() < deadline) cluster_.pause(poll_interval);
    issue_orders();
  }

  std::vector<persistence::GatewayRecord> take_inputs(const World& world,
                                                      std::uint64_t durable_tick) override {
    if (live_since_ == 0) live_since_ = next_tick_;
    poll_gateways();
    auto records = endpoint_->sequencer.take_inputs(world, durable_tick);
    issue_orders();
    return records;
  }

  void publish(const World& world, const persistence::TickRecord& record) override {
    next_tick_ = world.tick() + 1;
    for (const auto& [gateway, delta] : endpoint_->make_deltas(world, record))
      send_delta(*peers_.at(gateway).wire, delta);
  }

  bool is_behind() const override { return endpoint_ && endpoint_->sequencer.is_behind(); }

  /// A recovery starts at a snapshot, so it could not publish again what a gateway has missed before that.
  void await_snapshot(std::uint64_t tick) override {
    const auto has_had_it = [&](const auto& gateway) {
      const std::scoped_lock lock{mutex_};
      const auto peer = peers_.find(gateway.first);
      return peer == peers_.end() || peer->second.progress() >= tick;
    };
    const Instant deadline = cluster_.clock.now() + from_seconds(max_lag_seconds);
    while (!std::ranges::all_of(cluster_.gateways(), has_had_it) && cluster_.clock.now() < deadline)
      cluster_.pause(poll_interval);
  }

 private:
  static constexpr std::chrono::milliseconds poll_interval{2};
  /// The workers hold what a gateway has yet to take.
  static constexpr double max_lag_seconds = 10;

  struct Peer {
    std::unique_ptr<cluster::Wire> wire;
    /// The last tick that it has had or is not fed. None before its first upload.
    std::optional<std::uint64_t> reached{};

    std::uint64_t progress() {
      while (const auto message = reached ? wire->poll(progress_lane) : std::nullopt)
        reached = decode<std::uint64_t>(message->bytes);
      return reached.value_or(UINT64_MAX);
    }
  };

  /// Returns whether every gateway has answered.
  bool poll_gateways() {
    const auto present = cluster_.gateways();
    for (const auto& [gateway, label] : present) {
      // A wire cannot be taken up again, so one that was given up must come back with another id.
      if (!known_.insert(gateway).second) continue;
      Peer peer{open_wire(cluster_, gateway)};
      const std::scoped_lock lock{mutex_};
      peers_.emplace(gateway, std::move(peer));
    }
    std::vector<GatewayId> lost;
    bool have_all_replied = true;
    for (auto& [gateway, peer] : peers_) {
      const std::scoped_lock lock{mutex_};
      while (const auto message = peer.wire->poll(uploads_lane)) {
        peer.reached = peer.reached.value_or(next_tick_ - 1);
        endpoint_->sequencer.receive(gateway, decode<replication::Upload>(message->bytes));
      }
      have_all_replied = have_all_replied && peer.reached;
      const std::uint64_t keeps_up_to =
          std::max(peer.progress(), live_since_ != 0 ? live_since_ : next_tick_);
      const bool lags =
          keeps_up_to < next_tick_ && next_tick_ - keeps_up_to > schema_->ticks_in(max_lag_seconds);
      if (lags || !present.contains(gateway)) lost.push_back(gateway);
    }
    for (const GatewayId gateway : lost) remove(gateway);
    return have_all_replied;
  }

  void remove(GatewayId gateway) {
    cluster_.log(fmt::format("a gateway has gone or fallen behind; its users have {:g} s to come back",
                             schema_->options().reconnect_seconds));
    endpoint_->sequencer.remove(gateway);
    std::unique_lock lock{mutex_};
    const auto peer = peers_.extract(gateway);
    // Closing a wire waits.
    lock.unlock();
  }

  void issue_orders() {
    if (const auto orders = endpoint_->issue_orders(); !orders.empty())
      cluster_.link.order(Order::gateways, encode(orders));
  }

  const replication::ReplicationSchema* schema_;
  Dependencies cluster_;
  std::optional<replication::WorldEndpoint> endpoint_;
  std::uint64_t next_tick_ = 0;
  /// The first tick after the journal, or 0.
  std::uint64_t live_since_ = 0;
  std::set<GatewayId> known_;
  /// Guards `lines_` from the thread that writes snapshots, which adds and removes none.
  std::mutex mutex_;
  std::map<GatewayId, Peer> peers_;
};

}  // namespace

std::function<std::unique_ptr<RemoteGatewayLink>(const RemoteGatewayLink::Dependencies&)>
remote_gateway_links(const Game& game) {
  return [schema = std::make_shared<const replication::ReplicationSchema>(game)](
             const RemoteGatewayLink::Dependencies& given) -> std::unique_ptr<RemoteGatewayLink> {
    if (given.link.self() == 0) return std::make_unique<CoordinatorGatewayLink>(*schema, given);
    return std::make_unique<WorkerGatewayLink>(*schema, given);
  };
}

}  // namespace shardless::server
