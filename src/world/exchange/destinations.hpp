#pragma once

#include "world/tick/owned_cell.hpp"

namespace shardless {

/// Numbers the addresses that rows go to. Unlike the cell tree, it also remembers the way to each cell that
/// is yet to be made, so that a cell that splits pays only a few comparisons for each row.
class Destinations {
 public:
  explicit Destinations(const Layout& layout) : layout_(&layout) {}

  std::span<const CellAddress> addresses() const { return addresses_; }

  std::uint32_t of(const Place& place) {
    const Partition& partition = layout_->partition();
    if (place.group != group_) {
      group_ = place.group;
      root_ = roots_[group_];
    } else if (inside(territories_[last_], place.position, partition.axes())) {
      // Neighbouring rows mostly go to the same place.
      return last_;
    }
    Link link = root_;
    while (link > 0) link = forks_[link - 1].next[partition.branch(forks_[link - 1].middle, place.position)];
    return last_ = link == 0 ? add(place) : static_cast<std::uint32_t>(~link);
  }

  /// For rows without a position.
  std::uint32_t of(WorkerIndex worker) { return number_of({worker}); }

 private:
  /// Zero if unknown; else a fork, counted from 1, or the complement of an address's number.
  using Link = std::int32_t;

  struct Fork {
    Position middle;
    std::array<Link, 8> next{};
  };

  std::uint32_t number_of(const CellAddress& address);
  std::uint32_t add(const Place& place);

  const Layout* layout_;
  std::vector<CellAddress> addresses_;
  std::vector<Box> territories_;
  std::map<CellAddress, std::uint32_t> numbers_;
  std::vector<Fork> forks_;
  absl::flat_hash_map<SpaceGroup, Link> roots_;

  // Of the last place.
  SpaceGroup group_ = end_of_groups;
  Link root_ = 0;
  std::uint32_t last_ = 0;
};

}  // namespace shardless
