#include "world/passes.hpp"

#include "sim/landing.hpp"
#include "sim/phases.hpp"
#include "sim/traced.hpp"
#include "world/exchange.hpp"
#include "world/handover.hpp"
#include "world/posting.hpp"
#include "world/router.hpp"
#include "world/shared_failure.hpp"

namespace shardless {

void Passes::land(LayerOutput& output) {
  landing_letters_.letters.absorb(output.changes);
  if (!landing_) landing_.emplace();
  landing_->absorb(output);
}

void Passes::begin(bool settles) {
  settles_ = settles;
  send_first_round();
}

void Passes::send_first_round() {
  WorkerState& worker = *worker_;
  worker.begin_round();
  send_handovers(worker);
  send_post(worker);
  worker.post.replacements.send(worker, landing_ ? &landing_letters_.letters : nullptr);
  Joining::announce(worker);
  if (landing_) {
    send_to_homes(worker, landing_letters_, Section::landing);
  } else if (settles_) {
    send_to_homes(worker, worker.post.in_flight, Section::letters);
  }
  worker.round.send(worker.statistics);
  awaiting_ = Awaiting::first_round;
}

void Passes::receive_first_round() {
  WorkerState& worker = *worker_;
  raise_shared_failure(worker);
  purpose_ = joining_.listen(worker) ? Purpose::join : (landing_ ? Purpose::land : Purpose::finish);
  const bool is_last = purpose_ == Purpose::finish && settles_;
  const bool places = std::exchange(arrivals_need_placing_, false);
  receive_handovers(worker);
  worker.each_site_in_parallel([&](Site& site) {
    absorb_arrivals(site);
    if (places) settle_places(site.data);
    if (worker.environment.plan.has_directory()) site.data.subscribers.refresh(site.data.store);
    if (is_last) site.ghost_sender.update(site.outgoing_ghosts);
  });
  receive_post(worker);
  worker.post.replacements.receive(worker);
  if (is_last) close_post(worker);
}

void Passes::send_second_round() {
  WorkerState& worker = *worker_;
  Consignment& letters = purpose_ == Purpose::land ? landing_letters_ : worker.post.in_flight;
  const bool routes = purpose_ == Purpose::land || (purpose_ == Purpose::finish && settles_);
  if (routes)
    receive_at_home(worker, letters, purpose_ == Purpose::land ? Section::landing : Section::letters);
  worker.begin_round();
  if (routes) send_letters(worker, letters);
  if (purpose_ == Purpose::join) joining_.answer(worker);
  if (purpose_ == Purpose::finish) {
    send_ghosts(worker);
    announce_timers(worker);
    const Traced traced{worker.environment, Traced::Kind::phase, "balance"};
    if (const Proposal proposal = balancer_.propose(); !proposal.empty())
      encode(worker.round.note(Section::proposal), proposal);
  }
  worker.round.send(worker.statistics);
  awaiting_ = Awaiting::second_round;
}

void Passes::finish() {
  WorkerState& worker = *worker_;
  receive_ghosts(worker);
  count_timers(worker);
  receive_letters(worker, worker.post.in_flight);
  receive_proposals(worker);
  worker.gather_reports();
  worker.statistics.cells = worker.cells().size();
  worker.statistics.entities = 0;
  for (const auto& site : worker.sites) worker.statistics.entities += site->data.store.size();
  awaiting_ = Awaiting::nothing;
}

void Passes::begin_again(FunctionRef<void(Site&)> before_departing) {
  worker_->each_site_in_parallel([&](Site& site) {
    before_departing(site);
    collect_departures(site, worker_->layout);
  });
  worker_->gather_reports();
  send_first_round();
}

void Passes::join() {
  arrivals_need_placing_ = joining_.resolve(*worker_);
  begin_again([&](Site& site) {
    if (!arrivals_need_placing_) settle_places(site.data);
  });
}

void Passes::apply_landing() {
  WorkerState& worker = *worker_;
  receive_letters(worker, landing_letters_);
  LayerOutput output = *std::exchange(landing_, std::nullopt);
  worker.post.outbox.absorb(output.outbox);
  worker.failures.insert(worker.failures.end(), output.failures.begin(), output.failures.end());
  worker.restored_report = std::move(output.restored);
  begin_again([&](Site& site) {
    land_changes(site.data);
    for (Rows& rows : site.address.cell ? std::span<Rows>{} : output.spawns) site.data.insert(rows);
    settle_places(site.data);
  });
  landing_letters_ = {};
}

bool Passes::advance() {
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
