#include "space/neighbours/neighbour_index.hpp"

#include <utility>

namespace shardless {
namespace {

constexpr double class_ratio = 4;

/// What one cell has used goes to the thread's next cell, while its memory is still in the cache.
template <class Built>
class Spares {
 public:
  static std::unique_ptr<Built> take() {
    if (spares().empty()) return std::make_unique<Built>();
    std::unique_ptr<Built> spare = std::move(spares().back());
    spares().pop_back();
    return spare;
  }

  static void give(std::unique_ptr<Built> used) {
    constexpr std::size_t most = 8;
    if (used && spares().size() < most) spares().push_back(std::move(used));
  }

 private:
  static std::vector<std::unique_ptr<Built>>& spares() {
    thread_local std::vector<std::unique_ptr<Built>> kept;
    return kept;
  }
};

template <class Built>
void drop_tier(ByTier<Built>& both, Tier tier) {
  both.is_ready.store(false, std::memory_order_relaxed);
  if (tier == Tier::active) Spares<Built>::give(std::move(both.active));
  if (tier == Tier::settled) both.settled.reset();
}

/// `build(tier, built)` returns false if the tier has nothing to put into it.
template <class Built>
void build_tiers(ByTier<Built>& both, const Chunks& chunks, std::mutex& mutex, const auto& build) {
  const std::scoped_lock lock{mutex};
  if (both.is_ready.load(std::memory_order_relaxed)) return;
  const auto build_missing = [&](Tier tier, std::unique_ptr<Built>& built) {
    if (built || chunks.rows(tier) == 0) return;
    // Only a finished one is kept, in case memory runs out.
    std::unique_ptr<Built> made = tier == Tier::active ? Spares<Built>::take() : std::make_unique<Built>();
    if (build(tier, *made)) built = std::move(made);
  };
  build_missing(Tier::active, both.active);
  build_missing(Tier::settled, both.settled);
  both.is_ready.store(true, std::memory_order_release);
}

}  // namespace

NeighbourIndex::NeighbourIndex(int dimensions, double reach, std::size_t value_count, const Kernels& kernels)
    : dimensions_(dimensions),
      exact_reach_(reach),
      reach_(static_cast<float>(reach)),
      kernels_(kernels),
      chunks_(value_count) {
  for (std::size_t level = 0; level < level_count; ++level)
    levels_.push_back(std::make_unique<Level>(GridScale{dimensions, reach, static_cast<int>(level)}));
}

std::size_t NeighbourIndex::class_of(const Reach& box) const {
  const double extent = extent_of(box, dimensions_);
  std::size_t box_class = 0;
  for (double reach = reach_; reach < extent; reach *= class_ratio) ++box_class;
  return box_class;
}

/// Adds the tier's entities to the summary.
NeighbourIndex::Summary NeighbourIndex::summarise(Tier tier, Summary summary) const {
  for (const ChunkId id : chunks_.in_tier(tier)) {
    const EntityChunk& chunk = chunks_[id];
    include(summary.bounds, std::span{chunk.positions, chunk.count});
    for (std::uint32_t row = 0; row < (chunk.boxes != nullptr ? chunk.count : 1); ++row) {
      const Reach box = chunk.box(row);
      for (int axis = 0; axis < dimensions_; ++axis)
        summary.least_extent = std::min({summary.least_extent, -box.min[axis], box.max[axis]});
      const std::size_t box_class = class_of(box);
      if (summary.extents.size() <= box_class) summary.extents.resize(box_class + 1, -1);
      summary.extents[box_class] =
          std::max(summary.extents[box_class], static_cast<float>(extent_of(box, dimensions_)));
    }
  }
  return summary;
}

std::size_t NeighbourIndex::find_spacing_level() const {
  const auto holds_enough = [&](double radius) {
    auto in_cube = static_cast<double>(chunks_.rows(Tier::active) + chunks_.rows(Tier::settled));
    for (int axis = 0; axis < dimensions_; ++axis)
      in_cube *= radius / std::max(all_.bounds.max[axis] - all_.bounds.min[axis], radius);
    return in_cube > 1;
  };
  std::size_t level = 0;
  while (level + 1 < level_count && holds_enough(scale(level + 1).radius())) ++level;
  return level;
}

void NeighbourIndex::drop(Tier tier) {
  for (const auto* levels : {&levels_, &wide_levels_}) {
    for (const auto& level : *levels) {
      drop_tier(*level, tier);
      level->misses.store(0, std::memory_order_relaxed);
    }
  }
  drop_tier(ids_, tier);
}

void NeighbourIndex::finish_changes() {
  const Chunks::Changes changes = chunks_.assign_tiers();
  has_moved_ = changes.active;
  if (!has_moved_) return;
  drop(Tier::active);
  if (changes.settled) {
    drop(Tier::settled);
    settled_ = summarise(Tier::settled, {});
  }
  all_ = summarise(Tier::active, {empty_box, settled_.least_extent, settled_.extents});
  active_bounds_ = all_.bounds;
  include(all_.bounds, settled_.bounds);
  spacing_level_ = find_spacing_level();
  while (wide_levels_.size() + 1 < all_.extents.size()) {
    const double reach = std::ldexp(exact_reach_, 2 * static_cast<int>(wide_levels_.size() + 1));
    wide_levels_.push_back(std::make_unique<Level>(GridScale{dimensions_, reach, 0}));
  }
}

std::size_t NeighbourIndex::finish_searches() {
  // What has moved in this tick is likely to move in the next.
  if (has_moved_) drop(Tier::active);
  return std::exchange(rows_indexed_, 0);
}

void NeighbourIndex::build(Level& level, std::optional<std::size_t> only_class) const {
  build_tiers(level, chunks_, building_, [&](Tier tier, Grid& grid) {
    const std::vector<float>& extents = (tier == Tier::active ? all_ : settled_).extents;
    if (only_class && (*only_class >= extents.size() || extents[*only_class] < 0)) return false;
    std::vector<PointRun> runs;
    for (const ChunkId id : chunks_.in_tier(tier)) {
      const EntityChunk& chunk = chunks_[id];
      const std::uint32_t alike = only_class && chunk.boxes != nullptr ? 1 : chunk.count;
      for (std::uint32_t row = 0; row < chunk.count; row += alike) {
        if (!only_class || class_of(chunk.box(row)) == *only_class)
          runs.push_back({chunk.positions + row, (id << detail::entry_row_bits) + row, alike});
      }
    }
    if (runs.empty()) return false;
    grid.build(level.scale, runs, tier == Tier::active ? active_bounds_ : settled_.bounds,
               [&](Entry entry) { return chunks_.id(entry).value; });
    rows_indexed_ += grid.size();
    return true;
  });
}

void NeighbourIndex::build_ids() const {
  build_tiers(ids_, chunks_, building_, [&](Tier tier, IdTable& table) {
    table.reset(chunks_.rows(tier));
    for (const ChunkId id : chunks_.in_tier(tier))
      table.add({chunks_[id].ids, chunks_[id].count}, id << detail::entry_row_bits);
    rows_indexed_ += chunks_.rows(tier);
    return true;
  });
}

const Level& NeighbourIndex::substitute(std::size_t number) const {
  // Radii that differ from entity to entity would otherwise build every level.
  constexpr std::size_t rows_for_a_miss = 16;
  if (levels_[number]->misses.fetch_add(1, std::memory_order_relaxed) <
      chunks_.rows(Tier::active) / rows_for_a_miss) {
    for (std::size_t coarser = number; coarser-- > 0;) {
      if (levels_[coarser]->is_ready.load(std::memory_order_acquire)) return *levels_[coarser];
    }
  }
  return level(number);
}

}  // namespace shardless
