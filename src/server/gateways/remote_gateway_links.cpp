#include "server/gateways/remote_gateway_links.hpp"

#include "base/system/activity.hpp"
#include "cluster/wire/broker_wire.hpp"
#include "replication/world_endpoint.hpp"
#include "server/gateways/gateway_lanes.hpp"
#include "world/query/capture.hpp"

#include <fmt/core.h>

namespace shardless::server {
namespace {

using cluster::RemoteGatewayLink;
using replication::GatewayId;

std::unique_ptr<cluster::Wire> open_feed(const RemoteGatewayLink::Dependencies& ties, GatewayId gateway) {
  return std::make_unique<cluster::BrokerWire>(ties.broker, ties.clock,
                                               ties.subjects.feed(ties.epoch, gateway), ties.link.self(),
                                               ties.link.workers() + 1);
}

void send_tick_delta(cluster::Wire& wire, const replication::TickDelta& tick_delta) {
  wire.send(wire.workers() - 1, tick_deltas_lane, encode(tick_delta));
}

class WorkerGatewayLink final : public RemoteGatewayLink {
 public:
  WorkerGatewayLink(const replication::ReplicationSchema& replication_schema, Dependencies ties)
      : replication_schema_(&replication_schema), ties_(std::move(ties)) {}

  void on_world(const World& world) override {
    publisher_.emplace(*replication_schema_, world);
    WorldAccess::subscribe(world, {}, [this](const std::shared_ptr<const Frame>& frame) {
      const TimedActivity activity{Activity::Kind::gateway};
      for (const auto& [gateway, tick_delta] : publisher_->cut(frame->tick))
        send_tick_delta(*wires_.at(gateway), tick_delta);
    });
  }

  void obey(const Bytes& details) override {
    for (const replication::PublishOrder& order : decode<std::vector<replication::PublishOrder>>(details)) {
      publisher_->obey(order);
      if (order.ends) {
        wires_.erase(order.gateway);
      } else if (!wires_.contains(order.gateway)) {
        wires_.emplace(order.gateway, open_feed(ties_, order.gateway));
      }
    }
  }

 private:
  const replication::ReplicationSchema* replication_schema_;
  Dependencies ties_;
  std::optional<replication::DeltaPublisher> publisher_;
  std::map<GatewayId, std::unique_ptr<cluster::Wire>> wires_;
};

class CoordinatorGatewayLink final : public RemoteGatewayLink {
 public:
  CoordinatorGatewayLink(const replication::ReplicationSchema& replication_schema, Dependencies ties)
      : replication_schema_(&replication_schema), ties_(std::move(ties)) {}

  void on_world(const World& world) override {
    next_tick_ = world.tick() + 1;
    endpoint_.emplace(*replication_schema_, world,
                      [this](std::uint64_t tick, std::map<GatewayId, replication::TickDelta> tick_deltas) {
                        next_tick_ = tick + 1;
                        for (const auto& [gateway, tick_delta] : tick_deltas)
                          send_tick_delta(*lines_.at(gateway).wire, tick_delta);
                      });
    // They may have missed ticks of the journal, and hold inputs that it lacks.
    const Instant deadline = ties_.clock.now() + ties_.lease;
    while (!gather() && ties_.clock.now() < deadline) ties_.pause(poll_interval);
    issue_orders();
  }

  void before_tick(LiveWorld& live) override {
    const TimedActivity activity{Activity::Kind::gateway};
    if (live_since_ == 0) live_since_ = next_tick_;
    gather();
    endpoint_->sequencer.submit(live);
    issue_orders();
  }

  bool is_behind() const override { return endpoint_ && endpoint_->sequencer.is_behind(); }

  /// A recovery starts at a snapshot, so it could not publish again what a gateway has missed before that.
  void await_snapshot(std::uint64_t tick) override {
    const auto has_had_it = [&](const auto& gateway) {
      const std::scoped_lock lock{mutex_};
      const auto line = lines_.find(gateway.first);
      return line == lines_.end() || line->second.progress() >= tick;
    };
    const Instant deadline = ties_.clock.now() + from_seconds(max_lag_seconds);
    while (!std::ranges::all_of(ties_.gateways(), has_had_it) && ties_.clock.now() < deadline)
      ties_.pause(poll_interval);
  }

 private:
  static constexpr std::chrono::milliseconds poll_interval{2};
  /// The workers hold what a gateway has yet to take.
  static constexpr double max_lag_seconds = 10;

  struct Line {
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
  bool gather() {
    const auto present = ties_.gateways();
    for (const auto& [gateway, label] : present) {
      // A wire cannot be taken up again, so one that was given up must come back with another id.
      if (!met_.insert(gateway).second) continue;
      Line line{open_feed(ties_, gateway)};
      const std::scoped_lock lock{mutex_};
      lines_.emplace(gateway, std::move(line));
    }
    std::vector<GatewayId> lost;
    bool have_all_answered = true;
    for (auto& [gateway, line] : lines_) {
      const std::scoped_lock lock{mutex_};
      while (const auto message = line.wire->poll(uploads_lane)) {
        line.reached = line.reached.value_or(next_tick_ - 1);
        endpoint_->sequencer.take(gateway, decode<replication::Upload>(message->bytes));
      }
      have_all_answered = have_all_answered && line.reached;
      const std::uint64_t keeps_up_to =
          std::max(line.progress(), live_since_ != 0 ? live_since_ : next_tick_);
      const bool lags = keeps_up_to < next_tick_ &&
                        next_tick_ - keeps_up_to > replication_schema_->ticks_in(max_lag_seconds);
      if (lags || !present.contains(gateway)) lost.push_back(gateway);
    }
    for (const GatewayId gateway : lost) lose(gateway);
    return have_all_answered;
  }

  void lose(GatewayId gateway) {
    ties_.log(fmt::format("a gateway has gone or fallen behind; its users have {:g} s to come back",
                          replication_schema_->options().reconnect_seconds));
    endpoint_->sequencer.lose(gateway);
    std::unique_lock lock{mutex_};
    const auto line = lines_.extract(gateway);
    // Closing a wire waits.
    lock.unlock();
  }

  void issue_orders() {
    if (const auto orders = endpoint_->issue_orders(); !orders.empty())
      ties_.link.order(Order::gateways, encode(orders));
  }

  const replication::ReplicationSchema* replication_schema_;
  Dependencies ties_;
  std::optional<replication::WorldEndpoint> endpoint_;
  std::uint64_t next_tick_ = 0;
  /// The first tick after the journal, or 0.
  std::uint64_t live_since_ = 0;
  std::set<GatewayId> met_;
  /// Guards `lines_` from the thread that writes snapshots, which adds and removes none.
  std::mutex mutex_;
  std::map<GatewayId, Line> lines_;
};

}  // namespace

std::function<std::unique_ptr<RemoteGatewayLink>(const RemoteGatewayLink::Dependencies&)>
remote_gateway_links(const Game& game) {
  return [replication_schema = std::make_shared<const replication::ReplicationSchema>(game)](
             const RemoteGatewayLink::Dependencies& ties) -> std::unique_ptr<RemoteGatewayLink> {
    if (ties.link.self() == 0) return std::make_unique<CoordinatorGatewayLink>(*replication_schema, ties);
    return std::make_unique<WorkerGatewayLink>(*replication_schema, ties);
  };
}

}  // namespace shardless::server
