#include "space/neighbours/neighbour_index.hpp"

namespace shardless {

NeighbourIndex::NeighbourIndex(int dimensions, double reach, const Box& home, std::size_t value_count,
                               const Kernels& kernels)
    : dimensions_(dimensions),
      exact_reach_(reach),
      reach_(static_cast<float>(reach)),
      home_(home),
      kernels_(kernels),
      chunks_(value_count) {
  for (std::size_t level = 0; level < SpaceIndex::level_count; ++level)
    scales_.emplace_back(dimensions, reach, static_cast<int>(level));
}

const SpaceIndex* NeighbourIndex::find_other(EntityId space) const {
  const auto found = spaces_.find(space.value);
  return found != spaces_.end() ? found->second.get() : nullptr;
}

std::size_t NeighbourIndex::class_of(const Reach& box) const {
  constexpr double class_ratio = 4;
  const double extent = extent_of(box, dimensions_);
  std::size_t box_class = 0;
  for (double reach = reach_; reach < extent; reach *= class_ratio) ++box_class;
  return box_class;
}

void NeighbourIndex::add_boxes(const EntityChunk& chunk, Boxes& boxes) const {
  for (std::uint32_t row = 0; row < (chunk.boxes != nullptr ? chunk.count : 1); ++row) {
    const Reach box = chunk.box(row);
    for (int axis = 0; axis < dimensions_; ++axis)
      boxes.least_extent = std::min({boxes.least_extent, -box.min[axis], box.max[axis]});
    const std::size_t box_class = class_of(box);
    if (boxes.extents.size() <= box_class) boxes.extents.resize(box_class + 1, -1);
    boxes.extents[box_class] =
        std::max(boxes.extents[box_class], static_cast<float>(extent_of(box, dimensions_)));
  }
}

void NeighbourIndex::list_anew(Tier tier, Boxes& boxes) {
  ids_.drop(tier);
  for (const auto& [space, index] : spaces_) index->clear(tier);
  for (const ChunkId id : chunks_.in_tier(tier)) {
    const EntityChunk& chunk = chunks_[id];
    add_boxes(chunk, boxes);
    each_space_run(chunk.spaces, {0, chunk.count}, [&](EntityId space, SlotRange rows) {
      std::unique_ptr<SpaceIndex>& index = spaces_[space.value];
      if (!index) index = std::make_unique<SpaceIndex>(*this);
      index->add(tier, (id << detail::entry_row_bits) + rows.first,
                 {chunk.positions + rows.first, chunk.positions + rows.last});
    });
  }
}

void NeighbourIndex::finish_changes() {
  const Chunks::Changes changes = chunks_.assign_tiers();
  has_moved_ = changes.active;
  if (!has_moved_) return;
  if (changes.settled) list_anew(Tier::settled, settled_ = {});
  list_anew(Tier::active, all_ = settled_);
  for (std::size_t box_class = scales_.size() - SpaceIndex::level_count + 1; box_class < all_.extents.size();
       ++box_class)
    scales_.emplace_back(dimensions_, std::ldexp(exact_reach_, 2 * static_cast<int>(box_class)), 0);
  absl::erase_if(spaces_, [](const auto& space) { return space.second->empty(); });
  for (const auto& [space, index] : spaces_) index->finish_changes();
  open_world_ = find_other({});
}

std::size_t NeighbourIndex::finish_searches() {
  // What has moved in this tick is likely to move in the next.
  if (has_moved_) {
    ids_.drop(Tier::active);
    for (const auto& [space, index] : spaces_) index->drop(Tier::active);
  }
  return rows_indexed_.exchange(0, std::memory_order_relaxed);
}

void NeighbourIndex::build_ids() const {
  ids_.build(
      building_, [&](Tier tier) { return chunks_.rows(tier) != 0; },
      [&](Tier tier, IdTable& table) {
        table.reset(chunks_.rows(tier));
        for (const ChunkId id : chunks_.in_tier(tier))
          table.add({chunks_[id].ids, chunks_[id].count}, id << detail::entry_row_bits);
        count_indexed(chunks_.rows(tier));
        return true;
      });
}

}  // namespace shardless
