#include "space/neighbours/lane_groups.hpp"

#include "base/borrowed.hpp"

#include <cstring>
#include <limits>

namespace shardless {

using detail::chunk_of;
using detail::max_lanes;
using detail::row_of;

/// The searchers among some slots of a strip, as columns that a whole group can be read from at any place.
struct LaneGroups::Line {
  using Column = std::array<std::uint32_t, slice_slots + max_lanes>;

  std::uint32_t count = 0;
  Column slots{};
  Column rows{};
  Column selves{};
  std::array<Column, 3> coordinates{};
};

void LaneGroups::note_chunks() {
  const Chunks& chunks = index_->chunks();
  if (rows_.chunks.empty()) return;
  std::vector<std::uint32_t> first_rows(chunks.id_count(), no_row);
  for (std::uint32_t first = 0; const ChunkId id : rows_.chunks) {
    // A shared system's index has other positions, which are rounded.
    if (chunks.is_settled(id) || chunks[id].positions != &rows_.positions[first]) return;
    first_rows[id] = first;
    first += max_chunk_size;
  }
  first_rows_ = std::move(first_rows);
}

void LaneGroups::add_part(const SpaceIndex& space, const SpaceRows& rows, float radius) {
  if (goal_ == Goal::nearest) radius = std::min(radius, index_->scale(space.level_for_spacing()).radius());
  const Level& level = space.level(index_->level_for(radius));
  Part& part = parts_.emplace_back(Part{&level, radius});
  if (first_rows_.empty() || rows.count < level.active->size() / 8) {
    Box bounds = empty_box;
    std::vector<PointRun> runs;
    for (const SlotRange run : rows.runs) {
      runs.push_back({&rows_.positions[run.first], run.first, run.last - run.first});
      include(bounds, rows_.positions.subspan(run.first, run.last - run.first));
    }
    part.own_order = std::make_unique<Grid>();
    part.own_order->build(level.scale, runs, bounds, [](Entry row) { return row; });
  }

  // Offsets from a group's centre to all its candidates must be exact as floats.
  const auto radius_steps = static_cast<std::uint64_t>(level.scale.fixed(radius));
  part.longest_group = 2 * ((std::uint64_t{1} << 24U) - radius_steps - 64);
  // Beyond this, going through the candidates in the gap takes longer than starting another group.
  std::uint64_t bucket_width = part.longest_group;
  for (const Grid* grid : {level.active.get(), level.settled.get()})
    bucket_width = std::min(bucket_width, grid != nullptr ? grid->bucket_width() : bucket_width);
  part.widest_gap = (2 * radius_steps) + (24 * bucket_width);

  const std::uint32_t size = part.order().size();
  for (std::uint32_t first = 0; first < size; first += slice_slots)
    slices_.push_back(
        {static_cast<std::uint32_t>(parts_.size() - 1), {first, std::min(first + slice_slots, size)}});
}

LaneGroups::LaneGroups(const NeighbourIndex& index, const SearchingRows& rows, float radius, Goal goal,
                       std::size_t lanes)
    : index_(&index), rows_(rows), goal_(goal), lanes_(lanes) {
  note_chunks();
  for (const SpaceRows& own : rows_by_space(rows.spaces, static_cast<std::uint32_t>(rows.positions.size()))) {
    if (const SpaceIndex* space = index.find(own.space)) add_part(*space, own, radius);
  }
}

void LaneGroups::list_searchers(const Part& part, SlotRange slots, Line& line) const {
  const std::uint32_t* const words = part.order().words();
  const std::size_t stride = part.order().stride();
  const std::size_t last_axis = index_->dimensions() == 3 ? 3 * stride : 0;
  std::uint32_t count = 0;
  const auto list = [&](std::uint32_t slot, std::uint32_t row, Entry self) {
    line.slots[count] = slot;
    line.rows[count] = row;
    line.selves[count] = self;
    line.coordinates[0][count] = words[stride + slot];
    line.coordinates[1][count] = words[(2 * stride) + slot];
    line.coordinates[2][count] = words[last_axis + slot];
  };
  if (part.own_order) {
    for (std::uint32_t slot = slots.first; slot < slots.last; ++slot, ++count) {
      const std::uint32_t row = words[slot];
      list(slot, row,
           rows_.chunks.empty() ? detail::no_entry
                                : (rows_.chunks[chunk_of(row)] << detail::entry_row_bits) + row_of(row));
    }
  } else {
    const std::uint32_t* const first_rows = first_rows_.data();
    for (std::uint32_t slot = slots.first; slot < slots.last; ++slot) {
      const Entry entry = words[slot];
      const std::uint32_t first_row = first_rows[chunk_of(entry)];
      list(slot, first_row + row_of(entry), entry);
      count += first_row != no_row ? 1 : 0;
    }
  }
  line.count = count;
}

template <int Dimensions>
void LaneGroups::fill(const Part& part, const Line& line, SlotRange members, LaneGroup& group,
                      FoundList& candidates) const {
  using Steps [[gnu::vector_size(16)]] = std::int32_t;
  using Words [[gnu::vector_size(16)]] = std::uint32_t;
  using Floats [[gnu::vector_size(16)]] = float;
  constexpr std::size_t quarters = max_lanes / 4;
  group.size = members.last - members.first;
  std::memcpy(group.rows.data(), &line.rows[members.first], sizeof group.rows);
  std::memcpy(group.selves.data(), &line.selves[members.first], sizeof group.selves);
  const auto is_member = [size = static_cast<std::int32_t>(group.size)](std::size_t quarter) {
    return Steps{0, 1, 2, 3} + static_cast<std::int32_t>(4 * quarter) < size;
  };

  SearchShape shape{part.radius};
  const float unit = part.level->scale.unit();
  for (std::size_t axis = 0; axis < Dimensions; ++axis) {
    const std::uint32_t* const column = &line.coordinates[axis][members.first];
    Steps steps[quarters];  // NOLINT(*-avoid-c-arrays): std::array would drop the vector attribute
    Steps lower{};
    Steps upper{};
    for (std::size_t quarter = 0; quarter < quarters; ++quarter) {
      Words words;
      std::memcpy(&words, column + (4 * quarter), sizeof words);
      steps[quarter] = __builtin_convertvector(words - column[0], Steps) & is_member(quarter);
      if (axis == 0) continue;
      lower = steps[quarter] < lower ? steps[quarter] : lower;
      upper = steps[quarter] > upper ? steps[quarter] : upper;
    }
    const std::int32_t least = std::min({lower[0], lower[1], lower[2], lower[3]});
    const std::int32_t most = axis == 0 ? static_cast<std::int32_t>(column[group.size - 1] - column[0])
                                        : std::max({upper[0], upper[1], upper[2], upper[3]});
    const std::int32_t centre = shape.shift[axis] = least + ((most - least) / 2);
    shape.half_size[axis] = static_cast<float>(most - centre) * unit;
    for (std::size_t quarter = 0; quarter < quarters; ++quarter) {
      const Floats offsets = is_member(quarter)
                                 ? __builtin_convertvector(steps[quarter] - centre, Floats) * unit
                                 : Floats{} + std::numeric_limits<float>::quiet_NaN();
      std::memcpy(&group.offsets[axis][4 * quarter], &offsets, sizeof offsets);
    }
  }
  candidates.count = 0;
  SearchEnds ends;  // NOLINT(*-member-init): it is only written
  append_around(*index_, *part.level,
                {rows_.positions.subspan(line.rows[members.first], 1), detail::no_entry}, shape, candidates,
                ends);
  group.candidates = {candidates.words, candidates.stride, candidates.count};
}

void LaneGroups::each_in_slice(std::size_t slice, detail::FunctionRef<void(const LaneGroup&)> visit) const {
  constexpr std::size_t crowded = 64;
  const Part& part = parts_[slices_[slice].part];
  const Grid& order = part.order();
  const Borrowed<FoundList> candidates;
  const Borrowed<Line> borrowed_line;
  Line& line = *borrowed_line;
  LaneGroup group{};
  group.radius_squared = part.radius * part.radius;
  order.each_strip(slices_[slice].slots, [&](SlotRange strip) {
    list_searchers(part, strip, line);
    const auto apart = [&](std::uint32_t from, std::uint32_t to) {
      return static_cast<std::uint64_t>(order.x(line.slots[to])) -
             static_cast<std::uint64_t>(order.x(line.slots[from]));
    };
    for (std::uint32_t begin = 0, end = 0; begin < line.count; begin = end) {
      const std::uint32_t limit = std::min(line.count, begin + static_cast<std::uint32_t>(lanes_));
      end = apart(begin, limit - 1) <= std::min(part.longest_group, 2 * part.widest_gap) ? limit : begin + 1;
      while (end < limit && apart(begin, end) <= part.longest_group && apart(end - 1, end) <= part.widest_gap)
        ++end;
      if (goal_ == Goal::nearest && count_beside(*part.level, rows_.positions[line.rows[begin]]) > crowded)
        continue;
      index_->dimensions() == 2 ? fill<2>(part, line, {begin, end}, group, *candidates)
                                : fill<3>(part, line, {begin, end}, group, *candidates);
      visit(group);
    }
  });
}

}  // namespace shardless
