#include "space/neighbours/nearest.hpp"

#include <shardless/core/hash.hpp>

namespace shardless {
namespace {

/// How many levels make a ball hold about this many times as much.
std::size_t levels_for_ratio(std::size_t ratio, int dimensions) {
  const auto doublings = static_cast<std::size_t>(std::bit_width(ratio - 1));
  return dimensions == 2 ? (doublings + 1) / 2 : (doublings + 2) / 3;
}

/// Finds at least the `count` nearest, in a radius that starts where it should hold a few more and doubles.
/// That radius depends on the cell, but whatever it leaves out is farther than all that it finds.
void find_enough(const SpaceIndex& space, const Searchers& searcher, float radius, std::size_t count,
                 FoundList& found) {
  constexpr std::size_t crowded = 32;
  const NeighbourIndex& index = space.whole();
  const std::size_t usual = space.level_for_spacing();
  std::size_t number =
      std::max(index.level_for(radius),
               usual - std::min(usual, levels_for_ratio((count + 1) / 2, index.dimensions())));
  const Level* level = &space.level_or_coarser(number, 1);
  const std::size_t beside = count_beside(*level, searcher.positions.front());
  if (beside > crowded * count && level->scale.radius() == index.scale(number).radius()) [[unlikely]] {
    number = std::min(number + levels_for_ratio(beside / (crowded / 4 * count), index.dimensions()),
                      SpaceIndex::level_count - 1);
    level = &space.level_or_coarser(number, 1);
  }
  SearchEnds ends;  // NOLINT(*-member-init): it is only written
  for (float tried = index.scale(number).radius();; tried *= 2) {
    tried = std::min(tried, radius);
    if (tried > 2 * level->scale.radius()) level = &space.level_or_coarser(index.level_for(tried), 1);
    find_within(index, *level, searcher, tried, found, ends);
    if (found.count >= count || tried == radius) return;
  }
}

}  // namespace

void find_nearest(const SpaceIndex& space, const Searchers& searcher, EntityId own_id, float radius,
                  std::size_t count, FoundList& found) {
  const NeighbourIndex& index = space.whole();
  found.count = 0;
  count = std::min<std::size_t>(count, UINT32_MAX);
  if (count != 0) find_enough(space, searcher, radius, count, found);
  if (found.count < 2) return;

  // The squared distance, whose bits order as it does, above the place in the list.
  const auto key_of = [&, is_flat = index.dimensions() == 2](std::uint32_t place) {
    const auto squared = [&](std::size_t axis) {
      return found.offset(axis, place) * found.offset(axis, place);
    };
    const float distance = squared(0) + squared(1) + (is_flat ? 0 : squared(2));
    return (std::uint64_t{std::bit_cast<std::uint32_t>(distance)} << 32U) | place;
  };
  if (count == 1) {
    std::uint64_t best = UINT64_MAX;
    std::uint64_t second = UINT64_MAX;
    for (std::uint32_t place = 0; place < found.count; ++place) {
      const std::uint64_t key = key_of(place);
      second = std::min(second, std::max(best, key));
      best = std::min(best, key);
    }
    if (best >> 32U != second >> 32U) {
      found.set(0, found[static_cast<std::uint32_t>(best)]);
      found.count = 1;
      return;
    }
  }

  thread_local std::vector<std::uint64_t> keys;
  keys.resize(found.count);
  for (std::uint32_t place = 0; place < found.count; ++place) keys[place] = key_of(place);
  const auto rank_of = [&](std::uint64_t key) {
    return combine(own_id.value, index.chunks().id(found.entry(static_cast<std::uint32_t>(key))).value);
  };
  const auto is_nearer = [&](std::uint64_t left, std::uint64_t right) {
    return left >> 32U != right >> 32U ? left < right : rank_of(left) < rank_of(right);
  };
  const auto nearest = std::span{keys}.first(std::min(count, keys.size()));
  std::ranges::nth_element(keys, keys.begin() + std::ssize(nearest), is_nearer);
  std::ranges::sort(nearest, is_nearer);
  thread_local std::vector<Neighbour> sorted;
  sorted.clear();
  for (const std::uint64_t key : nearest) sorted.push_back(found[static_cast<std::uint32_t>(key)]);
  found.count = 0;
  for (const Neighbour& neighbour : sorted) found.set(found.count++, neighbour);
}

}  // namespace shardless
