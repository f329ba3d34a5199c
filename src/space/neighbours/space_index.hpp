#pragma once

#include "space/neighbours/by_tier.hpp"
#include "space/neighbours/grid.hpp"

#include <optional>

namespace shardless {

class NeighbourIndex;

/// The entities in strips of one height.
struct Level : ByTier<Grid> {
  explicit Level(const GridScale& level_scale) : scale(level_scale) {}

  GridScale scale;
  /// How many searches in this tick have made do with a coarser level.
  std::atomic<std::uint32_t> misses = 0;
};

/// The part of a `NeighbourIndex` that is about one space.
///
/// Level n has strips that suit a radius of the reach halved n times, and serves up to twice that. A box of
/// class c extends up to 4^c times the reach, and each class above 0 has a wide level with only its own
/// entities. Threads may use the const functions at the same time.
class SpaceIndex {
 public:
  static constexpr std::size_t level_count = 16;

  explicit SpaceIndex(const NeighbourIndex& whole);

  const NeighbourIndex& whole() const { return *whole_; }

  /// Forgets the tier's entities. Call `finish_changes` after adding them anew.
  void clear(Tier tier);
  void add(Tier tier, Entry first, std::span<const Position> positions);
  void finish_changes();
  bool empty() const { return active_.count + settled_.count == 0; }
  /// Frees the tier's grids.
  void drop(Tier tier);

  /// The finest level whose radius holds a few entities at their mean density.
  std::size_t level_for_spacing() const { return spacing_level_; }
  const Level& level(std::size_t number) const {
    const Level* const ready = if_ready(number);
    return ready != nullptr ? *ready : build(number);
  }
  /// That level or, while too few searches have asked for it to be worth building, a coarser one.
  const Level& level_or_coarser(std::size_t number, std::uint32_t searches) const {
    const Level* const ready = if_ready(number);
    return ready != nullptr ? *ready : substitute(number, searches);
  }
  /// That of class 0 also holds all other entities.
  static std::size_t level_of_class(std::size_t box_class) {
    return box_class == 0 ? 0 : level_count + box_class - 1;
  }

 private:
  /// The widest box is less than 4^19 times the least reach.
  static constexpr std::size_t wide_level_count = 19;

  struct Members {
    /// Each lies in one chunk.
    std::vector<SlotRange> entries;
    std::size_t count = 0;
    Box bounds = empty_box;
  };

  const Level* if_ready(std::size_t number) const {
    const Level* const made = levels_.at(number).load(std::memory_order_acquire);
    return made != nullptr && made->is_ready.load(std::memory_order_acquire) ? made : nullptr;
  }
  Level& make(std::size_t number) const;
  const Level& build(std::size_t number) const;
  std::vector<PointRun> runs_in(Tier tier, std::size_t number, Box& bounds) const;
  const Level& substitute(std::size_t number, std::uint32_t searches) const;

  const NeighbourIndex* whole_;
  Members active_;
  Members settled_;
  std::size_t spacing_level_ = 0;
  /// Null until a search asks for it, since a cell can hold thousands of spaces.
  mutable std::array<std::atomic<Level*>, level_count + wide_level_count> levels_{};
  mutable std::vector<std::unique_ptr<Level>> made_;
  mutable std::mutex building_;
};

}  // namespace shardless
