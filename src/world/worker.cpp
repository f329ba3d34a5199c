#include "world/worker.hpp"

#include "sim/phases.hpp"
#include "world/exchange.hpp"
#include "world/handover.hpp"
#include "world/posting.hpp"
#include "world/router.hpp"

#include <chrono>

namespace shardless {

void Worker::begin_start_pass(int pass) {
  // Ghosts and letters for a layout that is about to change would only take time and memory.
  settled_ = pass + 1 == start_passes;
  if (pass == 0) state_.environment.begin_tick(state_.options.start_tick);
  if (pass == 0 && state_.self == 0) start_world(state_.site_at(CellKey{}).data, state_.placeless().data);
  apply_proposals(state_);
  state_.each_site_in_parallel([&](Site& site) { collect_departures(site, state_.layout); });
  if (!gather_reports()) raise(state_.failures.front(), state_.environment.tick());
  send_first_round({});
  state_.statistics.handovers = 0;
}

/// One cell goes through all these phases at once, while its entities are in the cache.
void Worker::tick_site(Site& site, std::span<const Edit> edits) const {
  const auto began = std::chrono::steady_clock::now();
  const bool hosts_background = site.address == Address{background_host};
  index_phase(site.data);
  deliver_phase(site.data);
  if (!run_phase(site.data) || (hosts_background && !run_background(site.data))) return;
  commit_phase(site.data, edits, hosts_background);
  collect_departures(site, state_.layout);

  std::shift_right(site.seconds.begin(), site.seconds.end(), 1);
  site.seconds.front() = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  ++site.age;
  site.ticks_empty = site.data.store.size() == 0 ? site.ticks_empty + 1 : 0;
}

bool Worker::gather_reports() {
  for (const auto& site : state_.sites) {
    CellData& cell = site->data;
    state_.failures.insert(state_.failures.end(), cell.failures.begin(), cell.failures.end());
    state_.despawned.insert(state_.despawned.end(), cell.despawned.begin(), cell.despawned.end());
    state_.statistics.indexed += std::exchange(cell.rows_indexed, 0);
    state_.statistics.deliveries += std::exchange(cell.deliveries, 0);
    cell.failures.clear();
    cell.despawned.clear();
  }
  return std::ranges::none_of(state_.failures,
                              [&](const Failure& failure) { return state_.environment.stops(failure); });
}

bool Worker::begin_tick(std::uint64_t tick, const TickInputs& inputs) {
  state_.statistics = {};
  state_.failures.clear();
  state_.despawned.clear();
  state_.environment.begin_tick(tick);
  route_locally(state_, inputs.messages);
  apply_proposals(state_);
  state_.each_site_in_parallel([&](Site& site) { tick_site(site, inputs.edits); });
  if (!gather_reports()) return false;
  send_first_round(inputs.messages);
  return true;
}

void Worker::send_first_round(const Mailbag& inputs) {
  state_.begin_round();
  send_handovers(state_);
  collect_post(state_);
  if (settled_) send_post(state_, inputs);
  state_.round.send(state_.statistics);
  awaiting_ = Awaiting::first_round;
}

void Worker::receive_first_round() {
  receive_handovers(state_);
  const bool has_messages = state_.environment.plan.channels.size() != 0;
  state_.each_site_in_parallel([&](Site& site) {
    absorb_arrivals(site);
    if (has_messages) site.data.subscribers.refresh(site.data.store);
    if (settled_) site.ghost_sender.update(site.outgoing_ghosts);
  });
  settle_addresses(state_);
  if (settled_) receive_post(state_);
}

void Worker::send_second_round() {
  state_.begin_round();
  send_ghosts(state_);
  send_letters(state_);
  encode(state_.round.note(Section::proposal), balancer_.propose());
  state_.round.send(state_.statistics);
  awaiting_ = Awaiting::second_round;
}

void Worker::receive_second_round() {
  receive_ghosts(state_);
  receive_letters(state_);
  state_.proposals.clear();
  state_.round.each_record(Section::proposal, [&](ByteReader& in, WorkerIndex) {
    state_.proposals.push_back(decode<Proposal>(in));
  });
  state_.statistics.cells = state_.cells().size();
  state_.statistics.entities = 0;
  for (const auto& site : state_.sites) state_.statistics.entities += site->data.store.size();
  awaiting_ = Awaiting::nothing;
}

bool Worker::advance() {
  if (awaiting_ == Awaiting::first_round && state_.round.poll()) {
    receive_first_round();
    send_second_round();
  }
  if (awaiting_ == Awaiting::second_round && state_.round.poll()) receive_second_round();
  return awaiting_ == Awaiting::nothing;
}

}  // namespace shardless
