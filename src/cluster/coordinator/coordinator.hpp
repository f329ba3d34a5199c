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
  persistence::JetStreamWorld& shared;
  SpaceReclaimer room{options, clock, shared};
  WorkerDemand demand{options.tick_seconds};
  /// The last that this process has begun in its epoch, or 0.
  std::uint64_t tick = 0;
  /// That of its epoch, if any.
  RemoteGatewayLink* gateway_link = nullptr;
};

/// The driver of one epoch on NATS. It keeps the term's suspicion up to date, so that whoever leads next can
/// tell whether the same tick has killed again.
class Coordinator final : public ClusterDriver, private ClusterBackend {
 public:
  Coordinator(NodeContext& node, Term& term, WireLink& link, const Assignment& assignment);

  LiveWorld open(const Game& game, LiveOptions options) override;
  void take_inputs(LiveWorld& live) override;
  void after_tick(LiveWorld& live) override;
  bool is_behind() const override {
    return node_->gateway_link != nullptr && node_->gateway_link->is_behind();
  }
  Directive course() override { return node_->membership.directive(); }
  int workers_wanted() const override { return node_->demand.wanted() + pinned_; }
  std::optional<bool> paused() const override { return node_->membership.paused(); }
  void announce_pause(bool paused) override { node_->membership.announce_pause(paused); }
  std::uint64_t step_goal() const override { return node_->membership.step_goal(); }
  void announce_step_goal(std::uint64_t tick) override { node_->membership.announce_step_goal(tick); }
  std::map<MemberId, std::string> gateways() const override { return node_->membership.gateways(); }

 private:
  std::unique_ptr<persistence::Storage> open(const KeepOptions& keep) override;
  void on_world(World& world) override;
  void await_snapshot(std::uint64_t tick) override;
  bool shares_storage() const override { return !node_->options.in_file; }

  void before_tick(std::uint64_t tick);
  void note_survival();
  void amend();

  NodeContext* node_;
  Term* term_;
  ClusterLink* peers_;
  int workers_;
  int pinned_;
  Instant opened_at_;
  std::uint64_t opening_tick_ = 0;
};

}  // namespace shardless::cluster
