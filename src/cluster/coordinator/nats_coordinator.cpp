#include "cluster/coordinator/nats_coordinator.hpp"

#include "base/system/activity.hpp"
#include "world/query/world_query.hpp"

#include <numeric>

namespace shardless::cluster {
namespace {

/// The journal is at most a second behind, so a tick that kills all processes is among those of this time.
constexpr std::chrono::seconds flush_each_tick_for{2};

}  // namespace

NatsCoordinator::NatsCoordinator(NodeContext& node, Term& term, WireLink& link, const Assignment& assignment)
    : ClusterBackend(link, {&node.clock, &link, assignment.pinned}),
      node_(&node),
      term_(&term),
      link_(&link),
      workers_(static_cast<int>(link.workers())),
      pinned_(std::reduce(assignment.pinned.begin(), assignment.pinned.end())) {}

std::unique_ptr<persistence::Storage> NatsCoordinator::open(const KeepOptions& keep) {
  if (shares_storage()) return node_->jetstream.storage();
  // A former coordinator has the file until it wakes up, or is killed.
  const Instant deadline = node_->clock.now() + 10 * node_->options.lease;
  while (true) {
    try {
      return WorldBackend::open(keep);
    } catch (const InputError&) {
      if (!node_->membership.started() || node_->clock.now() > deadline) throw;
      if (node_->membership.await_epoch_end(node_->options.heartbeat_interval())) throw Interrupted{};
    }
  }
}

LiveWorld NatsCoordinator::open(const Game& game, LiveOptions options) {
  const bool begins_run = !node_->membership.started();
  if (!begins_run) {
    // They were meant for the history that the run began with.
    options.keep.resume_before.reset();
    options.keep.discard_journal = false;
  }
  if (node_->space_reclaimer.needs_pruning()) node_->space_reclaimer.prune();
  LiveWorld live = LiveWorldAccess::open(game, options, this, node_->gateway_link);
  // A run that keeps less than the last may have no room for a snapshot until then.
  if (begins_run && live.resumed()) node_->space_reclaimer.prune();
  clear_suspect_tick();
  if (!std::exchange(term_->started, true)) store_term();
  opening_tick_ = live.world().tick();
  if (term_->suspect.tick <= opening_tick_) term_->suspect.tick = 0;
  if (term_->suspect.tick == SuspectTick::first_new_tick) term_->suspect.tick = opening_tick_ + 1;
  opened_at_ = node_->clock.now();
  node_->demand.begin_epoch(opened_at_, workers_ - pinned_);
  node_->membership.report(live.world().tick(), workers_wanted());
  return live;
}

void NatsCoordinator::store_term() { node_->jetstream.update_term(encode(*term_)); }

void NatsCoordinator::clear_suspect_tick() {
  if (!std::exchange(term_->suspect.retrying, false)) return;
  term_->suspect.tick = 0;
  store_term();
}

void NatsCoordinator::before_tick(std::uint64_t tick) {
  const TimedActivity activity{Activity::Kind::cluster};
  if (node_->membership.epoch_end()) throw Interrupted{};
  clear_suspect_tick();
  node_->tick = tick;
  if (tick != term_->suspect.tick) return;
  // A worker that has died since the last tick must not count against this one. Any query shows that.
  link_->order(Order::cells, encode(std::size_t{0}));
  link_->collect({});
  term_->suspect.retrying = true;
  store_term();
}

void NatsCoordinator::after_tick(LiveWorld& live) {
  clear_suspect_tick();
  const Instant now = node_->clock.now();
  if (term_->suspect.flushes_each_tick) {
    live.flush();
    term_->suspect.flushes_each_tick = now - opened_at_ < flush_each_tick_for;
    if (!term_->suspect.flushes_each_tick) store_term();
  }
  if (live.durable_tick() > opening_tick_ && std::exchange(term_->suspect.failed_epochs, 0) != 0)
    store_term();
  node_->demand.add_tick(now, busy_seconds_of(live.world()));
  node_->membership.report(live.world().tick(), workers_wanted());
}

}  // namespace shardless::cluster
