#include "space/neighbours/search.hpp"

#include <tuple>
#include <utility>

namespace shardless {
namespace {

using detail::chunk_of;
using detail::row_of;

/// The one test of who sees whom: the searcher is in the neighbour's box.
bool is_in_box(const Reach& box, const Neighbour& neighbour, int dimensions) {
  unsigned inside = 1;
  for (int axis = 0; axis < dimensions; ++axis) {
    const float from_neighbour = -neighbour.offset[static_cast<std::size_t>(axis)];
    inside &= static_cast<unsigned>(box.min[axis] <= from_neighbour) &
              static_cast<unsigned>(from_neighbour <= box.max[axis]);
  }
  return inside != 0;
}

Reach box_of(const NeighbourIndex& index, Entry entry) {
  return index.chunks()[chunk_of(entry)].box(row_of(entry));
}

/// Merges those from `first` and those from `middle` on, which are of one strip and each in order.
void merge_strip(const Chunks& chunks, std::uint32_t first, std::uint32_t middle, FoundList& found) {
  if (first == middle || middle == found.count) return;
  thread_local std::vector<Neighbour> later;
  later.clear();
  for (std::uint32_t index = middle; index < found.count; ++index) later.push_back(found[index]);
  for (std::uint32_t place = found.count; !later.empty(); later.pop_back()) {
    const Neighbour& next = later.back();
    const auto comes_after = [&](std::uint32_t index) {
      const float x = found.offset(0, index);
      return x != next.offset[0] ? x > next.offset[0] : chunks.id(found.entry(index)) > chunks.id(next.entry);
    };
    while (middle > first && comes_after(middle - 1)) found.set(--place, found[--middle]);
    found.set(--place, next);
  }
}

/// One search in one level.
template <int Dimensions>
class LevelSearch {
 public:
  LevelSearch(const NeighbourIndex& index, const GridScale& scale, const SearchBox& box, float radius,
              Entry self)
      : filter_(index.kernels().filters[Dimensions - 2]),
        region_{{}, box.half_size, radius * radius, scale.unit(), self} {
    const double unit = scale.unit();
    for (int axis = 0; axis < Dimensions; ++axis) {
      const auto at = static_cast<std::size_t>(axis);
      const double anchor = (*box.anchor)[axis];
      const std::int64_t centre = scale.fixed(anchor) + box.shift[at];
      region_.centre[at] = static_cast<std::uint32_t>(centre);
      // The margin covers the rounding of two coordinates and of a squared distance.
      const double extent = double{box.half_size[at]} + radius + (4 * unit);
      if (axis == 0) {
        low_[at] = centre - scale.fixed(extent);
        high_[at] = centre + scale.fixed(extent);
      } else {
        low_[at] = scale.strip(anchor + ((box.shift[at] * unit) - extent));
        high_[at] = scale.strip(anchor + ((box.shift[at] * unit) + extent));
      }
    }
  }

  void in_grid(const Grid& grid, FoundList& found) const {
    const Grid::Stretch stretch = grid.stretch(low_[0], high_[0]);
    std::array<SlotRange, 16> ranges;  // NOLINT(*-member-init): only what is written is read
    std::size_t count = 0;
    std::size_t slots = 0;
    each_strip([&](const Strip& strip) {
      if (count == ranges.size()) [[unlikely]]
        filter(grid, std::span{ranges}.first(std::exchange(count, 0)), std::exchange(slots, 0), found);
      const SlotRange range = ranges[count++] = grid.slots(strip, stretch);
      slots += range.last - range.first;
    });
    filter(grid, std::span{ranges}.first(count), slots, found);
  }

  [[gnu::noinline]] void in_tiers(const Chunks& chunks, const Level& level, FoundList& found) const {
    const auto in_strip = [&](const Grid& grid, const Strip& strip) {
      const SlotRange range = grid.slots(strip, grid.stretch(low_[0], high_[0]));
      if (range.first != range.last) filter(grid, {&range, 1}, range.last - range.first, found);
    };
    each_strip([&](const Strip& strip) {
      const std::uint32_t first = found.count;
      in_strip(*level.settled, strip);
      if (chunks.has_stale_entries())
        found.keep_if(first,
                      [&](const Neighbour& other) { return chunks.is_settled(chunk_of(other.entry)); });
      const std::uint32_t middle = found.count;
      if (level.active) in_strip(*level.active, strip);
      merge_strip(chunks, first, middle, found);
    });
  }

 private:
  void each_strip(const auto& visit) const {
    for (std::int64_t z = low_[2]; z <= high_[2]; ++z) {
      for (std::int64_t y = low_[1]; y <= high_[1]; ++y) visit(Strip{z, y});
    }
  }

