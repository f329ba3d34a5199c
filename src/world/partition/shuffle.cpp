#include "world/partition/shuffle.hpp"

#include "world/partition/load.hpp"

namespace shardless {
namespace {

constexpr std::size_t enough_cells = 48;

void merge_at_random(const CellTree::Node& node, Random& random, std::vector<CellKey>& merges) {
  const auto children =
      std::ranges::count_if(node.children, [](const auto& child) { return child != nullptr; });
  if (children > 1 && random.chance(0.08)) {
    merges.push_back(node.key);
    return;
  }
  for (const auto& child : node.children) {
    if (child) merge_at_random(*child, random, merges);
  }
}

}  // namespace

void propose_at_random(const WorkerState& worker, int deepest, Random random, Proposal& proposal) {
  const Layout& layout = worker.layout;
  const bool reshapes = worker.options.cells == 0;
  if (reshapes && layout.tree().size() < enough_cells) {
    for (const auto& owned : worker.spatial_cells()) {
      if (layout.tree().size() > 1 && !random.chance(0.25)) continue;
      plan_splits(*owned, layout.partition(), random.uniform(0.2, 0.95), deepest, proposal.splits);
    }
  }
  // The last worker's proposal is applied last, so its merges take in any splits below them.
  if (worker.self + 1 != layout.workers()) return;
  if (reshapes) merge_at_random(layout.tree().root(), random, proposal.merges);
  if (!random.chance(0.4)) return;
  std::vector<CellKey> keys{end_of_curve};
  layout.tree().each([&](const CellTree::Node& cell) { keys.push_back(cell.key); });
  for (WorkerIndex other = layout.range().first + 1; other < layout.range().end(); ++other)
    proposal.cuts[other] = keys[random.below(keys.size())];
}

}  // namespace shardless
