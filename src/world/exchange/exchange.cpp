#include "world/exchange/exchange.hpp"

#include "cell/layers/layer_changes.hpp"
#include "cell/phases/phases.hpp"
#include "cell/trace_scope.hpp"
#include "world/exchange/entity_transfer.hpp"
#include "world/exchange/handover.hpp"
#include "world/messages/home_routing.hpp"
#include "world/messages/router.hpp"
#include "world/tick/shared_failure.hpp"

namespace shardless {

void Exchange::land(LayerOutput& output) {
  landing_messages_.messages.absorb(output.changes);
  if (!landing_) landing_.emplace();
  landing_->absorb(output);
}

void Exchange::begin(bool settles) {
  settles_ = settles;
  send_first_round();
}

void Exchange::send_first_round() {
  WorkerState& worker = *worker_;
  worker.begin_round();
  send_handovers(worker);
  send_post(worker);
  worker.post.replacements.send(worker, landing_ ? &landing_messages_.messages : nullptr);
  AttachmentResolver::announce(worker);
  if (landing_) {
    send_to_homes(worker, landing_messages_, RecordKind::landing);
  } else if (settles_) {
    send_to_homes(worker, worker.post.in_flight, RecordKind::messages);
  }
  worker.round.send(worker.statistics);
  awaiting_ = Awaiting::first_round;
}

void Exchange::receive_first_round() {
  WorkerState& worker = *worker_;
  raise_shared_failure(worker);
  purpose_ = joining_.listen(worker) ? Purpose::join : (landing_ ? Purpose::land : Purpose::finish);
  const bool is_last = purpose_ == Purpose::finish && settles_;
  const bool places = std::exchange(arrivals_need_placing_, false);
  receive_handovers(worker);
  worker.each_owned_cell_in_parallel([&](OwnedCell& owned_cell) {
    absorb_arrivals(owned_cell);
    if (places) settle_places(owned_cell.data);
    if (worker.environment.plan.has_directory()) owned_cell.data.subscribers.refresh(owned_cell.data.store);
    if (is_last) owned_cell.ghost_sender.update(owned_cell.outgoing_ghosts);
  });
  receive_post(worker);
  worker.post.replacements.receive(worker);
  if (is_last) close_post(worker);
}

void Exchange::send_second_round() {
  WorkerState& worker = *worker_;
  RoutedMessages& messages = purpose_ == Purpose::land ? landing_messages_ : worker.post.in_flight;
  const bool routes = purpose_ == Purpose::land || (purpose_ == Purpose::finish && settles_);
  if (routes)
    receive_at_home(worker, messages, purpose_ == Purpose::land ? RecordKind::landing : RecordKind::messages);
  worker.begin_round();
  if (routes) send_messages(worker, messages);
  if (purpose_ == Purpose::join) joining_.answer(worker);
  if (purpose_ == Purpose::finish) {
    send_ghosts(worker);
    announce_timers(worker);
    const TraceScope traced{worker.environment, TraceScope::Kind::phase, "balance"};
    if (const Proposal proposal = balancer_.propose(); !proposal.empty())
      encode(worker.round.note(RecordKind::proposal), proposal);
  }
  worker.round.send(worker.statistics);
  awaiting_ = Awaiting::second_round;
}

void Exchange::finish() {
  WorkerState& worker = *worker_;
  receive_ghosts(worker);
  count_timers(worker);
  receive_messages(worker, worker.post.in_flight);
  receive_proposals(worker);
  worker.gather_reports();
  worker.statistics.cells = worker.cells().size();
  worker.statistics.entities = 0;
  for (const auto& owned_cell : worker.owned_cells)
    worker.statistics.entities += owned_cell->data.store.size();
  awaiting_ = Awaiting::nothing;
}

void Exchange::begin_again(FunctionRef<void(OwnedCell&)> before_departing) {
  worker_->each_owned_cell_in_parallel([&](OwnedCell& owned_cell) {
    before_departing(owned_cell);
    collect_departures(owned_cell, worker_->layout);
  });
  worker_->gather_reports();
  send_first_round();
}

void Exchange::join() {
  arrivals_need_placing_ = joining_.resolve(*worker_);
  begin_again([&](OwnedCell& owned_cell) {
    if (!arrivals_need_placing_) settle_places(owned_cell.data);
  });
}

void Exchange::apply_landing() {
  WorkerState& worker = *worker_;
  receive_messages(worker, landing_messages_);
  LayerOutput output = *std::exchange(landing_, std::nullopt);
  worker.post.outbox.absorb(output.outbox);
  worker.failures.insert(worker.failures.end(), output.failures.begin(), output.failures.end());
  worker.restored_report = std::move(output.restored);
  begin_again([&](OwnedCell& owned_cell) {
    land_changes(owned_cell.data);
    for (Rows& rows : owned_cell.address.cell ? std::span<Rows>{} : output.spawns)
      owned_cell.data.insert(rows);
    settle_places(owned_cell.data);
  });
  landing_messages_ = {};
}

bool Exchange::advance() {
  while (awaiting_ != Awaiting::nothing && worker_->round.poll()) {
    if (awaiting_ == Awaiting::first_round) {
      receive_first_round();
      send_second_round();
    } else if (purpose_ == Purpose::join) {
      join();
    } else if (purpose_ == Purpose::land) {
      apply_landing();
    } else {
      finish();
    }
  }
  return awaiting_ == Awaiting::nothing;
}

}  // namespace shardless
