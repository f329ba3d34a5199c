#include "world/balance.hpp"

#include "world/load.hpp"
#include "world/shuffle.hpp"

#include <algorithm>

namespace shardless {
namespace {

// Hysteresis. Without it a cell near a threshold would hand over all its entities in every tick.
constexpr double merge_below_share = 0.5;
constexpr std::uint32_t merge_after_ticks = 4;
constexpr std::uint32_t remove_after_empty_ticks = 4;
constexpr double move_above_imbalance = 1.15;
constexpr std::uint64_t ticks_between_moves = 16;

/// Each cell counts as one more entity, so that empty ones gather on one worker too, where they can merge.
double weight_of(const Site& site) { return load_of(site) + 1; }

}  // namespace

void apply_proposals(WorkerState& worker) {
  const std::uint64_t version = worker.layout.version();
  worker.layout.apply(worker.proposals);
  if (worker.layout.version() == version) return;
  worker.statistics.splits += worker.proposals[worker.self].splits.size();
  worker.statistics.merges += worker.proposals[worker.self].merges.size();
  for (const auto& site : worker.sites) {
    site->data.place.retiring = site->address.cell && !worker.layout.has(*site->address.cell, site->serial);
  }
}

Balancer::Balancer(const WorkerState& worker)
    : worker_(&worker),
      deepest_(deepest_allowed(worker.environment.plan, worker.layout.partition(), worker.options)) {}

/// A cell also counts as full when it takes so long that other threads would wait for it.
std::vector<double> Balancer::loads_with_time() const {
  constexpr double least_seconds = 0.0005;
  constexpr double cells_per_thread = 3;
  constexpr double least_entities = 64;
  // The least of a few ticks, since a thread that is pre-empted once says nothing about its cell.
  const auto seconds_of = [](const Site& site) { return std::ranges::min(site.seconds); };
  double total = 0;
  for (const auto& site : worker_->cells()) total += seconds_of(*site);
  const int threads = worker_->environment.executor.threads();
  const double allowed = std::max(least_seconds, total / (threads * cells_per_thread));

  std::vector<double> loads;
  for (const auto& site : worker_->cells()) {
    const double counted = load_of(*site);
    const double fullness = threads > 1 ? std::min(seconds_of(*site) / allowed, counted / least_entities) : 0;
    loads.push_back(std::max(counted, fullness * static_cast<double>(worker_->options.split_above)));
  }
  return loads;
}

void Balancer::propose_splits(std::span<const double> loads, Proposal& proposal) const {
  const auto limit = static_cast<double>(worker_->options.split_above);
  for (std::size_t cell = 0; cell < loads.size(); ++cell) {
    if (loads[cell] <= limit) continue;
    plan_splits(*worker_->cells()[cell], worker_->layout.partition(), limit / loads[cell], deepest_,
                proposal.splits);
  }
}

void Balancer::propose_merges(std::span<const double> loads, Proposal& proposal) const {
  const double limit = merge_below_share * static_cast<double>(worker_->options.split_above);
  std::size_t next_cell = 0;
  // Returns the load below the node, or more than any limit if one of its cells cannot merge.
  const auto visit = [&](const auto& self, const CellTree::Node& node) -> double {
    if (node.is_cell()) {
      if (worker_->layout.owner(node.key) != worker_->self) return HUGE_VAL;
      const std::size_t cell = next_cell++;
      return worker_->cells()[cell]->age >= merge_after_ticks ? loads[cell] : HUGE_VAL;
    }
    const std::size_t first_cell = next_cell;
    const std::size_t first_merge = proposal.merges.size();
    double load = 0;
    for (const auto& child : node.children) load += child ? self(self, *child) : 0;
    if (load < limit && next_cell != first_cell) {
      proposal.merges.resize(first_merge);
      proposal.merges.push_back(node.key);
    }
    return load;
  };
  visit(visit, worker_->layout.tree().root());
}

/// Every worker sees the same loads, so each cut falls in the stretch of exactly one, which places it.
void Balancer::propose_cuts(Proposal& proposal) {
  const std::vector<Proposal>& last = worker_->proposals;
  const WorkerRange range = worker_->layout.range();
  if (range.count < 2 || last.empty() || proposals_made_ < next_cut_) return;
  double total = 0;
  double before = 0;
  for (WorkerIndex worker = 0; worker < last.size(); ++worker) {
    if (worker == worker_->self) before = total;
    total += last[worker].load;
  }
  const bool small = worker_->options.cells == 0 &&
                     total < merge_below_share * static_cast<double>(worker_->options.split_above);
  const double share = small ? total : total / range.count;
  const double most = std::ranges::max(last, {}, &Proposal::load).load;
  if (small ? last[range.first].load == total : most <= move_above_imbalance * share) return;
  next_cut_ = proposals_made_ + ticks_between_moves;

  const double own = last[worker_->self].load;
  const auto cells = worker_->cells();
  for (WorkerIndex worker = range.first + 1; worker < range.end(); ++worker) {
    const double target = share * (worker - range.first);
    if (small && worker_->self == 0) proposal.cuts[worker] = end_of_curve;
    if (small || cells.empty() || target < before || target >= before + own) continue;
    double left = (target - before) / own * proposal.load;
    std::size_t cell = 0;
    for (; cell < cells.size() && left > weight_of(*cells[cell]) / 2; ++cell) left -= weight_of(*cells[cell]);
    proposal.cuts[worker] = cell < cells.size() ? cells[cell]->key() : worker_->layout.end_of(worker_->self);
  }
}

Proposal Balancer::propose() {
  const RunOptions& options = worker_->options;
  const std::uint64_t number = proposals_made_++;
  Proposal proposal;
  if (options.cells == 1) return proposal;
  for (const auto& site : worker_->cells()) {
    proposal.load += weight_of(*site);
    if (site->ticks_empty >= remove_after_empty_ticks && worker_->layout.tree().size() > 1) {
      proposal.removals.push_back(site->key());
    }
  }

  if (options.cells > 1 && number == 0 && worker_->self == worker_->layout.range().first) {
    proposal.fixed_depth = depth_for_cell_count(worker_->site_at(CellKey{}), worker_->layout.partition(),
                                                options.cells, deepest_);
  }
  if (options.shuffle != 0) {
    propose_at_random(*worker_, deepest_, Random{combine(combine(options.shuffle, number), worker_->self)},
                      proposal);
    return proposal;
  }
  if (options.cells == 0) {
    const std::vector<double> loads = loads_with_time();
    propose_splits(loads, proposal);
    propose_merges(loads, proposal);
  }
  // The first loads that anyone hears of are from before the first splits.
  if (number >= 2) propose_cuts(proposal);
  return proposal;
}

}  // namespace shardless
