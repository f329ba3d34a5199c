#pragma once

#include "cluster/demand.hpp"
#include "cluster/leader.hpp"
#include "cluster/membership.hpp"
#include "cluster/store_room.hpp"

namespace shardless::cluster {

/// What lasts from one epoch of a process to the next.
struct NodeParts {
  const NodeOptions& options;
  Clock& clock;
  Membership& membership;
  storage::SharedWorld& shared;
  StoreRoom room{options, clock, shared};
  Demand demand{options.tick_seconds};
  /// The last that this process has begun in its epoch, or 0.
  std::uint64_t tick = 0;
  /// That of its epoch, if any.
  Companion* companion = nullptr;
};

/// The helm of one epoch on NATS. It keeps the term's suspicion up to date, so that whoever leads next can
/// tell whether the same tick has killed again.
class Coordinator final : public Helm, private Leader {
 public:
  Coordinator(NodeParts& node, Term& term, WireLink& link, const Seating& seating);

  LiveWorld open(const Game& game, LiveOptions options) override;
  void take_inputs(LiveWorld& live) override;
  void after_tick(LiveWorld& live) override;
  bool is_behind() const override { return node_->companion != nullptr && node_->companion->is_behind(); }
  Course course() override { return node_->membership.course(); }
  int workers_wanted() const override { return node_->demand.wanted() + pinned_; }
  std::optional<bool> paused() const override { return node_->membership.paused(); }
  void announce_pause(bool paused) override { node_->membership.announce_pause(paused); }
  std::uint64_t step_goal() const override { return node_->membership.step_goal(); }
  void announce_step_goal(std::uint64_t tick) override { node_->membership.announce_step_goal(tick); }
  std::map<MemberId, std::string> gateways() const override { return node_->membership.gateways(); }

 private:
  std::unique_ptr<storage::Storage> open(const KeepOptions& keep) override;
  void on_world(World& world) override;
  void await_snapshot(std::uint64_t tick) override;
  bool shares_storage() const override { return !node_->options.in_file; }

  void before_tick(std::uint64_t tick);
  void note_survival();
  void amend();

  NodeParts* node_;
  Term* term_;
  Link* peers_;
  int workers_;
  int pinned_;
  Instant opened_at_;
  std::uint64_t opening_tick_ = 0;
};

}  // namespace shardless::cluster