  void filter(const Grid& grid, std::span<const SlotRange> ranges, std::size_t slots,
              FoundList& found) const {
    std::uint32_t* const out = found.make_room(slots);
    found.count += filter_(region_, {grid.words(), grid.stride(), ranges, out, found.stride});
  }

  Kernels::Filter filter_;
  Region region_;
  /// Along x in fixed point, and along y and z in strips.
  std::array<std::int64_t, 3> low_{};
  std::array<std::int64_t, 3> high_{};
};

template <int Dimensions>
void append_in(const NeighbourIndex& index, const Level& level, const SearchBox& box, float radius,
               Entry self, FoundList& found) {
  const LevelSearch<Dimensions> search{index, level.scale, box, radius, self};
  if (level.settled) {
    search.in_tiers(index.chunks(), level, found);
  } else if (level.active) {
    search.in_grid(*level.active, found);
  }
}

[[gnu::noinline]] void sort_as_in(const GridScale& scale, const Chunks& chunks, FoundList& found) {
  struct Keyed {
    std::tuple<Strip, float, EntityId> key;
    Neighbour neighbour;
  };
  thread_local std::vector<Keyed> items;
  items.clear();
  for (std::uint32_t index = 0; index < found.count; ++index) {
    const Neighbour neighbour = found[index];
    const Position& position = chunks.position(neighbour.entry);
    const Strip strip{scale.dimensions() == 3 ? scale.strip(position.z) : 0, scale.strip(position.y)};
    items.push_back({{strip, neighbour.offset[0], chunks.id(neighbour.entry)}, neighbour});
  }
  std::ranges::sort(items, {}, &Keyed::key);
  for (std::size_t index = 0; index < items.size(); ++index) found.set(index, items[index].neighbour);
}

}  // namespace

void append_around(const NeighbourIndex& index, const Level& level, const SearchBox& box, float radius,
                   Entry self, FoundList& found) {
  index.dimensions() == 2 ? append_in<2>(index, level, box, radius, self, found)
                          : append_in<3>(index, level, box, radius, self, found);
}

void find_within(const NeighbourIndex& index, const Level& level, const Searcher& searcher, float radius,
                 FoundList& found) {
  found.count = 0;
  append_around(index, level, {searcher.position}, radius, searcher.self, found);
  if (radius <= index.least_extent()) return;
  found.keep_if(0, [&](const Neighbour& other) {
    return is_in_box(box_of(index, other.entry), other, index.dimensions());
  });
}

void find_within(const NeighbourIndex& index, const Searcher& searcher, float radius, FoundList& found) {
  const std::size_t wanted = index.level_for(radius);
  const Level& level = index.level_or_coarser(wanted);
  find_within(index, level, searcher, radius, found);
  if (&level.scale != &index.scale(wanted) && found.count > 1)
    sort_as_in(index.scale(wanted), index.chunks(), found);
}

void find_seen(const NeighbourIndex& index, const Searcher& searcher, FoundList& found) {
  found.count = 0;
  const std::span<const float> extents = index.extents();
  for (std::size_t box_class = 0; box_class < extents.size(); ++box_class) {
    const float extent = extents[box_class];
    if (extent < 0) continue;
    const std::uint32_t first = found.count;
    append_around(index, index.level_of_class(box_class), {searcher.position, {}, {extent, extent, extent}},
                  0, searcher.self, found);
    // Mostly all boxes are the same cube.
    if (index.least_extent() == extents.back()) continue;
    found.keep_if(first, [&](const Neighbour& other) {
      const Reach box = box_of(index, other.entry);
      return is_in_box(box, other, index.dimensions()) &&
             (extents.size() == 1 || index.class_of(box) == box_class);
    });
  }
}

Neighbour find_id(const NeighbourIndex& index, const Searcher& searcher, EntityId id) {
  const Chunks& chunks = index.chunks();
  Neighbour found;
  const auto is_seen = [&](Entry entry) {
    const Reach box = box_of(index, entry);
    const GridScale& scale = index.scale_of_class(index.extents().size() == 1 ? 0 : index.class_of(box));
    const Position& from = *searcher.position;
    const Position& to = chunks.position(entry);
    found = {entry,
             {scale.offset(from.x, to.x), scale.offset(from.y, to.y),
              index.dimensions() == 3 ? scale.offset(from.z, to.z) : 0}};
    return entry != searcher.self && is_in_box(box, found, index.dimensions());
  };
  const ByTier<IdTable>& ids = index.ids();
  if (ids.active && ids.active->any_of(id, is_seen)) return found;
  if (ids.settled && ids.settled->any_of(id, [&](Entry entry) {
        return chunks.is_settled(chunk_of(entry)) && is_seen(entry);
      }))
    return found;
  return {};
}

}  // namespace shardless
