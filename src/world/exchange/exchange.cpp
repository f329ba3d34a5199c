#include "world/exchange/exchange.hpp"

#include "cell/layers/layer_changes.hpp"
#include "cell/phases/phases.hpp"
#include "cell/phases/row_order.hpp"
#include "cell/trace_scope.hpp"
#include "world/exchange/entity_transfer.hpp"
#include "world/exchange/handover.hpp"
#include "world/messages/home_routing.hpp"
#include "world/messages/outbox_exchange.hpp"
#include "world/messages/router.hpp"
#include "world/tick/shared_failure.hpp"

namespace shardless {

void Exchange::add_layer_output(LayerOutput& output) {
  layer_changes_.messages.absorb(output.changes);
  if (!layer_output_) layer_output_.emplace();
  layer_output_->absorb(output);
}

void Exchange::begin(bool is_final) {
  is_final_ = is_final;
  send_first_round();
}

void Exchange::send_first_round() {
  WorkerState& worker = *worker_;
  worker.begin_round();
  send_handovers(worker);
  send_outboxes(worker);
  worker.messaging.replacements.send(worker, layer_output_ ? &layer_changes_.messages : nullptr);
  AttachmentResolver::send_links(worker);
  spaces_.send_changes(worker);
  if (layer_output_) {
    send_to_homes(worker, layer_changes_, RecordKind::layer_changes);
  } else if (is_final_) {
    send_to_homes(worker, worker.messaging.in_flight, RecordKind::messages);
  }
  worker.round.send(worker.statistics);
  awaiting_ = Awaiting::first_round;
}

Exchange::Purpose Exchange::next_purpose() {
  spaces_.receive_changes(*worker_);
  if (attachments_.receive_links(*worker_)) return Purpose::attach;
  if (layer_output_) return Purpose::apply_layers;
  return is_final_ && spaces_.settle() ? Purpose::clear_spaces : Purpose::finish;
}

void Exchange::receive_first_round() {
  WorkerState& worker = *worker_;
  raise_shared_failure(worker);
  purpose_ = next_purpose();
  const bool is_last = purpose_ == Purpose::finish && is_final_;
  const bool places = std::exchange(arrivals_need_placing_, false);
  receive_handovers(worker);
  worker.each_cell_in_parallel([&](OwnedCell& cell) {
    absorb_arrivals(cell);
    if (places) finish_positions(cell.data);
    if (is_last) order_rows(cell.data);
    if (worker.environment.plan.has_directory()) cell.data.subscribers.refresh(cell.data.store);
    if (is_last) cell.ghost_sender.update(cell.outgoing_ghosts);
  });
  receive_outboxes(worker);
  worker.messaging.replacements.receive(worker);
  if (is_last) finish_messages(worker);
}

void Exchange::send_second_round() {
  WorkerState& worker = *worker_;
  RoutedMessages& messages = purpose_ == Purpose::apply_layers ? layer_changes_ : worker.messaging.in_flight;
  const bool routes = purpose_ == Purpose::apply_layers || (purpose_ == Purpose::finish && is_final_);
  if (routes)
    receive_at_home(worker, messages,
                    purpose_ == Purpose::apply_layers ? RecordKind::layer_changes : RecordKind::messages);
  worker.begin_round();
  if (routes) send_messages(worker, messages);
  if (purpose_ == Purpose::attach) attachments_.send_roots(worker);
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
  receive_messages(worker, worker.messaging.in_flight);
  receive_proposals(worker);
  worker.gather_reports();
  worker.statistics.cells = worker.spatial_cells().size();
  worker.statistics.entities = 0;
  for (const auto& cell : worker.owned_cells) worker.statistics.entities += cell->data.store.size();
  awaiting_ = Awaiting::nothing;
}

void Exchange::begin_again(FunctionRef<void(OwnedCell&)> before_departing) {
  worker_->each_cell_in_parallel([&](OwnedCell& cell) {
    before_departing(cell);
    collect_departures(cell, worker_->layout);
  });
  worker_->gather_reports();
  send_first_round();
}

void Exchange::attach() {
  arrivals_need_placing_ = attachments_.resolve(*worker_);
  begin_again([&](OwnedCell& cell) {
    if (!arrivals_need_placing_) finish_positions(cell.data);
  });
}

void Exchange::apply_layer_output() {
  WorkerState& worker = *worker_;
  receive_messages(worker, layer_changes_);
  LayerOutput output = *std::exchange(layer_output_, std::nullopt);
  worker.messaging.outbox.absorb(output.outbox);
  worker.failures.insert(worker.failures.end(), output.failures.begin(), output.failures.end());
  worker.restored_report = std::move(output.restored);
  begin_again([&](OwnedCell& cell) {
    apply_layer_changes(cell.data);
    for (Rows& rows : cell.address.cell ? std::span<Rows>{} : output.spawns) insert_spawned(cell.data, rows);
    finish_positions(cell.data);
  });
  layer_changes_ = {};
}

bool Exchange::advance() {
  while (awaiting_ != Awaiting::nothing && worker_->round.poll()) {
    if (awaiting_ == Awaiting::first_round) {
      receive_first_round();
      send_second_round();
    } else if (purpose_ == Purpose::attach) {
      attach();
    } else if (purpose_ == Purpose::apply_layers) {
      apply_layer_output();
    } else if (purpose_ == Purpose::clear_spaces) {
      begin_again([&](OwnedCell& cell) { spaces_.clear(*worker_, cell); });
    } else {
      finish();
    }
  }
  return awaiting_ == Awaiting::nothing;
}

}  // namespace shardless
