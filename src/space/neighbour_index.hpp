#pragma once

#include "space/grid.hpp"

namespace shardless {

/// Start-of-tick copies of the entities that one kind of neighbour query reads.
///
/// Entities that keep changing are in the active tier and the rest in the settled one, so that rebuilding
/// costs what changed. A search merges the two by (bucket, id), so the tier never shows in a result.
/// Level 0 of a tier holds all its entities; those with wider boxes are also in a coarser level.
class NeighbourIndex {
 public:
  enum class Tier : std::uint8_t { active, settled };

  NeighbourIndex(const GridScale& scale, std::vector<ValueLayout> values);

  const ColumnLayout& layout() const { return layout_; }
  std::size_t levels() const { return scales_.size(); }
  const GridScale& scale(std::size_t level) const { return scales_[level]; }

  /// Changes whenever a search might give another result. No other index ever has the same.
  std::uint64_t version() const { return version_; }

  /// Needed before adding any box but the usual one. Empties both tiers.
  void add_box_columns();

  /// A settled span's tag is its place in `spans`.
  void rebuild(Tier tier, std::span<const EntitySpan> spans);
  void remove_settled(std::uint32_t settled_tag);

  /// How many slots the bucket of this position has, including those of removed entities.
  std::uint32_t occupancy(const Position& position) const;
  /// Appends what is in the bucket and those around it, in order.
  void collect(std::size_t level, const Bucket& centre, std::vector<SlotRun>& runs) const;
  /// The same for the slots with this id alone, one run for each. A wrapping world may show an entity twice.
  void collect_id(std::size_t level, const Bucket& centre, std::uint64_t id,
                  std::vector<SlotRun>& runs) const;

 private:
  void merge_bucket(const Grid* active, const Grid& settled, const Bucket& bucket,
                    std::vector<SlotRun>& runs) const;

  std::vector<GridScale> scales_;
  std::vector<ValueLayout> values_;
  ColumnLayout layout_;
  std::vector<Grid> active_;
  std::vector<Grid> settled_;
  std::vector<bool> removed_;
  bool any_removed_ = false;
  std::uint64_t version_;
};

}  // namespace shardless
