#include "cell/phases/row_order.hpp"

#include "cell/spaces.hpp"

namespace shardless {
namespace {

/// The side of a cube that holds about this many of the points.
double side_holding(double wanted, const Box& bounds, std::size_t points, int dimensions) {
  const DVec3 extent = bounds.max.xyz() - bounds.min.xyz();
  const auto held_by = [&](double side) {
    auto held = static_cast<double>(points);
    for (int axis = 0; axis < dimensions; ++axis) held *= side / std::max(extent[axis], side);
    return held;
  };
  double side = std::max({extent.x, extent.y, dimensions == 3 ? extent.z : 0, min_reach});
  while (side > min_reach && held_by(side) > wanted) side *= 0.75;
  return side;
}

/// The rows, space by space and within each bucket by bucket.
std::vector<std::uint32_t> wanted_order(const Table& table, int dimensions) {
  constexpr double rows_in_bucket = 16;
  thread_local BucketOrder buckets;
  const auto all = positions_of(table.rows());
  std::vector<std::uint32_t> order;
  order.reserve(all.size());
  std::vector<std::uint32_t> rows;
  std::vector<Position> copies;
  for (const SpaceRows& space : rows_by_space(spaces_of(table.rows()), table.size())) {
    const bool is_all = space.count == all.size();
    if (!is_all) space.gather(all, rows, copies);
    const std::span<const Position> positions = is_all ? all : copies;
    Box bounds = empty_box;
    include(bounds, positions);
    const BucketScale scale{dimensions, side_holding(rows_in_bucket, bounds, positions.size(), dimensions)};
    for (const std::uint32_t point : buckets.group(scale, positions, bounds))
      order.push_back(is_all ? point : rows[point]);
  }
  return order;
}

void order_table(CellData& cell, Table& table) {
  // Fewer stay in the first cache in any order.
  constexpr std::uint32_t worth_sorting = 512;
  TableState& state = cell.tables[table.index()];
  if (!state.role.is_searched || table.size() < worth_sorting) return;
  table.each_changed_chunk({position_component, in_space_component}, cell.indexed,
                           [&](Chunk chunk) { state.unsorted_rows += chunk.last - chunk.first; });
  if (state.unsorted_rows < table.size() / 2) return;
  if (state.ticks_until_sort != 0) {
    --state.ticks_until_sort;
    return;
  }
  state.unsorted_rows = 0;
  // It differs between cells, so that they do not all sort in the same tick.
  state.ticks_until_sort = 3 + (cell.place.id.value % 5);

  const std::vector<std::uint32_t> order = wanted_order(table, cell.plan().world.dimensions);
  // Moving rows marks them as changed, which is not worth it for a few.
  constexpr std::int64_t far = 128;
  std::size_t jumps = 0;
  for (std::size_t slot = 1; slot < order.size(); ++slot)
    jumps += std::abs(std::int64_t{order[slot]} - order[slot - 1]) > far ? 1 : 0;
  if (jumps > order.size() / 8) cell.store.permute(table, order);
}

}  // namespace

void order_rows(CellData& cell) {
  for (const auto& table : cell.store.tables()) order_table(cell, *table);
}

}  // namespace shardless
