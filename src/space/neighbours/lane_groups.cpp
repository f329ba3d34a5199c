#include "space/neighbours/lane_groups.hpp"

#include <limits>

namespace shardless {

using detail::chunk_of;
using detail::row_of;

/// Mostly the searchers are much of what the index holds, and it has sorted them already.
bool LaneGroups::can_use_index_order() const {
  const Chunks& chunks = index_->chunks();
  if (searchers_.chunks.empty() || !level_->active ||
      searchers_.positions.size() < level_->active->size() / 8)
    return false;
  for (std::size_t chunk = 0; chunk < searchers_.chunks.size(); ++chunk) {
    const ChunkId id = searchers_.chunks[chunk];
    // A shared system's index has other positions, which are rounded.
    if (chunks.is_settled(id) || chunks[id].positions != &searchers_.positions[chunk * max_chunk_size])
      return false;
  }
  return true;
}

LaneGroups::LaneGroups(const NeighbourIndex& index, const Searchers& searchers, float radius,
                       std::size_t lanes)
    : index_(&index),
      level_(&index.level(index.level_for(radius))),
      searchers_(searchers),
      radius_(radius),
      lanes_(lanes),
      order_(level_->active.get()) {
  const auto count = static_cast<std::uint32_t>(searchers.positions.size());
  const bool is_ordered = can_use_index_order();
  const std::uint32_t chunks = (count + max_chunk_size - 1) / max_chunk_size;
  first_rows_.assign(is_ordered ? index.chunks().id_count() : chunks, no_row);
  for (std::uint32_t chunk = 0; chunk < chunks; ++chunk)
    first_rows_[is_ordered ? searchers.chunks[chunk] : chunk] = chunk * max_chunk_size;
  if (!is_ordered) {
    Box bounds = empty_box;
    include(bounds, searchers.positions);
    const PointRun all{searchers.positions.data(), 0, count};
    own_order_.build(level_->scale, {&all, 1}, bounds, [](Entry row) { return row; });
    order_ = &own_order_;
  }

  // Offsets from a group's centre to all its candidates must be exact as floats.
  const auto radius_steps = static_cast<std::uint64_t>(level_->scale.fixed(radius));
  longest_group_ = 2 * ((std::uint64_t{1} << 24U) - radius_steps - 64);
  // Beyond this, going through the candidates in the gap takes longer than starting another group.
  std::uint64_t bucket_width = longest_group_;
  for (const Grid* grid : {level_->active.get(), level_->settled.get()})
    bucket_width = std::min(bucket_width, grid != nullptr ? grid->bucket_width() : bucket_width);
  widest_gap_ = (2 * radius_steps) + (24 * bucket_width);
}

template <int Dimensions>
void LaneGroups::fill(std::span<const std::uint32_t> slots, LaneGroup& group, FoundList& candidates) const {
  const std::uint32_t* const words = order_->words();
  const bool has_entries = order_ != &own_order_;
  group.size = static_cast<std::uint32_t>(slots.size());
  for (std::size_t lane = 0; lane < slots.size(); ++lane) {
    const Entry entry = words[slots[lane]];
    group.rows[lane] = first_rows_[chunk_of(entry)] + row_of(entry);
    group.selves[lane] = entry;
  }
  for (std::size_t lane = 0; lane < slots.size() && !has_entries; ++lane) {
    const std::uint32_t row = group.rows[lane];
    group.selves[lane] = searchers_.chunks.empty()
                             ? detail::no_entry
                             : (searchers_.chunks[chunk_of(row)] << detail::entry_row_bits) + row_of(row);
  }

  SearchBox box{&searchers_.positions[group.rows[0]]};
  const float unit = level_->scale.unit();
  for (std::size_t axis = 0; axis < Dimensions; ++axis) {
    const std::uint32_t* const column = words + ((axis + 1) * order_->stride());
    std::array<std::int32_t, detail::max_lanes> steps{};
    for (std::size_t lane = 0; lane < slots.size(); ++lane)
      steps[lane] = static_cast<std::int32_t>(column[slots[lane]] - column[slots[0]]);
    std::int32_t least = 0;
    std::int32_t most = 0;
    for (const std::int32_t step : steps) {
      least = std::min(least, step);
      most = std::max(most, step);
    }
    const std::int32_t centre = box.shift[axis] = least + ((most - least) / 2);
    box.half_size[axis] = static_cast<float>(most - centre) * unit;
    for (std::uint32_t lane = 0; lane < detail::max_lanes; ++lane) {
      group.offsets[axis][lane] = lane < group.size ? static_cast<float>(steps[lane] - centre) * unit
                                                    : std::numeric_limits<float>::quiet_NaN();
    }
  }
  candidates.count = 0;
  append_around(*index_, *level_, box, radius_, detail::no_entry, candidates);
  group.candidates = candidates;
}

void LaneGroups::each_in_slice(std::size_t slice, detail::FunctionRef<void(const LaneGroup&)> visit) const {
  // Not the thread's, since the visitor may search too.
  FoundList candidates;
  LaneGroup group{};
  group.radius_squared = radius_ * radius_;
  const auto first = static_cast<std::uint32_t>(slice * slice_slots);
  order_->each_strip({first, std::min(first + slice_slots, order_->size())}, [&](SlotRange strip) {
    std::array<std::uint32_t, slice_slots> slots;  // NOLINT(*-member-init): only what is written is read
    std::size_t count = 0;
    for (std::uint32_t slot = strip.first; slot < strip.last; ++slot) {
      slots[count] = slot;
      count += first_rows_[chunk_of(order_->words()[slot])] != no_row ? 1 : 0;
    }
    const auto apart = [&](std::size_t from, std::size_t to) {
      return static_cast<std::uint64_t>(order_->x(slots[to])) -
             static_cast<std::uint64_t>(order_->x(slots[from]));
    };
    for (std::size_t begin = 0, end = 0; begin < count; begin = end) {
      const std::size_t limit = std::min(count, begin + lanes_);
      end = apart(begin, limit - 1) <= std::min(longest_group_, 2 * widest_gap_) ? limit : begin + 1;
      while (end < limit && apart(begin, end) <= longest_group_ && apart(end - 1, end) <= widest_gap_) ++end;
      const auto members = std::span{slots}.subspan(begin, end - begin);
      index_->dimensions() == 2 ? fill<2>(members, group, candidates) : fill<3>(members, group, candidates);
      visit(group);
    }
  });
}

}  // namespace shardless
