#include "space/neighbours/space_index.hpp"

#include "space/neighbours/neighbour_index.hpp"

namespace shardless {

SpaceIndex::SpaceIndex(const NeighbourIndex& whole) : whole_(&whole) {}

void SpaceIndex::drop(Tier tier) {
  for (const auto& level : made_) {
    level->drop(tier);
    level->misses.store(0, std::memory_order_relaxed);
  }
}

void SpaceIndex::clear(Tier tier) {
  drop(tier);
  Members& members = tier == Tier::active ? active_ : settled_;
  members.entries.clear();
  members.count = 0;
  members.bounds = empty_box;
}

void SpaceIndex::add(Tier tier, Entry first, std::span<const Position> positions) {
  Members& members = tier == Tier::active ? active_ : settled_;
  members.entries.push_back({first, first + static_cast<std::uint32_t>(positions.size())});
  members.count += positions.size();
  include(members.bounds, positions);
}

void SpaceIndex::finish_changes() {
  Box bounds = active_.bounds;
  include(bounds, settled_.bounds);
  const auto holds_enough = [&](double radius) {
    auto in_cube = static_cast<double>(active_.count + settled_.count);
    for (int axis = 0; axis < whole_->dimensions(); ++axis)
      in_cube *= radius / std::max(bounds.max[axis] - bounds.min[axis], radius);
    return in_cube > 1;
  };
  spacing_level_ = 0;
  while (spacing_level_ + 1 < level_count && holds_enough(whole_->scale(spacing_level_ + 1).radius()))
    ++spacing_level_;
}

/// Narrows `bounds` if it leaves out ghosts that no search of the level can reach.
std::vector<PointRun> SpaceIndex::runs_in(Tier tier, std::size_t number, Box& bounds) const {
  const Chunks& chunks = whole_->chunks();
  const bool is_wide = number >= level_count;
  const bool is_fine = number >= 2 && !is_wide;
  const GridScale& scale = whole_->scale(number);
  const DVec3 margin{(2.01 * scale.radius()) + (8 * scale.unit()) + 0x1p-16};
  const Box reached{whole_->home().min - margin, whole_->home().max + margin};
  std::vector<PointRun> runs;
  for (const SlotRange entries : (tier == Tier::active ? active_ : settled_).entries) {
    const ChunkId id = detail::chunk_of(entries.first);
    if (tier == Tier::settled && !chunks.is_settled(id)) continue;
    const EntityChunk& chunk = chunks[id];
    const std::uint32_t first = detail::row_of(entries.first);
    const std::uint32_t count = entries.last - entries.first;
    const auto keep = [&](std::uint32_t at, std::uint32_t length) {
      runs.push_back({chunk.positions + first + at, entries.first + at, length});
    };
    if (is_fine && chunk.are_ghosts) {
      each_inside(reached, {chunk.positions + first, count}, whole_->dimensions(),
                  [&](std::uint32_t at) { keep(at, 1); });
      continue;
    }
    const std::uint32_t alike = is_wide && chunk.boxes != nullptr ? 1 : count;
    for (std::uint32_t at = 0; at < count; at += alike) {
      if (!is_wide || level_of_class(whole_->class_of(chunk.box(first + at))) == number) keep(at, alike);
    }
  }
  if (is_fine) {
    bounds = {Position::at(glm::max(bounds.min.xyz(), reached.min.xyz())),
              Position::at(glm::min(bounds.max.xyz(), reached.max.xyz()))};
  }
  return runs;
}

Level& SpaceIndex::make(std::size_t number) const {
  std::atomic<Level*>& level = levels_.at(number);
  if (Level* const made = level.load(std::memory_order_acquire)) return *made;
  const std::scoped_lock lock{building_};
  if (level == nullptr) level = made_.emplace_back(std::make_unique<Level>(whole_->scale(number))).get();
  return *level;
}

const Level& SpaceIndex::build(std::size_t number) const {
  Level& level = make(number);
  const auto members_of = [&](Tier tier) -> const Members& {
    return tier == Tier::active ? active_ : settled_;
  };
  const auto is_needed = [&](Tier tier) {
    return members_of(tier).count != 0 &&
           (number < level_count || whole_->may_have_class(tier, number - level_count + 1));
  };
  level.build(building_, is_needed, [&](Tier tier, Grid& grid) {
    Box bounds = members_of(tier).bounds;
    const std::vector<PointRun> runs = runs_in(tier, number, bounds);
    if (runs.empty()) return false;
    grid.build(level.scale, runs, bounds, [&](Entry entry) { return whole_->chunks().id(entry).value; });
    whole_->count_indexed(grid.size());
    return true;
  });
  return level;
}

const Level& SpaceIndex::substitute(std::size_t number, std::uint32_t searches) const {
  // Radii that differ from entity to entity would otherwise build every level.
  constexpr std::size_t rows_for_a_miss = 16;
  if (make(number).misses.fetch_add(searches, std::memory_order_relaxed) < active_.count / rows_for_a_miss) {
    for (std::size_t coarser = number; coarser-- > 0;) {
      if (const Level* const ready = if_ready(coarser)) return *ready;
    }
  }
  return build(number);
}

}  // namespace shardless
