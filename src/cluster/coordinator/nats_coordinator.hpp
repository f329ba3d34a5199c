#pragma once

#include "cluster/coordinator/cluster_backend.hpp"
#include "cluster/coordinator/space_reclaimer.hpp"
#include "cluster/coordinator/worker_demand.hpp"
#include "cluster/membership/membership.hpp"

namespace shardless::cluster {

/// What lasts from one epoch of a process to the next.
struct NodeContext {
  const NodeOptions& options;
  Clock& clock;
  Membership& membership;
  persistence::JetStreamWorld& jetstream;
  SpaceReclaimer space_reclaimer{options, clock, jetstream};
  WorkerDemand demand{options.tick_seconds};
  /// The last that this process has begun in its epoch, or 0.
  std::uint64_t tick = 0;
  /// That of its epoch, if any.
  RemoteGatewayLink* gateway_link = nullptr;
};

/// Coordinates one epoch on NATS. It keeps the term's suspect tick up to date, so that the next coordinator
/// can tell whether the same tick has killed again.
class NatsCoordinator final : public Coordinator, private ClusterBackend {
 public:
  NatsCoordinator(NodeContext& node, Term& term, WireLink& link, const Assignment& assignment);

  LiveWorld open(const Game& game, LiveOptions options) override;
  void after_tick(LiveWorld& live) override;
  bool is_behind() const override {
    return node_->gateway_link != nullptr && node_->gateway_link->is_behind();
  }
  Directive directive() override { return node_->membership.directive(); }
  int workers_wanted() const override { return node_->demand.wanted() + pinned_; }
  std::optional<bool> paused() const override { return node_->membership.paused(); }
  void announce_pause(bool paused) override { node_->membership.announce_pause(paused); }
  std::uint64_t step_goal() const override { return node_->membership.step_goal(); }
  void announce_step_goal(std::uint64_t tick) override { node_->membership.announce_step_goal(tick); }
  std::map<MemberId, std::string> gateways() const override { return node_->membership.gateways(); }

 private:
  std::unique_ptr<persistence::Storage> open(const KeepOptions& keep) override;
  void before_tick(std::uint64_t tick) override;
  bool shares_storage() const override { return !node_->options.in_file; }

  void clear_suspect_tick();
  void store_term();

  NodeContext* node_;
  Term* term_;
  ClusterLink* link_;
  int workers_;
  int pinned_;
  Instant opened_at_;
  std::uint64_t opening_tick_ = 0;
};

}  // namespace shardless::cluster
