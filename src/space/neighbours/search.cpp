#include "space/neighbours/search.hpp"

#include <cstring>
#include <tuple>

namespace shardless {
namespace {

using detail::chunk_of;
using detail::row_of;

/// The one test of who sees whom: the searcher is in the neighbour's box.
bool is_in_box(const Reach& box, const std::array<float, 3>& offset, int dimensions) {
  const auto is_within = [&](int axis, float from_neighbour) {
    return static_cast<unsigned>(box.min[axis] <= from_neighbour) &
           static_cast<unsigned>(from_neighbour <= box.max[axis]);
  };
  return (is_within(0, -offset[0]) & is_within(1, -offset[1]) &
          (dimensions == 3 ? is_within(2, -offset[2]) : 1U)) != 0;
}

Reach box_of(const NeighbourIndex& index, Entry entry) {
  return index.chunks()[chunk_of(entry)].box(row_of(entry));
}

Searchers first_of(const Searchers& searchers) { return {searchers.positions.first(1), searchers.first}; }

[[gnu::noinline]] void sort_as_in(const GridScale& scale, const Chunks& chunks, FoundList& found) {
  struct Keyed {
    std::tuple<Strip, float, EntityId> key;
    Neighbour neighbour;
  };
  thread_local std::vector<Keyed> items;
  items.clear();
  for (std::uint32_t index = 0; index < found.count; ++index) {
    const Neighbour neighbour = found[index];
    const Strip strip = strip_of(scale, chunks.position(neighbour.entry));
    items.push_back({{strip, neighbour.offset[0], chunks.id(neighbour.entry)}, neighbour});
  }
  std::ranges::sort(items, {}, &Keyed::key);
  for (std::size_t index = 0; index < items.size(); ++index) found.set(index, items[index].neighbour);
}

}  // namespace

std::size_t find_within(const NeighbourIndex& index, const Level& level, const Searchers& searchers,
                        float radius, FoundList& found, SearchEnds& ends) {
  found.count = 0;
  if (radius <= index.least_extent()) return append_around(index, level, searchers, {radius}, found, ends);
  append_around(index, level, first_of(searchers), {radius}, found, ends);
  found.keep_if(0, [&](const Neighbour& other) {
    return is_in_box(box_of(index, other.entry), other.offset, index.dimensions());
  });
  ends.front() = found.count;
  return 1;
}

std::size_t find_within(const SpaceIndex& space, const Searchers& searchers, float radius, FoundList& found,
                        SearchEnds& ends) {
  const NeighbourIndex& index = space.whole();
  const std::size_t wanted = index.level_for(radius);
  const Level& level = space.level_or_coarser(wanted, static_cast<std::uint32_t>(searchers.positions.size()));
  if (level.scale.radius() == index.scale(wanted).radius())
    return find_within(index, level, searchers, radius, found, ends);
  find_within(index, level, first_of(searchers), radius, found, ends);
  if (found.count > 1) sort_as_in(index.scale(wanted), index.chunks(), found);
  return 1;
}

std::size_t find_seen(const SpaceIndex& space, const Searchers& searchers, FoundList& found,
                      SearchEnds& ends) {
  const NeighbourIndex& index = space.whole();
  found.count = 0;
  const std::span<const float> extents = index.extents();
  for (std::size_t box_class = 0; box_class < extents.size(); ++box_class) {
    const float extent = extents[box_class];
    if (extent < 0) continue;
    const Level& level = space.level(SpaceIndex::level_of_class(box_class));
    const SearchShape cube{.half_size = {extent, extent, extent}};
    // Mostly all boxes are the same cube.
    if (index.least_extent() == extents.back())
      return append_around(index, level, searchers, cube, found, ends);
    const std::uint32_t first = found.count;
    append_around(index, level, first_of(searchers), cube, found, ends);
    found.keep_if(first, [&](const Neighbour& other) {
      const Reach box = box_of(index, other.entry);
      return is_in_box(box, other.offset, index.dimensions()) &&
             (extents.size() == 1 || index.class_of(box) == box_class);
    });
  }
  ends.front() = found.count;
  return 1;
}

[[gnu::flatten]] bool find_id(const NeighbourIndex& index, const Searcher& searcher, EntityId id,
                              Neighbour& found) {
  const Chunks& chunks = index.chunks();
  const auto is_seen = [&](Entry entry) {
    const EntityChunk& chunk = chunks[chunk_of(entry)];
    const Reach box = chunk.box(row_of(entry));
    const GridScale& scale =
        index.scale(index.extents().size() == 1 ? 0 : SpaceIndex::level_of_class(index.class_of(box)));
    const Position& from = *searcher.position;
    const Position& to = chunk.positions[row_of(entry)];
    const std::array offset{scale.offset(from.x, to.x), scale.offset(from.y, to.y),
                            index.dimensions() == 3 ? scale.offset(from.z, to.z) : 0};
    // One store, which any load of a part can be served from without a stall.
    using Numbers [[gnu::vector_size(16)]] = float;
    const Numbers numbers{std::bit_cast<float>(entry), offset[0], offset[1], offset[2]};
    std::memcpy(static_cast<void*>(&found), &numbers, sizeof found);
    return is_in_box(box, offset, index.dimensions()) && entry != searcher.self &&
           space_at(chunk.spaces, row_of(entry)) == searcher.space;
  };
  const ByTier<IdTable>& ids = index.ids();
  return (ids.active && ids.active->any_of(id, is_seen)) ||
         (ids.settled && ids.settled->any_of(id, [&](Entry entry) {
           return chunks.is_settled(chunk_of(entry)) && is_seen(entry);
         }));
}

}  // namespace shardless
