#include "world/exchange/destinations.hpp"

namespace shardless {

std::uint32_t Destinations::number_of(const CellAddress& address) {
  const auto [known, is_new] = numbers_.try_emplace(address, addresses_.size());
  if (is_new) {
    addresses_.push_back(address);
    territories_.push_back(address.cell ? layout_->partition().territory(*address.cell) : empty_box);
  }
  return known->second;
}

std::uint32_t Destinations::add(const Place& place) {
  const CellKey cell = layout_->tree().locate(place);
  // `link` points into the forks, which must therefore stay where they are.
  forks_.reserve(std::bit_ceil(forks_.size() + cell.depth));
  Link* link = &root_;
  for (CellKey node{.group = cell.group, .group_depth = cell.group_depth}; node.depth < cell.depth;
       node = node.child(node.branch_to(cell))) {
    if (*link == 0) {
      forks_.push_back({layout_->partition().middle(node)});
      *link = static_cast<Link>(forks_.size());
    }
    link = &forks_[*link - 1].next[node.branch_to(cell)];
  }
  const std::uint32_t number = number_of({layout_->owner(cell), cell});
  *link = ~static_cast<Link>(number);
  roots_[group_] = root_;
  return number;
}

}  // namespace shardless
