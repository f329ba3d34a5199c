#include "world/partition/balance.hpp"

#include "world/partition/load.hpp"
#include "world/partition/shuffle.hpp"

#include <algorithm>
#include <numeric>

namespace shardless {
namespace {

// Hysteresis. Without it a cell near a threshold would hand over all its entities in every tick.
constexpr double merge_below_share = 0.5;
constexpr std::uint32_t merge_after_ticks = 4;
constexpr std::uint32_t remove_after_empty_ticks = 4;
constexpr double move_above_imbalance = 1.15;
constexpr std::uint64_t ticks_between_moves = 16;
/// A cluster's tick takes as long as its slowest worker, whereas the workers of one process share its
/// threads.
constexpr double cluster_imbalance = 1.07;
constexpr std::uint64_t ticks_between_loads = 8;
/// Less than this is mostly noise.
constexpr double least_telling_seconds = 0.001;

/// Each cell counts as one more entity, so that empty ones gather on one worker too, where they can merge.
double weight_of(const OwnedCell& cell) { return load_of(cell) + 1; }

}  // namespace

void receive_proposals(WorkerState& worker) {
  worker.proposals.assign(worker.layout.workers(), {});
  worker.round.each_record(RecordKind::proposal, [&](ByteReader& in, WorkerIndex from) {
    worker.proposals[from] = decode<Proposal>(in);
  });
}

void apply_proposals(WorkerState& worker) {
  const std::uint64_t version = worker.layout.version();
  worker.layout.apply(worker.proposals);
  if (worker.layout.version() == version) return;
  worker.statistics.splits += worker.proposals[worker.self].splits.size();
  worker.statistics.merges += worker.proposals[worker.self].merges.size();
  for (const auto& cell : worker.owned_cells) {
    cell->data.place.retiring = cell->address.cell && !worker.layout.has(*cell->address.cell, cell->serial);
  }
}

Balancer::Balancer(const WorkerState& worker)
    : worker_(&worker),
      deepest_(deepest_allowed(worker.environment.plan, worker.layout.partition(), worker.options)) {}

Load Balancer::measure() const {
  Load load;
  if (worker_->spatial_cells().empty()) return load;
  for (const auto& cell : worker_->spatial_cells()) load.weight += weight_of(*cell);
  auto seconds = worker_->seconds;
  std::ranges::sort(seconds);
  load.seconds = seconds[seconds.size() / 2];
  return load;
}

double Balancer::split_limit() const {
  const auto limit = static_cast<double>(worker_->options.split_above);
  const WorkerIndex workers = worker_->layout.range().count;
  return worker_->in_cluster() && workers > 1 && total_weight_ > 0
             ? std::min(limit, movable_load(total_weight_, workers))
             : limit;
}

/// A cell also counts as full when it takes so long that other threads would wait for it.
std::vector<double> Balancer::loads_with_time() const {
  constexpr double least_seconds = 0.0005;
  constexpr double cells_per_thread = 3;
  constexpr double least_entities = 64;
  // The least of a few ticks, since a thread that is pre-empted once says nothing about its cell.
  const auto seconds_of = [](const OwnedCell& cell) { return std::ranges::min(cell.seconds); };
  double total = 0;
  for (const auto& cell : worker_->spatial_cells()) total += seconds_of(*cell);
  const int threads = worker_->environment.executor.threads();
  const double allowed = std::max(least_seconds, total / (threads * cells_per_thread));

  std::vector<double> loads;
  for (const auto& cell : worker_->spatial_cells()) {
    const double counted = load_of(*cell);
    const double fullness = threads > 1 ? std::min(seconds_of(*cell) / allowed, counted / least_entities) : 0;
    loads.push_back(std::max(counted, fullness * split_limit()));
  }
  return loads;
}

void Balancer::propose_splits(std::span<const double> loads, Proposal& proposal) const {
  const double limit = split_limit();
  for (std::size_t cell = 0; cell < loads.size(); ++cell) {
    if (loads[cell] <= limit) continue;
    plan_splits(*worker_->spatial_cells()[cell], worker_->layout.partition(), limit / loads[cell], deepest_,
                proposal.splits);
  }
}

void Balancer::propose_merges(std::span<const double> loads, Proposal& proposal) const {
  const double limit = merge_below_share * split_limit();
  std::size_t next_cell = 0;
  // Returns the load below the node, or more than any limit if one of its cells cannot merge.
  const auto visit = [&](const auto& self, const CellTree::Node& node) -> double {
    if (node.is_cell()) {
      if (worker_->layout.owner(node.key) != worker_->self) return HUGE_VAL;
      const std::size_t cell = next_cell++;
      return worker_->spatial_cells()[cell]->age >= merge_after_ticks ? loads[cell] : HUGE_VAL;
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
  if (range.count < 2 || !last.front().load || proposals_made_ < next_cut_) return;
  // Time also tells a slow machine from a quick one.
  const bool by_time = worker_->in_cluster() && std::ranges::any_of(last, [](const Proposal& other) {
                         return other.load.value_or(Load{}).seconds > least_telling_seconds;
                       });
  std::vector<double> loads;
  for (const Proposal& other : last)
    loads.push_back(other.load.value_or(Load{}).*(by_time ? &Load::seconds : &Load::weight));
  const double total = std::reduce(loads.begin(), loads.end());
  const double before = std::reduce(loads.begin(), loads.begin() + worker_->self);
  const bool small =
      !worker_->in_cluster() && worker_->options.cells == 0 && total < merge_below_share * split_limit();
  const double share = small ? total : total / range.count;
  const double imbalance = worker_->in_cluster() ? cluster_imbalance : move_above_imbalance;
  if (small ? loads[range.first] == total : std::ranges::max(loads) <= imbalance * share) return;
  next_cut_ = proposals_made_ + ticks_between_moves;

  const double own = loads[worker_->self];
  const auto cells = worker_->spatial_cells();
  const auto cost = [&](std::size_t cell) {
    return by_time ? cells[cell]->seconds.front() : weight_of(*cells[cell]);
  };
  double own_cost = 0;
  for (std::size_t cell = 0; cell < cells.size(); ++cell) own_cost += cost(cell);
  for (WorkerIndex worker = range.first + 1; worker < range.end(); ++worker) {
    const double target = share * (worker - range.first);
    if (small && worker_->self == 0) proposal.cuts[worker] = end_of_curve;
    if (small || cells.empty() || target < before || target >= before + own) continue;
    double left = (target - before) / own * own_cost;
    std::size_t cell = 0;
    for (; cell < cells.size() && left > cost(cell) / 2; ++cell) left -= cost(cell);
    proposal.cuts[worker] = cell < cells.size() ? cells[cell]->key() : worker_->layout.end_of(worker_->self);
  }
}

Proposal Balancer::propose() {
  const RunOptions& options = worker_->options;
  const std::uint64_t number = proposals_made_++;
  Proposal proposal;
  if (options.cells == 1) return proposal;
  if (number < 4 || number % ticks_between_loads == 0) proposal.load = measure();
  if (!worker_->proposals.empty() && worker_->proposals.front().load) {
    total_weight_ = 0;
    for (const Proposal& other : worker_->proposals) total_weight_ += other.load.value_or(Load{}).weight;
  }
  for (const auto& cell : worker_->spatial_cells()) {
    if (cell->ticks_empty >= remove_after_empty_ticks && worker_->layout.tree().size() > 1) {
      proposal.removals.push_back(cell->key());
    }
  }

  if (options.cells > 1 && number == 0 && worker_->self == worker_->layout.range().first) {
    proposal.fixed_depth = depth_for_cell_count(worker_->cell_at(CellKey{}), worker_->layout.partition(),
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
