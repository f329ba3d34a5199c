#include "world/partition/layout.hpp"

#include <shardless/core/error.hpp>

#include <algorithm>

namespace shardless {
namespace {

/// Layers take the workers that they want for themselves from the end.
WorkerRange range_of(const Plan& plan, WorkerIndex workers, std::span<const int> own_workers) {
  WorkerIndex shared = workers;
  std::optional<WorkerRange> own;
  for (std::size_t layer = 0; layer < own_workers.size(); ++layer) {
    const auto wanted = static_cast<WorkerIndex>(own_workers[layer]);
    if (wanted == 0 || wanted >= shared) continue;
    shared -= wanted;
    if (layer + 1 == plan.number) own = {shared, wanted};
  }
  return own.value_or(WorkerRange{0, shared});
}

}  // namespace

Layout::Layout(const Plan& plan, WorkerIndex workers, std::span<const int> own_workers)
    : tree_(Partition{plan.domain.bounds(), plan.world.dimensions == 3 && plan.world.split_height ? 3 : 2,
                      plan.space.whole_regions}),
      range_(range_of(plan, workers, own_workers)),
      starts_(workers, end_of_curve) {
  std::fill_n(starts_.begin(), range_.first + 1, CellKey{});
}

WorkerIndex Layout::owner(const CellKey& key) const {
  return static_cast<WorkerIndex>(std::ranges::upper_bound(starts_, key) - starts_.begin() - 1);
}

WorkerIndex Layout::checked_worker(std::uint64_t worker) const {
  if (worker >= workers()) throw InputError("damaged data: there is no such worker");
  return static_cast<WorkerIndex>(worker);
}

void Layout::move_cuts(std::span<const Proposal> proposals) {
  if (std::ranges::all_of(proposals, [](const Proposal& proposal) { return proposal.cuts.empty(); })) return;
  std::vector<std::pair<CellKey, WorkerIndex>> before;
  tree_.each([&](const CellTree::Node& cell) { before.emplace_back(cell.key, owner(cell.key)); });
  for (const Proposal& proposal : proposals) {
    for (const auto& [worker, start] : proposal.cuts)
      starts_.at(worker) = {.corner = start.corner, .group = start.group};
  }
  std::ranges::sort(starts_);
  for (const auto& [key, worker] : before) {
    if (owner(key) == worker) continue;
    tree_.renew(key);
    ++version_;
  }
}

void Layout::apply(std::span<const Proposal> proposals) {
  for (const Proposal& proposal : proposals) {
    if (proposal.fixed_depth) tree_.fix_depth(*proposal.fixed_depth);
    for (const CellKey& key : proposal.splits) tree_.split(key);
    for (const CellKey& key : proposal.merges) tree_.create(key);
    for (const CellKey& key : proposal.removals) {
      if (tree_.size() > 1) tree_.remove(key);
    }
    version_ += proposal.splits.size() + proposal.merges.size() + proposal.removals.size() +
                (proposal.fixed_depth ? 1 : 0);
  }
  move_cuts(proposals);
}

void Layout::create(std::span<const CellKey> keys) {
  for (const CellKey& key : keys) tree_.create(key);
  version_ += keys.size();
  if (tree_.size() == 0) create(std::array{tree_.locate({tree_.root().middle})});
}

}  // namespace shardless
