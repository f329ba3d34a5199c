#include "world/partition/load.hpp"

#include <algorithm>

namespace shardless {
namespace {

double load_of_row(const TableState& table) { return table.role.active ? 1 : 1.0 / 256; }

bool is_deepest(const CellKey& key, int deepest) { return !key.splits_by_group() && key.depth >= deepest; }

Box starting_area(const OwnedCell& root) {
  const Plan& plan = root.data.plan();
  if (plan.world.edges != Edges::open) return plan.domain.bounds();
  Box area = empty_box;
  for (const auto& table : root.data.store.tables()) {
    if (table->size() != 0) include(area, positions_of(table->rows()));
  }
  // A world that starts empty gives no hint, so the area is a guess from the reach.
  const double side = 256 * plan.world.reach;
  return area.min.x <= area.max.x ? area : Box{{}, {side, side, side}};
}

}  // namespace

double load_of(const OwnedCell& cell) {
  double load = 0;
  for (const auto& table : cell.data.store.tables())
    load += table->size() * load_of_row(cell.data.tables[table->index()]);
  return load;
}

double movable_load(double total, WorkerIndex workers) {
  constexpr double cells_per_worker = 12;
  constexpr double least = 16;
  return std::max(least, total / (workers * cells_per_worker));
}

void take_samples(const OwnedCell& cell, double load, std::vector<Sample>& samples) {
  for (const auto& table : cell.data.store.tables()) {
    if (table->size() == 0 || !table->components().has(position_component)) continue;
    const double row_load = load_of_row(cell.data.tables[table->index()]);
    const auto stride = static_cast<std::size_t>(std::max(1.0, load / row_load));
    const auto positions = positions_of(table->rows());
    const InSpace* const spaces = spaces_of(table->rows());
    for (std::size_t row = 0; row < positions.size(); row += stride) {
      samples.push_back({{positions[row], group_of(space_at(spaces, row))},
                         row_load * static_cast<double>(std::min(stride, positions.size() - row))});
    }
  }
}

void Splitter::split(const CellKey& key, std::span<Sample> samples) {
  double load = 0;
  for (const Sample& sample : samples) load += sample.load;
  if (load <= part_load || is_deepest(key, deepest) || !partition.may_split(key)) {
    parts.emplace_back(key, load);
    return;
  }
  const Position middle = partition.middle(key);
  // Parting the spaces would leave one cell, and any split further down does that too.
  const unsigned first = partition.branch(key, middle, samples.front().place);
  if (key.splits_by_group() && std::ranges::all_of(samples, [&](const Sample& sample) {
        return key.branch_to(sample.place.group) == first;
      }))
    return split(key.child(first), samples);
  splits.push_back(key);
  for (unsigned child = 0; child < partition.child_count(key); ++child) {
    const auto others = std::ranges::partition(
        samples, [&](const Sample& sample) { return partition.branch(key, middle, sample.place) == child; });
    split(key.child(child), samples.first(samples.size() - others.size()));
    samples = others;
  }
}

void plan_splits(const OwnedCell& cell, const Partition& partition, double share, int deepest,
                 std::vector<CellKey>& splits) {
  if (!cell.address.cell || is_deepest(*cell.address.cell, deepest)) return;
  constexpr double samples_per_part = 512;
  const double part_load = share * load_of(cell);
  std::vector<Sample> samples;
  take_samples(cell, part_load / samples_per_part, samples);
  Splitter{partition, part_load, deepest, splits}.split(*cell.address.cell, samples);
}

int deepest_allowed(const Plan& plan, const Partition& partition, const RunOptions& options) {
  return partition.deepest(options.min_cell_size > 0 ? options.min_cell_size : 2 * plan.world.reach);
}

int depth_for_cell_count(const OwnedCell& root, const Partition& partition, int cells, int deepest) {
  const Box area = starting_area(root);
  const auto count_at = [&](int depth) {
    double count = 1;
    for (int axis = 0; axis < partition.axes(); ++axis) {
      count *= std::max(1.0, (area.max[axis] - area.min[axis]) / partition.side(depth));
    }
    return count;
  };
  int depth = std::min(1, deepest);
  // Deeper, until the wanted count is nearer to this depth's than to the next one's, as a ratio.
  while (depth < deepest && count_at(depth) * count_at(depth + 1) < static_cast<double>(cells) * cells)
    ++depth;
  return depth;
}

}  // namespace shardless
