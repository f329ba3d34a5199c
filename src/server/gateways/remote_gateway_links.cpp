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

  std::vector<std::uint64_t> confirmed_ticks() override {
    await_gateways();
    std::vector<std::uint64_t> ticks;
    for (const auto& [gateway, peer] : peers_) {
      if (peer.first_upload && peer.first_upload->resume)
        ticks.push_back(peer.first_upload->resume->confirmed);
    }
    return ticks;
  }

  void attach(const World& world) override {
    await_gateways();
    next_tick_ = world.tick() + 1;
    endpoint_.emplace(*schema_, world);
    poll_gateways();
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

 private:
  struct Peer {
    std::unique_ptr<cluster::Wire> wire;
    /// It waits here until there is a world.
    std::optional<replication::Upload> first_upload{};
    /// The last tick that it has had or is not fed. None before the world has taken its first upload.
    std::optional<std::uint64_t> reached{};

    bool has_answered() {
      if (const auto message = first_upload || reached ? std::nullopt : wire->poll(uploads_lane))
        first_upload = replication::decode_upload(message->bytes);
      return first_upload || reached;
    }
  };

  /// Returns the gateways that hold a lease.
  std::map<cluster::MemberId, std::string> meet_gateways() {
    auto present = cluster_.gateways();
    for (const auto& [gateway, label] : present) {
      // A wire cannot be taken up again, so one that was given up must come back with another id.
      if (known_.insert(gateway).second) peers_.emplace(gateway, Peer{open_wire(cluster_, gateway)});
    }
    return present;
  }

  /// They may have missed ticks of the journal, and hold inputs that it lacks. All calls share one lease.
  void await_gateways() {
    if (!answers_due_) answers_due_ = cluster_.clock.now() + cluster_.lease;
    const auto has_answered = [&](const auto& gateway) { return peers_.at(gateway.first).has_answered(); };
    while (!std::ranges::all_of(meet_gateways(), has_answered) && cluster_.clock.now() < *answers_due_)
      cluster_.pause(std::chrono::milliseconds{2});
    for (auto& [gateway, peer] : peers_) peer.has_answered();
  }

  void take_messages(GatewayId gateway, Peer& peer) {
    if (!peer.has_answered()) return;
    if (auto first = std::exchange(peer.first_upload, std::nullopt)) {
      peer.reached = next_tick_ - 1;
      endpoint_->sequencer.receive(gateway, std::move(*first));
    }
    while (const auto message = peer.wire->poll(uploads_lane))
      endpoint_->sequencer.receive(gateway, replication::decode_upload(message->bytes));
    while (const auto message = peer.wire->poll(progress_lane))
      peer.reached = decode<std::uint64_t>(message->bytes);
  }

  void poll_gateways() {
    const auto present = meet_gateways();
    std::vector<GatewayId> lost;
    for (auto& [gateway, peer] : peers_) {
      take_messages(gateway, peer);
      const std::uint64_t keeps_up_to =
          std::max(peer.reached.value_or(UINT64_MAX), live_since_ != 0 ? live_since_ : next_tick_);
      const bool lags = keeps_up_to < next_tick_ &&
                        next_tick_ - keeps_up_to > schema_->ticks_in(replication::max_gateway_lag_seconds);
      if (lags || !present.contains(gateway)) lost.push_back(gateway);
    }
    for (const GatewayId gateway : lost) remove(gateway);
  }

  void remove(GatewayId gateway) {
    cluster_.log(fmt::format("a gateway has gone or fallen behind; its users have {:g} s to come back",
                             schema_->options().reconnect_seconds));
    endpoint_->sequencer.remove(gateway);
    peers_.erase(gateway);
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
  std::optional<Instant> answers_due_;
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
