#include "world/query/lookup.hpp"

#include "cell/spaces.hpp"
#include "world/scatter_gather.hpp"

namespace shardless {
namespace {

/// `heap` holds the lowest so far.
void keep_lowest(std::vector<EntityId>& heap, std::span<const EntityId> ids, const IdSearch& search) {
  for (const EntityId id : ids) {
    if (id <= search.after || (heap.size() == search.limit && (heap.empty() || id >= heap.front()))) continue;
    heap.push_back(id);
    std::ranges::push_heap(heap);
    if (heap.size() <= search.limit) continue;
    std::ranges::pop_heap(heap);
    heap.pop_back();
  }
}

FoundIds search_here(const World& world, const IdSearch& search) {
  FoundIds found;
  for (const OwnedCell* cell : owned_cells_of(world)) {
    for (const auto& table : cell->data.store.tables()) {
      if (search.component && !table->components().has(*search.component)) continue;
      found.count += table->size();
      keep_lowest(found.ids, table->rows().ids(), search);
    }
  }
  return found;
}

std::optional<FoundEntity> look_up_in(const OwnedCell& cell, EntityId id) {
  for (const auto& table : cell.data.store.tables()) {
    const Rows& rows = table->rows();
    const auto row = static_cast<std::size_t>(std::ranges::find(rows.ids(), id) - rows.ids().begin());
    if (row == rows.size()) continue;
    FoundEntity found{CellGauge::of(cell)};
    for (const TypeIndex component : rows.slots()) {
      ByteWriter out;
      rows.column(component).type().encode(out, rows.column(component).at(row), 1);
      found.components.emplace(component, out.take());
    }
    return found;
  }
  return std::nullopt;
}

std::optional<FoundEntity> first_found(std::vector<std::optional<FoundEntity>> results) {
  const auto found = std::ranges::find_if(results, [](const auto& result) { return result.has_value(); });
  return found != results.end() ? std::move(*found) : std::nullopt;
}

void widen_extent(std::optional<Box>& extent, const Position& position) {
  if (!extent) extent = {position, position};
  for (int axis = 0; axis < 3; ++axis) {
    extent->min[axis] = std::min(extent->min[axis], position[axis]);
    extent->max[axis] = std::max(extent->max[axis], position[axis]);
  }
}

std::optional<Box> extent_in(const OwnedCell& cell, EntityId space) {
  std::optional<Box> extent;
  for (const auto& table : cell.data.store.tables()) {
    if (!table->components().has(position_component)) continue;
    each_space_run(spaces_of(table->rows()), {0, table->size()}, [&](EntityId found, SlotRange rows) {
      if (found != space) return;
      for (const Position& position : positions_of(table->rows()).subspan(rows.first, rows.last - rows.first))
        widen_extent(extent, position);
    });
  }
  return extent;
}

std::optional<Box> joined_extents(const std::vector<std::optional<Box>>& parts) {
  std::optional<Box> extent;
  for (const auto& part : parts) {
    if (!part) continue;
    widen_extent(extent, part->min);
    widen_extent(extent, part->max);
  }
  return extent;
}

}  // namespace

FoundIds search_ids(const World& world, const IdSearch& search) {
  FoundIds found;
  for (const FoundIds& share :
       scatter_gather(world, Order::search, encode(search), [&] { return search_here(world, search); })) {
    found.count += share.count;
    keep_lowest(found.ids, share.ids, search);
  }
  std::ranges::sort(found.ids);
  return found;
}

std::optional<FoundEntity> look_up(const World& world, EntityId id) {
  return first_found(scatter_gather(world, Order::look_up, encode(id), [&] {
    return first_found(
        map_cells(owned_cells_of(world), [&](const OwnedCell& cell) { return look_up_in(cell, id); }));
  }));
}

std::optional<Box> extent_of(const World& world, EntityId space) {
  return joined_extents(scatter_gather(world, Order::extent, encode(space), [&] {
    return joined_extents(
        map_cells(owned_cells_of(world), [&](const OwnedCell& cell) { return extent_in(cell, space); }));
  }));
}

}  // namespace shardless
