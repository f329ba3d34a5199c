#include "world/worker.hpp"

#include "sim/phases.hpp"
#include "world/exchange.hpp"
#include "world/handover.hpp"

#include <chrono>

namespace shardless {

void Worker::begin_start_pass(int pass) {
  // Ghosts for a layout that is about to change would only take time and memory.
  wants_ghosts_ = pass + 1 == start_passes;
  if (pass == 0) state_.environment.begin_tick(state_.options.start_tick);
  if (pass == 0 && state_.self == 0) start_world(state_.placeless().data);
  apply_proposals(state_);
  state_.each_site_in_parallel([&](Site& site) { collect_departures(site, state_.layout); });
  send_handovers(state_);
  state_.statistics.handovers = 0;
  awaiting_ = Awaiting::handovers;
}

/// One cell goes through all these phases at once, while its entities are in the cache.
void Worker::tick_site(Site& site, std::span<const Edit> edits) const {
  const auto began = std::chrono::steady_clock::now();
  index_phase(site.data);
  if (!run_phase(site.data)) return;
  commit_phase(site.data, edits, site.address == Address{0});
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
    cell.failures.clear();
    cell.despawned.clear();
  }
  return std::ranges::none_of(state_.failures,
                              [&](const Failure& failure) { return state_.environment.stops(failure); });
}

bool Worker::begin_tick(std::uint64_t tick, std::span<const Edit> edits) {
  state_.statistics = {};
  state_.failures.clear();
  state_.despawned.clear();
  state_.environment.begin_tick(tick);
  apply_proposals(state_);
  state_.each_site_in_parallel([&](Site& site) { tick_site(site, edits); });
  if (!gather_reports()) return false;
  send_handovers(state_);
  awaiting_ = Awaiting::handovers;
  return true;
}

bool Worker::advance() {
  if (awaiting_ == Awaiting::handovers && state_.round.poll()) {
    receive_handovers(state_);
    state_.each_site_in_parallel([&](Site& site) {
      absorb_arrivals(site);
      if (wants_ghosts_) site.ghost_sender.update(site.outgoing_ghosts);
    });
    send_ghosts(state_, balancer_.propose());
    awaiting_ = Awaiting::ghosts;
  }
  if (awaiting_ == Awaiting::ghosts && state_.round.poll()) {
    receive_ghosts(state_);
    state_.statistics.cells = state_.cells().size();
    state_.statistics.entities = 0;
    for (const auto& site : state_.sites) state_.statistics.entities += site->data.store.size();
    awaiting_ = Awaiting::nothing;
  }
  return awaiting_ == Awaiting::nothing;
}

}  // namespace shardless
