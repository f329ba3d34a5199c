#pragma once

#include "space/neighbours/chunks.hpp"
#include "space/neighbours/grid.hpp"
#include "space/neighbours/id_table.hpp"

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

namespace shardless {

/// One thing for each tier, built when a search first needs it. It is null for an empty tier.
template <class Built>
struct ByTier {
  std::unique_ptr<Built> active{};
  std::unique_ptr<Built> settled{};
  std::atomic<bool> is_ready = false;
};

/// The entities in strips of one height.
struct Level : ByTier<Grid> {
  explicit Level(const GridScale& level_scale) : scale(level_scale) {}

  GridScale scale;
  /// How many searches in this tick have made do with a coarser level.
  std::atomic<std::uint32_t> misses = 0;
};

/// Finds the entities that one kind of neighbour query reads. It holds only their order, and points at
/// the rest.
///
/// Level n holds all entities, in strips that suit a radius of the reach halved n times. A box of class c
/// extends up to 4^c times the reach, and each class above 0 has a wide level with only its own entities.
/// Threads may use the const functions at the same time.
class NeighbourIndex {
 public:
  static constexpr std::size_t level_count = 16;

  NeighbourIndex(int dimensions, double reach, std::size_t value_count, const Kernels& kernels);

  /// Call `finish_changes` after changing them.
  Chunks& chunks() { return chunks_; }
  const Chunks& chunks() const { return chunks_; }
  void finish_changes();
  /// Call it when the tick's searches are over. Returns how many rows they had to index.
  std::size_t finish_searches();

  int dimensions() const { return dimensions_; }
  const Kernels& kernels() const { return kernels_; }

  /// The level whose order a search of this radius gives. It depends on nothing else.
  std::size_t level_for(float radius) const {
    const std::uint32_t exponent = std::bit_cast<std::uint32_t>(reach_ / std::abs(radius)) >> 23U;
    return std::clamp<std::size_t>(exponent, 127, 127 + level_count - 1) - 127;
  }
  /// The finest level whose radius holds a few entities at their mean density.
  std::size_t level_for_spacing() const { return spacing_level_; }
  const GridScale& scale(std::size_t number) const { return levels_[number]->scale; }
  const Level& level(std::size_t number) const { return ready(*levels_[number], std::nullopt); }
  /// That level or, while too few have asked for it to be worth building, a coarser one.
  const Level& level_or_coarser(std::size_t number) const {
    return levels_[number]->is_ready.load(std::memory_order_acquire) ? *levels_[number] : substitute(number);
  }

  /// Every box holds all that is this near to its entity.
  float least_extent() const { return all_.least_extent; }
  /// By class: how far its boxes extend at most. Negative if there are none.
  std::span<const float> extents() const { return all_.extents; }
  std::size_t class_of(const Reach& box) const;
  const GridScale& scale_of_class(std::size_t box_class) const {
    return box_class == 0 ? scale(0) : wide_levels_[box_class - 1]->scale;
  }
  /// That of class 0 also holds all other entities.
  const Level& level_of_class(std::size_t box_class) const {
    return box_class == 0 ? level(0) : ready(*wide_levels_[box_class - 1], box_class);
  }

  const ByTier<IdTable>& ids() const {
    if (!ids_.is_ready.load(std::memory_order_acquire)) [[unlikely]]
      build_ids();
    return ids_;
  }

 private:
  /// What is known of some entities without looking at each.
  struct Summary {
    Box bounds = empty_box;
    float least_extent = HUGE_VALF;
    std::vector<float> extents{};
  };

  const Level& ready(Level& level, std::optional<std::size_t> only_class) const {
    if (!level.is_ready.load(std::memory_order_acquire)) [[unlikely]]
      build(level, only_class);
    return level;
  }
  void build(Level& level, std::optional<std::size_t> only_class) const;
  void build_ids() const;
  const Level& substitute(std::size_t number) const;
  Summary summarise(Tier tier, Summary summary) const;
  std::size_t find_spacing_level() const;
  void drop(Tier tier);

  int dimensions_;
  double exact_reach_;
  float reach_;
  Kernels kernels_;
  Chunks chunks_;
  bool has_moved_ = false;
  Box active_bounds_;
  Summary settled_;
  Summary all_;
  std::size_t spacing_level_ = 0;

  std::vector<std::unique_ptr<Level>> levels_;
  std::vector<std::unique_ptr<Level>> wide_levels_;
  mutable ByTier<IdTable> ids_;
  mutable std::size_t rows_indexed_ = 0;
  mutable std::mutex building_;
};

}  // namespace shardless
