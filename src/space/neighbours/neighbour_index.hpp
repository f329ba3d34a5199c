#pragma once

#include "space/neighbours/id_table.hpp"
#include "space/neighbours/space_index.hpp"

#include <absl/container/flat_hash_map.h>

namespace shardless {

/// Finds the entities that one kind of neighbour query reads. It holds only their order, and points at
/// the rest. Threads may use the const functions at the same time.
class NeighbourIndex {
 public:
  /// All searchers are in `home`.
  NeighbourIndex(int dimensions, double reach, const Box& home, std::size_t value_count,
                 const Kernels& kernels);
  NeighbourIndex(const NeighbourIndex&) = delete;
  NeighbourIndex& operator=(const NeighbourIndex&) = delete;
  ~NeighbourIndex() = default;

  /// Call `finish_changes` after changing them.
  Chunks& chunks() { return chunks_; }
  const Chunks& chunks() const { return chunks_; }
  void finish_changes();
  /// Call it when the tick's searches are over. Returns how many rows they had to index.
  std::size_t finish_searches();
  void count_indexed(std::size_t rows) const { rows_indexed_.fetch_add(rows, std::memory_order_relaxed); }

  int dimensions() const { return dimensions_; }
  const Box& home() const { return home_; }
  const Kernels& kernels() const { return kernels_; }

  /// Null if none of the entities is in that space.
  const SpaceIndex* find(EntityId space) const { return space ? find_other(space) : open_world_; }

  /// The level whose order a search of this radius gives. It depends on nothing else.
  std::size_t level_for(float radius) const {
    const std::uint32_t exponent = std::bit_cast<std::uint32_t>(reach_ / std::abs(radius)) >> 23U;
    return std::clamp<std::size_t>(exponent, 127, 127 + SpaceIndex::level_count - 1) - 127;
  }
  const GridScale& scale(std::size_t level) const { return scales_[level]; }

  /// Every box holds all that is this near to its entity.
  float least_extent() const { return all_.least_extent; }
  /// By class: how far its boxes extend at most. Negative if there are none.
  std::span<const float> extents() const { return all_.extents; }
  std::size_t class_of(const Reach& box) const;
  bool may_have_class(Tier tier, std::size_t box_class) const {
    const std::vector<float>& extents = (tier == Tier::active ? all_ : settled_).extents;
    return box_class < extents.size() && extents[box_class] >= 0;
  }

  const ByTier<IdTable>& ids() const {
    if (!ids_.is_ready.load(std::memory_order_acquire)) [[unlikely]]
      build_ids();
    return ids_;
  }

 private:
  /// What is known of some entities' boxes without looking at each.
  struct Boxes {
    float least_extent = HUGE_VALF;
    std::vector<float> extents{};
  };

  const SpaceIndex* find_other(EntityId space) const;
  void add_boxes(const EntityChunk& chunk, Boxes& boxes) const;
  void list_anew(Tier tier, Boxes& boxes);
  void build_ids() const;

  int dimensions_;
  double exact_reach_;
  float reach_;
  Box home_;
  Kernels kernels_;
  Chunks chunks_;
  bool has_moved_ = false;
  Boxes settled_;
  Boxes all_;
  std::vector<GridScale> scales_;

  absl::flat_hash_map<std::uint64_t, std::unique_ptr<SpaceIndex>> spaces_;
  const SpaceIndex* open_world_ = nullptr;
  mutable ByTier<IdTable> ids_;
  mutable std::atomic<std::size_t> rows_indexed_ = 0;
  mutable std::mutex building_;
};

}  // namespace shardless
